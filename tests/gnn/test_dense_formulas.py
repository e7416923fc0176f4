"""Layers beside their equations, written with dense matrices."""

import pytest
import torch
from small_graphs import randn, random_edges
from torch import nn
from torch.nn.functional import leaky_relu
from torch.testing import assert_close

from graphshop.gnn import GAT, GCN, GIN, SAGE, Attention, Conv, Graph, MessagePassing

NODES = 9
ENDS = random_edges(0, simple=True)
GRAPH = Graph(ENDS, NODES)
A = torch.zeros(NODES, NODES, dtype=torch.float64).index_put((ENDS[1], ENDS[0]), torch.ones((), dtype=torch.float64))
LOOPED = A + torch.eye(NODES)
MEAN = A / A.sum(1, keepdim=True).clamp(min=1)


def same(layer, formula):
    x, layer = randn(1, NODES, 4).requires_grad_(), layer.double()
    found, wanted = layer(x, GRAPH), formula(x)
    assert_close(found, wanted)
    assert_close(*(torch.autograd.grad(out.sin().sum(), [x, *layer.parameters()]) for out in (found, wanted)))


def test_gcn_divides_by_the_roots_of_both_degrees():
    layer, scale = GCN(4, 3), LOOPED.sum(1) ** -0.5
    same(layer, lambda x: (scale[:, None] * LOOPED * scale) @ layer.project(x) + layer.bias)


def test_gcn_in_its_mean_form_divides_by_the_receivers_degree():
    layer = GCN(4, 3, normalize="mean")
    same(layer, lambda x: LOOPED / LOOPED.sum(1, keepdim=True) @ layer.project(x) + layer.bias)


def test_sage_joins_the_node_to_the_mean_of_its_neighbours():
    layer = SAGE(4, 3)
    same(layer, lambda x: layer.own(x) + layer.neighbours(MEAN @ x))


def test_gin_sums():
    layer = GIN(4, 3, eps=0.5)
    same(layer, lambda x: layer.mlp(1.5 * x + A @ x))


def test_a_non_linearity_can_follow_the_message_or_the_aggregation():
    layer = Conv(4, 3, after_message=torch.tanh, after_aggregate=torch.exp, join="concat")
    same(layer, lambda x: torch.cat([layer.own(x), (MEAN @ layer.neighbours(x).tanh()).exp()], 1))


def attended(scores, values, mask=LOOPED):
    """scores[v, u, head] and values[u, head]."""
    weights = scores.masked_fill(mask[:, :, None] == 0, -1e300).softmax(1) * mask[:, :, None]
    return torch.einsum("vuh,uhw->vhw", weights, values)


def test_gat_with_summed_heads():
    layer = GAT(4, 3, heads=2, join="sum")

    def formula(x):
        h = layer.project(x).view(NODES, 2, 3)
        scores = (h * layer.attention.sender).sum(2)[None] + (h * layer.attention.receiver).sum(2)[:, None]
        return attended(leaky_relu(scores, 0.2), h).sum(1) + layer.bias

    same(layer, formula)


@pytest.mark.parametrize("attention", ["dot", lambda sender, receiver, edge: (sender * receiver).sum(2) / 3**0.5])
def test_dot_product_attention_built_in_and_as_a_users_function(attention):
    layer = GAT(4, 3, heads=2, attention=attention)

    def formula(x):
        keys, queries = layer.project(x).view(NODES, 2, 3), layer.project_receivers(x).view(NODES, 2, 3)
        return attended(torch.einsum("uhw,vhw->vuh", keys, queries) / 3**0.5, keys).flatten(1) + layer.bias

    same(layer, formula)


def test_the_attention_aggregator():
    layer = MessagePassing(Attention(4))
    same(layer, lambda x: attended(layer.aggregate.score(x)[None].expand(NODES, -1, -1), x[:, None], A)[:, 0])


def test_a_users_layer_sees_sender_and_receiver():
    class Differences(MessagePassing):
        def __init__(self):
            super().__init__("sum")
            self.linear = nn.Linear(4, 4)

        def message(self, sender, receiver, edge):
            return self.linear(sender - receiver).tanh()

        def update(self, own, gathered):
            return own + gathered

    layer = Differences()
    same(layer, lambda x: x + (A[:, :, None] * layer.linear(x[None] - x[:, None]).tanh()).sum(1))


def test_attention_weights_are_matched_to_their_edges():
    layer, x = GAT(4, 3, heads=2, bias=False).double(), randn(1, NODES, 4)
    (senders, receivers), weights = layer.attention_weights(x, GRAPH)
    messages = layer.project(x).view(NODES, 2, 3)[senders] * weights[:, :, None]
    assert_close(torch.zeros(NODES, 6).double().index_add(0, receivers, messages.flatten(1)), layer(x, GRAPH))


def test_messages_between_two_node_sets():
    operations, machines, layer = randn(0, 3, 4), randn(1, 2, 5), SAGE((4, 5), 2).double()
    out = layer((operations, machines), Graph([[0, 1, 2], [0, 0, 1]], (3, 2)))
    assert_close(out, layer.own(machines) + layer.neighbours(torch.stack([operations[:2].mean(0), operations[2]])))
