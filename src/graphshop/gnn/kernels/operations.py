"""What layers call: checks the shapes, which compiled code does not, and picks the fused or the plain path."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from graphshop.gnn.kernels import fused, plain
from graphshop.gnn.kernels.layout import Links


def is_traced() -> bool:
    """Whether torch.compile or torch.func is watching, and needs to see every step as PyTorch's own."""
    return torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active()


def _run(fast: Any, twin: Callable[..., Tensor], links: Links, *arguments: Any) -> Tensor:
    tensors = [value for value in arguments if isinstance(value, Tensor)]
    dtype = tensors[0].dtype
    if (
        is_traced()
        or dtype not in fused.DTYPES
        or not all(t.is_cpu and t.dtype == dtype and t.numel() for t in tensors)
    ):
        return twin(links, *arguments)
    return fast.apply(links, *arguments)


def _check(links: Links, sender: Tensor | None, receiver: Tensor | None = None, edge: Tensor | None = None) -> None:
    """Each matrix has a row for each of its nodes or edges, and all are equally wide."""
    sizes = ("senders", sender, links.num_senders), ("receivers", receiver, links.num_receivers)
    given = [entry for entry in (*sizes, ("edges", edge, len(links))) if entry[1] is not None]
    for name, matrix, size in given:
        assert matrix is not None and given[0][1] is not None
        if matrix.dim() != 2 or matrix.shape != (size, given[0][1].shape[-1]):
            raise ValueError(f"Expected a row of equal width for each of {size} {name}, not {tuple(matrix.shape)}.")


def weighted_sum(
    links: Links,
    x: Tensor,
    weights: Tensor | None = None,
    *,
    sender_scale: Tensor | None = None,
    receiver_scale: Tensor | None = None,
) -> Tensor:
    """At each receiver, the sum of x[sender] times the edge's weight and both ends' scales.

    Weights are one for each edge, or edges x heads: each head then weighs its own equal part of the columns.
    """
    _check(links, x)
    if weights is not None:
        weights = (weights[:, None] if weights.dim() == 1 else weights).to(x.dtype)
        _check(links, None, None, weights)
        if x.shape[1] % weights.shape[1]:
            raise ValueError(f"{x.shape[1]} columns cannot be shared among {weights.shape[1]} heads.")
    if any(factor is not None and factor.requires_grad for factor in (weights, sender_scale, receiver_scale)):
        # The kernel's backward pass takes scales to be constants.
        x = x if sender_scale is None else x * sender_scale[:, None].to(x.dtype)
        total = _run(fused.WeightedSum, plain.weighted_sum, links, x, weights, None, None)
        return total if receiver_scale is None else total * receiver_scale[:, None].to(x.dtype)
    exact = torch.promote_types(x.dtype, torch.float32)
    scales = (None if scale is None else scale.to(exact) for scale in (sender_scale, receiver_scale))
    return _run(fused.WeightedSum, plain.weighted_sum, links, x, weights, *scales)


def maximum(links: Links, x: Tensor) -> Tensor:
    """At each receiver, the largest x[sender] of each column; 0 with no senders. Ties share the gradient."""
    _check(links, x)
    return _run(fused.Maximum, plain.maximum, links, x)


def edge_dot(links: Links, senders: Tensor, receivers: Tensor, heads: int = 1) -> Tensor:
    """Edges x heads: the dot product of the two ends, over each head's part of the columns."""
    _check(links, senders, receivers)
    return _run(fused.EdgeDot, plain.edge_dot, links, senders, receivers, heads)


def softmax(
    links: Links,
    *,
    sender: Tensor | None = None,
    receiver: Tensor | None = None,
    edge: Tensor | None = None,
    slope: float = 1.0,
) -> Tensor:
    """Edges x heads: the softmax, over each receiver's edges, of LeakyReLU(the sum of the terms given)."""
    _check(links, sender, receiver, edge)
    return _run(fused.Softmax, plain.softmax, links, sender, receiver, edge, slope)


def dynamic_scores(
    links: Links, sender: Tensor, receiver: Tensor, edge: Tensor | None, vector: Tensor, slope: float
) -> Tensor:
    """Edges x heads: vector[head] . LeakyReLU(sender + receiver + edge), over each head's part of the columns."""
    _check(links, sender, receiver, edge)
    if vector.numel() != sender.shape[1]:
        raise ValueError(f"The attention vector has {vector.numel()} entries for {sender.shape[1]} columns.")
    return _run(fused.DynamicScores, plain.dynamic_scores, links, sender, receiver, edge, vector, slope)
