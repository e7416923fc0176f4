"""Small shops as disjunctive graphs, with the plans that the search found for them. The labels are the search's."""

import torch

from graphshop import DisjunctiveGraph, generate_shop, solve
from graphshop.gnn import Graph, batch


def planned(count):
    for seed in range(count):
        shop = generate_shop("classic", jobs=6, machines=4, seed=seed)
        yield shop, solve(shop, method="search", iterations=1000, workers=1)


def as_batch(graphs: list[DisjunctiveGraph]) -> tuple[Graph, torch.Tensor]:
    """One graph of them all, and its node features."""
    joined = batch([Graph(each.edge_index, each.num_nodes, edge_features=each.edge_features) for each in graphs])
    return joined, torch.cat([torch.from_numpy(each.node_features) for each in graphs])


def report(fitted):
    print(f"{fitted.metric}: {fitted.test_mean:.2f} with the edges, {fitted.baseline_mean:.2f} without")
