import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from small_graphs import LAYERS, WIDTH, make_layer, path, randn, random_edges, with_features
from torch.testing import assert_close

from graphshop.gnn import GCN, GIN, Design, Graph, Max, Mean, Model, Readout, Sum


@pytest.mark.parametrize("name", LAYERS)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), nodes=st.permutations(range(9)))
def test_renumbering_nodes_and_edges_only_permutes_a_layers_output(name, seed, nodes):
    layer, x, graph = make_layer(name), randn(seed, 9, WIDTH), with_features(random_edges(seed, simple=True), 9)
    new_id, edges = torch.tensor(nodes), randn(seed, graph.num_edges).argsort()
    renumbered = Graph(new_id[graph.edge_index[:, edges]], 9, edge_features=graph.edge_features[edges])
    assert_close(layer(x[new_id.argsort()], renumbered)[new_id], layer(x, graph))


@pytest.mark.parametrize("name", ["sum", "mean", "max", "attention"])
@settings(max_examples=10)
@given(nodes=st.permutations(range(7)))
def test_a_readout_ignores_the_order_of_the_nodes(name, nodes):
    readout, x, index = Readout(name, WIDTH).double(), randn(0, 7, WIDTH), torch.tensor([0, 0, 0, 1, 1, 2, 2])
    shuffled = readout(x[nodes], Graph([], 7, graph_index=index[nodes]))
    assert_close(shuffled, readout(x, Graph([], 7, graph_index=index)))


@pytest.mark.parametrize("layer", ["gcn", "sage", "gat", "gin", "mpnn"])
@pytest.mark.parametrize("depth", [1, 3])
def test_k_layers_see_exactly_k_hops(layer, depth):
    model = Model(Design(layer=layer, depth=depth, width=8, activation="tanh"), 4, 4).double()
    x = randn(0, 8, 4).requires_grad_()
    (gradient,) = torch.autograd.grad(model(x, path(8))[0].sum(), x)
    assert (gradient.abs().sum(1) > 0).tolist() == [hops <= depth for hops in range(8)]


def averaging():
    layer = GCN(1, 1, normalize="mean", bias=False)
    torch.nn.init.ones_(layer.project.weight)
    return layer


def test_mean_aggregation_with_self_loops_makes_two_joined_nodes_equal():
    assert averaging()(torch.tensor([[1.0], [0.0]]), path(2)).tolist() == [[0.5], [0.5]]


def test_opposite_leaves_of_a_binary_tree_cancel_before_they_reach_the_root():
    towards_root = Graph([[1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 2, 2]], 7)
    roots = [
        Mean()(Mean()(torch.tensor([0.0, 0, 0, *leaves])[:, None], towards_root), towards_root)[0].item()
        for leaves in ([1, -1, 1, -1], [0, 0, 0, 0], [1, 1, 1, -1])
    ]
    assert roots == [0, 0, 0.5]


def test_gin_separates_neighbour_multisets_that_mean_and_max_confuse():
    red, blue = [1.0, 0.0], [0.0, 1.0]
    x = torch.tensor([[0, 0], [0, 0], red, blue, red, blue, red, blue])
    stars = Graph([[2, 3, 4, 5, 6, 7], [0, 0, 1, 1, 1, 1]], 8)
    assert all(torch.equal(*aggregate(x, stars)[:2]) for aggregate in (Mean(), Max()))
    assert Sum()(x, stars)[:2].tolist() == GIN(torch.nn.Identity())(x, stars)[:2].tolist() == [[1, 1], [2, 2]]
