"""Inputs on which GNN libraries are known to crash, or to be wrong in silence."""

import pytest
import torch
from small_graphs import LAYERS, WIDTH, make_layer, path, randn, random_edges, with_features
from torch.testing import assert_close

from graphshop import InputError
from graphshop.gnn import GAT, GCN, LSTM, Graph, Max, Mean, Readout, Sum, batch

every_layer = pytest.mark.parametrize("name", LAYERS)


@every_layer
@pytest.mark.parametrize("nodes", [0, 1, 3])
def test_without_edges_each_node_is_as_if_isolated_in_a_larger_graph(name, nodes):
    layer, x = make_layer(name), randn(0, 5, WIDTH).requires_grad_()
    alone = layer(x[:nodes], with_features([], nodes))
    assert_close(alone, layer(x, with_features([[3, 4], [4, 3]], 5))[:nodes])
    assert torch.autograd.grad(alone.sum(), x)[0].isfinite().all()


@every_layer
def test_an_unrelated_hub_changes_no_other_node(name):
    layer, x, graph = make_layer(name), randn(0, 60, WIDTH), with_features(random_edges(0), 9)
    hub = with_features([list(range(1, 51)), [0] * 50], 51)
    assert_close(layer(x, batch([graph, hub]))[:9], layer(x[:9], graph))


@every_layer
def test_a_layer_keeps_nothing_of_the_first_graph_that_it_met(name):
    used, x, second = make_layer(name), randn(0, 9, WIDTH), with_features(random_edges(1), 9)
    used(x, with_features(random_edges(0), 9))
    assert torch.equal(used(x, second), make_layer(name)(x, second))


@pytest.mark.parametrize("name", ["sum", "mean", "max", "attention"])
def test_an_empty_graph_in_a_batch_reads_out_as_zeros(name):
    out = Readout(name, 2)(-torch.ones(4, 2), batch([path(2), Graph([], 0), path(2), Graph([], 0)]))
    assert (out == 0).all(1).tolist() == [False, True, False, True]


def test_duplicate_edges_count_twice():
    x, graph = torch.tensor([[3.0], [-6.0], [0.0]]), Graph([[0, 0, 1], [2, 2, 2]])
    assert [aggregate(x, graph)[2].item() for aggregate in (Sum(), Mean(), Max())] == [0, 0, 3]


@pytest.mark.parametrize("make", [GCN, GAT])
def test_self_loops_that_are_there_already_are_not_added_again(make):
    layer, x = make(3, 3), torch.randn(3, 3)
    assert_close(layer(x, Graph([[0, 1, 1, 2], [1, 1, 2, 2]])), layer(x, Graph([[0, 1], [1, 2]])))


def test_lstm_aggregation_reads_each_nodes_own_messages_from_unsorted_edges():
    aggregate, x = LSTM(3).eval(), torch.randn(5, 3)
    out = aggregate(x, Graph([[4, 1, 2, 0, 3], [0, 2, 0, 2, 0]], 5))
    for node, senders in ((0, [4, 2, 3]), (2, [1, 0])):
        sequence = x[senders][(x[senders] @ aggregate.direction).argsort()]
        assert_close(out[node], aggregate.lstm(sequence)[0][-1])
    assert not out[[1, 3, 4]].any()


def test_lstm_aggregation_shuffles_in_training():
    aggregate, x, star = LSTM(3), torch.randn(20, 3), Graph([range(20), [0] * 20])
    assert not torch.equal(aggregate(x, star), aggregate(x, star))


def test_gcn_refuses_a_negative_weight():
    with pytest.raises(InputError, match="weight -2"):
        GCN(2, 2)(torch.ones(2, 2), Graph([[0], [1]], edge_weight=[-2]))


@pytest.mark.parametrize("self_loops", [True, False])
def test_a_zero_weight_is_no_edge_and_has_a_finite_gradient(self_loops):
    layer, x, weight = (
        GCN(2, 2, self_loops=self_loops),
        torch.randn(3, 2),
        torch.tensor([0.0, 1, 1], requires_grad=True),
    )
    out = layer(x, Graph([[1, 1, 2], [0, 2, 1]], edge_weight=weight))
    assert_close(out, layer(x, Graph([[1, 2], [2, 1]])))
    assert torch.autograd.grad(out.sum(), weight)[0].isfinite().all()


@pytest.mark.parametrize("attention", ["gat", "gatv2", "dot"])
def test_huge_attention_scores_give_weights_that_add_up_to_one(attention):
    layer, x = GAT(4, 4, heads=2, attention=attention), (1e8 * torch.randn(9, 4)).requires_grad_()
    graph = Graph(random_edges(0), 9)
    (_, receivers), weights = layer.attention_weights(x, graph)
    assert_close(torch.zeros(9, 2).index_add(0, receivers, weights), torch.ones(9, 2))
    assert torch.autograd.grad(layer(x, graph).sum(), x)[0].isfinite().all()


def test_features_for_the_wrong_number_of_nodes_are_refused():
    with pytest.raises(InputError, match="a row for each of the graph's 3 nodes"):
        GCN(2, 2)(torch.ones(2, 2), path(3))
