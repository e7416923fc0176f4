"""Small graphs, and one of every layer, for the tests of the GNN library."""

import torch

from graphshop.gnn import GAT, GCN, GIN, MPNN, SAGE, Conv, Graph

WIDTH, EDGE_WIDTH = 6, 3

LAYERS = {
    "gcn": lambda: GCN(WIDTH, WIDTH),
    "gcn-mean": lambda: GCN(WIDTH, WIDTH, normalize="mean"),
    **{
        f"sage-{name}": lambda name=name: SAGE(WIDTH, WIDTH, aggregate=name)
        for name in ("sum", "mean", "max", "attention", "pool", "lstm")
    },
    **{
        name: lambda name=name: GAT(WIDTH, 2, heads=3, attention=name, edge_width=EDGE_WIDTH)
        for name in ("gat", "gatv2", "dot")
    },
    "gin": lambda: GIN(WIDTH, WIDTH, learn_eps=True),
    "gin-edges": lambda: GIN(WIDTH, WIDTH, edge_width=EDGE_WIDTH),
    "mpnn": lambda: MPNN(WIDTH, edge_width=EDGE_WIDTH),
    "conv": lambda: Conv(WIDTH, WIDTH, after_message=torch.tanh),
}


def make_layer(name):
    torch.manual_seed(0)
    return LAYERS[name]().double().eval()


def random_edges(seed, nodes=9, edges=30, *, simple=False):
    """With duplicates and self-loops unless `simple`. The last node is isolated."""
    ends = torch.randint(nodes - 1, (2, edges), generator=torch.Generator().manual_seed(seed))
    return ends[:, ends[0] != ends[1]].unique(dim=1) if simple else ends


def randn(seed, *shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def with_features(ends, nodes, seed=0):
    ends = torch.as_tensor(ends, dtype=torch.long).reshape(2, -1)
    return Graph(ends, nodes, edge_features=randn(seed, ends.shape[1], EDGE_WIDTH))


def path(nodes):
    return Graph([range(nodes - 1), range(1, nodes)], nodes, directed=False)


def cycles(*lengths):
    pairs, first = [], 0
    for length in lengths:
        pairs += [(first + at, first + (at + 1) % length) for at in range(length)]
        first += length
    return Graph(list(zip(*pairs, strict=True)), first, directed=False)


def pairs_of(graph):
    return sorted(zip(graph.senders.tolist(), graph.receivers.tolist(), strict=True))
