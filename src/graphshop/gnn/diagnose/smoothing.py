"""Over-smoothing: with depth, the nodes of a graph grow alike."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from graphshop.gnn.aggregate import Mean
from graphshop.gnn.graph import Graph
from graphshop.gnn.model import Model


class Smoothness(NamedTuple):
    depth: int
    dirichlet_energy: float
    mean_distance: float


def dirichlet_energy(h: Tensor, graph: Graph) -> float:
    """tr(H' L H) / tr(H' H), with the Laplacian that GCN smooths by. 0 when all nodes agree, and at most 2.

    It is relative to the size of H, so that vectors which merely shrink do not pass for smooth. Cai and Wang 2020.
    """
    looped = graph.with_self_loops()
    scaled = h.double() / looped.in_degree(weighted=True).sqrt().clamp(min=1e-30)[:, None]
    squares = scaled.new_zeros(looped.num_edges)
    for column in scaled.T.contiguous():  # so that no edge holds a vector
        squares += (column[looped.senders] - column[looped.receivers]).square()
    total = (squares if looped.edge_weight is None else squares * looped.edge_weight).sum() / 2
    return float(total / h.double().square().sum().clamp(min=1e-300))


def mean_distance(h: Tensor, graph: Graph) -> float:
    """The mean cosine distance between two nodes of the same graph."""
    unit = torch.nn.functional.normalize(h.double(), dim=1, eps=1e-300)
    centres = Mean()(unit, graph.membership())
    return float((unit - centres[graph.graph_index]).square().sum(1).mean())


@torch.no_grad()
def smoothing_by_depth(model: Model, x: Any, graph: Graph) -> list[Smoothness]:
    """Both measures of what each layer after the first is handed. The model may be trained or not."""
    found: list[Smoothness] = []

    def measure(_: Any, inputs: tuple[Tensor, Graph]) -> None:
        h = inputs[0][: graph.num_nodes]
        found.append(Smoothness(len(found) + 1, dirichlet_energy(h, graph), mean_distance(h, graph)))

    hooks, training = [layer.register_forward_pre_hook(measure) for layer in list(model.layers)[1:]], model.training
    try:
        model.eval()(x, graph)
    finally:
        model.train(training)
        for hook in hooks:
            hook.remove()
    return found
