"""Every kernel in plain PyTorch, for other devices, other dtypes and second derivatives."""

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from graphshop.gnn.kernels.layout import Links


def _sum_at_receivers(links: Links, values: Tensor) -> Tensor:
    # Half precision would stop counting at a few hundred neighbours.
    exact = values.to(torch.promote_types(values.dtype, torch.float32))
    return exact.new_zeros(links.num_receivers, values.shape[1]).index_add(0, links.receivers, exact)


def _max_at_receivers(links: Links, values: Tensor) -> Tensor:
    lowest = values.new_full((links.num_receivers, values.shape[1]), -torch.inf)
    return lowest.scatter_reduce(0, links.receivers[:, None].expand_as(values), values, "amax")


def _leaky_sum(
    links: Links, sender: Tensor | None, receiver: Tensor | None, edge: Tensor | None, slope: float
) -> Tensor:
    terms = [] if edge is None else [edge]
    terms += [x[ids] for x, ids in ((sender, links.senders), (receiver, links.receivers)) if x is not None]
    return leaky_relu(sum(terms[1:], terms[0]), slope)


def weighted_sum(
    links: Links, x: Tensor, weights: Tensor | None, sender_scale: Tensor | None, receiver_scale: Tensor | None
) -> Tensor:
    messages = (x if sender_scale is None else x * sender_scale[:, None])[links.senders]
    if weights is not None:
        messages = (messages.unflatten(1, (weights.shape[1], -1)) * weights[:, :, None]).flatten(1)
    total = _sum_at_receivers(links, messages)
    return (total if receiver_scale is None else total * receiver_scale[:, None]).to(x.dtype)


def maximum(links: Links, x: Tensor) -> Tensor:
    heard = _sum_at_receivers(links, x.new_ones(len(links), 1)) > 0
    return torch.where(heard, _max_at_receivers(links, x[links.senders]), 0)


def edge_dot(links: Links, senders: Tensor, receivers: Tensor, heads: int) -> Tensor:
    return (senders[links.senders] * receivers[links.receivers]).unflatten(1, (heads, -1)).sum(2)


def softmax(links: Links, sender: Tensor | None, receiver: Tensor | None, edge: Tensor | None, slope: float) -> Tensor:
    scores = _leaky_sum(links, sender, receiver, edge, slope)
    best = _max_at_receivers(links, scores.detach()).nan_to_num(neginf=0)
    weights = (scores - best[links.receivers]).exp()
    total = _sum_at_receivers(links, weights)
    return (weights / torch.where(total == 0, 1, total)[links.receivers]).to(scores.dtype)


def dynamic_scores(
    links: Links, sender: Tensor, receiver: Tensor, edge: Tensor | None, vector: Tensor, slope: float
) -> Tensor:
    return (_leaky_sum(links, sender, receiver, edge, slope).unflatten(1, vector.shape) * vector).sum(2)
