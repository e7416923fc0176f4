"""With the same weights, outputs and all gradients equal PyTorch Geometric's."""

import pytest
import torch
import torch_geometric.nn as pyg
from small_graphs import randn, random_edges
from torch import nn
from torch.testing import assert_close

from graphshop.gnn import GAT, GCN, GIN, MPNN, SAGE, Graph, PairNorm, Readout

NODES = 9


def agree(ours, theirs, twins, *, width=6, edge_width=None, weighted=False, simple=False):
    """`twins` maps our parameters' names to theirs."""
    ours, theirs, ends = ours.double(), theirs.double(), random_edges(1, simple=simple)
    mine, peer = dict(ours.named_parameters()), dict(theirs.named_parameters())
    with torch.no_grad():
        for name, twin in twins.items():
            mine[name].copy_(randn(len(name), *mine[name].shape))
            peer[twin].copy_(mine[name].view_as(peer[twin]))
    x, count = randn(2, NODES, width).requires_grad_(), ends.shape[1]
    values = [randn(3, count).abs().requires_grad_()] if weighted else []
    values += [randn(4, count, edge_width).requires_grad_()] if edge_width else []
    graph = Graph(ends, NODES, **{"edge_weight" if weighted else "edge_features": value for value in values})
    out, expected = ours(x, graph), theirs(x, ends, *values)
    assert_close(out, expected)
    upstream = randn(5, *out.shape)
    found = torch.autograd.grad(out, [x, *values, *(mine[name] for name in twins)], upstream)
    wanted = torch.autograd.grad(expected, [x, *values, *(peer[name] for name in twins.values())], upstream)
    for gradient, twin in zip(found, wanted, strict=True):
        assert_close(gradient, twin.view_as(gradient))


def same_names(module, ours, theirs):
    return {f"{ours}.{name}": f"{theirs}.{name}" for name, _ in module.named_parameters()}


@pytest.mark.parametrize("out_width", [3, 70])
@pytest.mark.parametrize("weighted", [False, True])
def test_gcn(out_width, weighted):
    twins = {"project.weight": "lin.weight", "bias": "bias"}
    agree(GCN(6, out_width), pyg.GCNConv(6, out_width), twins, weighted=weighted, simple=weighted)


SAGE_TWINS = {"neighbours.weight": "lin_l.weight", "own.weight": "lin_r.weight", "own.bias": "lin_l.bias"}


@pytest.mark.parametrize("out_width", [3, 8])
@pytest.mark.parametrize("aggregate", ["sum", "mean", "max"])
@pytest.mark.parametrize("normalize", [False, True])
def test_sage(aggregate, out_width, normalize):
    ours = SAGE(6, out_width, aggregate=aggregate, normalize=normalize)
    agree(ours, pyg.SAGEConv(6, out_width, aggregate, normalize), SAGE_TWINS)


def test_sage_with_pooling():
    twins = SAGE_TWINS | same_names(nn.Linear(1, 1), "aggregate.mlp.0", "lin")
    agree(SAGE(6, 4, aggregate="pool"), pyg.SAGEConv(6, 4, "max", project=True), twins)


@pytest.mark.parametrize(("heads", "width"), [(1, 5), (8, 8), (3, 4), (2, 70)])
@pytest.mark.parametrize("join", ["concat", "mean"])
def test_gat(heads, width, join):
    twins = {"project.weight": "lin.weight", "attention.sender": "att_src", "attention.receiver": "att_dst"}
    theirs = pyg.GATConv(6, width, heads, concat=join == "concat")
    agree(GAT(6, width, heads, join=join), theirs, twins | {"bias": "bias"})


@pytest.mark.parametrize(("heads", "width"), [(1, 5), (4, 8), (3, 6)])
@pytest.mark.parametrize("edge_width", [None, 2])
def test_gatv2(heads, width, edge_width):
    twins = {"project.weight": "lin_l.weight", "project_receivers.weight": "lin_r.weight", "attention.vector": "att"}
    twins |= {"attention.edge.weight": "lin_edge.weight"} if edge_width else {}
    ours = GAT(6, width, heads, attention="gatv2", edge_width=edge_width, bias=False)
    theirs = pyg.GATv2Conv(6, width, heads, edge_dim=edge_width, bias=False)
    agree(ours, theirs, twins, edge_width=edge_width, simple=True)


@pytest.mark.parametrize("out_width", [3, 8])
def test_gin(out_width):
    ours, other = GIN(6, out_width, learn_eps=True), GIN(6, out_width).mlp
    agree(ours, pyg.GINConv(other, train_eps=True), same_names(other, "mlp", "nn") | {"eps": "eps"})


def test_gin_with_edge_features():
    ours, other = GIN(6, 4, edge_width=2), GIN(6, 4).mlp
    twins = same_names(other, "mlp", "nn") | same_names(ours.project_edges, "project_edges", "lin")
    agree(ours, pyg.GINEConv(other, edge_dim=2), twins, edge_width=2)


def test_mpnn_equals_an_edge_network_with_a_matrix_for_each_edge():
    ours, ends = MPNN(4, edge_width=2, hidden=3).double(), random_edges(1)
    x, features = randn(2, NODES, 4).requires_grad_(), randn(3, ends.shape[1], 2)
    theirs = pyg.NNConv(
        4, 4, nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 16)), root_weight=False, bias=False
    )
    matrices = ours.matrices.weight.view(4, 4, 4).mT.reshape(4, 16)
    theirs.double().nn[0].load_state_dict(ours.edge_network.state_dict())
    theirs.nn[2].load_state_dict({"weight": matrices[:3].T, "bias": matrices[3]})
    out, expected = ours(x, Graph(ends, NODES, edge_features=features)), ours.gru(theirs(x, ends, features), x)
    assert_close(out, expected)
    assert_close(*(torch.autograd.grad(each.square().sum(), x) for each in (out, expected)))


@pytest.mark.parametrize(
    ("name", "pool"), [("sum", pyg.global_add_pool), ("mean", pyg.global_mean_pool), ("max", pyg.global_max_pool)]
)
def test_readouts(name, pool):
    x, index = randn(0, 7, 5), torch.tensor([0, 0, 0, 2, 2, 3, 3])
    assert_close(Readout(name)(x, Graph([], 7, graph_index=index)), pool(x, index))


def test_pair_norm():
    x, index = randn(0, 7, 5), torch.tensor([0, 0, 0, 1, 1, 2, 2])
    assert_close(PairNorm()(x, Graph([], 7, graph_index=index)), pyg.PairNorm()(x, index))
