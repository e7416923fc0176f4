"""Over-squashing: news from far away has to pass through few edges, and little of it arrives."""

from typing import NamedTuple

import numpy as np
import scipy.sparse.csgraph
import torch
from torch import Tensor

from graphshop.gnn.augment.edges import second_eigenpair
from graphshop.gnn.augment.features import simple_adjacency
from graphshop.gnn.batching import subgraph
from graphshop.gnn.graph import Graph
from graphshop.gnn.model import Model

_SEARCH_STEPS = 2_000_000  # for betweenness, in edges visited


class Bottleneck(NamedTuple):
    first: int
    second: int
    share: float  # of all shortest paths


class Reach(NamedTuple):
    spectral_gap: float  # near 0 where some cut is narrow
    mean_hops: float


def sensitivity_by_distance(model: Model, x: Tensor, graph: Graph, *, samples: int = 32) -> list[float]:
    """At 0, 1, 2, ... hops, the size of d(a node's result) / d(the features of one node that far away).

    A mean over sampled nodes, relative to a node's sensitivity to itself. It ends at the graph's greatest distance, or
    two hops beyond the model's depth. Topping et al. 2022.
    """
    x, training, farthest = x.detach().clone().requires_grad_(), model.training, model.design.depth + 2
    nodes = _sampled(graph.num_nodes, samples)
    hops = scipy.sparse.csgraph.dijkstra(simple_adjacency(graph), indices=nodes, unweighted=True, limit=farthest)
    with torch.enable_grad():
        out = model.eval()(x, graph)
        model.train(training)
        sizes = np.stack(
            [torch.autograd.grad(out[n].sum(), x, retain_graph=True)[0].norm(dim=1).numpy() for n in nodes]
        )
    near = np.isfinite(hops)
    means = np.bincount(hops[near].astype(int), sizes[near]) / np.bincount(hops[near].astype(int))
    return (means / (means[0] or 1)).tolist()


def bottleneck_edges(graph: Graph, count: int = 10) -> list[Bottleneck]:
    """The edges of the largest connected part that most shortest paths cross. Large graphs are sampled."""
    import networkx

    nodes = largest_part(graph)
    network = networkx.from_scipy_sparse_array(simple_adjacency(subgraph(graph, nodes)))
    sources = max(8, _SEARCH_STEPS // (len(nodes) + network.number_of_edges()))
    shares = networkx.edge_betweenness_centrality(network, k=sources if sources < len(nodes) else None, seed=0)
    busiest = sorted(shares, key=shares.__getitem__, reverse=True)[:count]
    return [Bottleneck(int(nodes[u]), int(nodes[v]), shares[u, v]) for u, v in busiest]


def reach(graph: Graph, *, samples: int = 64) -> Reach:
    """How easily messages spread in the largest connected part. Compare a graph with its rewiring."""
    adjacency = simple_adjacency(subgraph(graph, largest_part(graph)))
    if (size := adjacency.shape[0]) < 2:
        return Reach(0.0, 0.0)
    hops = scipy.sparse.csgraph.dijkstra(adjacency, indices=_sampled(size, samples), unweighted=True)
    return Reach(1 - second_eigenpair(adjacency)[0], float(hops[hops > 0].mean()))


def largest_part(graph: Graph) -> np.ndarray:
    part = scipy.sparse.csgraph.connected_components(simple_adjacency(graph), directed=False)[1]
    return np.flatnonzero(part == np.bincount(part).argmax())


def _sampled(size: int, samples: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)[:samples]
