"""Graphs with several kinds of node and edge."""

import pytest
import torch
import torch_geometric.nn as pyg
from small_graphs import pairs_of, randn
from torch import nn
from torch.testing import assert_close

from graphshop import InputError
from graphshop.gnn import (
    GAT,
    GCN,
    GIN,
    MPNN,
    RGCN,
    SAGE,
    Conv,
    Design,
    Graph,
    MessagePassing,
    Model,
    NeighbourSampler,
    Relational,
    batch,
    select_graphs,
    subgraph,
)

SIZES, WIDTHS = {"user": 7, "movie": 5}, {"user": 3, "movie": 6}
RATES, FOLLOWS, RATED = ("user", "rates", "movie"), ("user", "follows", "user"), ("movie", "rev_rates", "user")


def edges_of(seed, sizes=SIZES):
    draw = torch.Generator().manual_seed(seed)
    return {
        key: torch.stack([torch.randint(sizes[kind], (12,), generator=draw) for kind in key[::2]])
        for key in (RATES, FOLLOWS, RATED)
    }


def features_of(seed, sizes=SIZES, widths=WIDTHS):
    return {kind: randn(seed + at, sizes[kind], widths[kind]).requires_grad_() for at, kind in enumerate(sizes)}


def model_of(layer, graph, **choices):
    torch.manual_seed(0)
    design = Design(layer=layer, width=8, heads=2, **choices)
    return Model(design, WIDTHS, 4, relations=graph.relations).double().eval()


def test_each_kind_counts_from_zero_and_each_relation_keeps_its_own_values():
    graph = Graph({RATES: [[1, 0], [1, 1]], FOLLOWS: [[0], [1]]}, edge_features={"rates": [[4], [5]]}, directed=False)
    assert graph.kinds == {"user": 2, "movie": 2} and graph.relations == (RATES, FOLLOWS, RATED)
    assert pairs_of(graph.relation("rev_rates")) == [(1, 0), (1, 1)] and graph.nodes_of("movie").tolist() == [2, 3]
    assert graph.relation(RATED).edge_features.tolist() == [[4], [5]]
    assert pairs_of(graph.relation(FOLLOWS)) == [(0, 1), (1, 0)] and graph.relation(FOLLOWS).edge_features is None


@pytest.mark.parametrize(
    ("edges", "sizes", "message"),
    [
        ({RATES: [[0], [5]]}, SIZES, "movie of rates edge 0 is 5"),
        ({RATES: [[0], [0]]}, {"user": 1}, 'kind "movie"'),
        ({"rates": [[0], [0]]}, SIZES, "three names"),
        ([[0], [0]], SIZES, "by relation"),
    ],
)
def test_a_faulty_typed_graph_is_refused(edges, sizes, message):
    with pytest.raises(InputError, match=message):
        Graph(edges, sizes)


@pytest.mark.parametrize("join", ["sum", "mean", "max"])
def test_relational_sage_equals_hetero_conv(join):
    edges, x = edges_of(0), features_of(0)
    ours = Relational(lambda key: SAGE((WIDTHS[key.sender], WIDTHS[key.receiver]), 4), edges, join=join).double()
    theirs = pyg.HeteroConv({key: pyg.SAGEConv((WIDTHS[key[0]], WIDTHS[key[2]]), 4) for key in edges}, join).double()
    for key in edges:
        theirs.convs[key].lin_l.load_state_dict({"weight": ours[key].neighbours.weight, "bias": ours[key].own.bias})
        theirs.convs[key].lin_r.load_state_dict({"weight": ours[key].own.weight})
    found, expected = ours(x, edges), theirs(x, edges)
    assert_close(found, expected)
    losses = (sum(h.square().sum() for h in out.values()) for out in (found, expected))
    assert_close(*(torch.autograd.grad(loss, list(x.values())) for loss in losses))


def test_gat_between_two_kinds_equals_pygs():
    ends, x = edges_of(0)[RATES], tuple(features_of(0).values())
    ours, theirs = GAT((3, 6), 4, 2).double(), pyg.GATConv((3, 6), 4, 2, add_self_loops=False).double()
    twins = {"project.weight": "lin_src.weight", "project_receivers.weight": "lin_dst.weight"}
    twins |= {"attention.sender": "att_src", "attention.receiver": "att_dst"}
    mine, peers = list(map(ours.get_parameter, twins)), list(map(theirs.get_parameter, twins.values()))
    for own, peer in zip(mine, peers, strict=True):
        peer.data.copy_(own.view_as(peer))
    found, expected = ours(x, ends), theirs(x, ends)
    assert_close(found, expected)
    gradients = torch.autograd.grad(expected.square().sum(), [*x, *peers])
    for own, peer in zip(torch.autograd.grad(found.square().sum(), [*x, *mine]), gradients, strict=True):
        assert_close(own, peer.view_as(own))


def test_rgcn_equals_pygs():
    relations = [("node", name, "node") for name in "abc"]
    ends, kinds, x = torch.randint(7, (2, 30)), torch.arange(30) % 3, randn(0, 7, 3)
    ours, theirs = RGCN(3, 4, relations).double(), pyg.RGCNConv(3, 4, 3).double()
    weights = torch.stack([ours[key].linear.weight.T for key in relations])
    theirs.load_state_dict({"weight": weights, "root": ours.node_own.weight.T, "bias": ours.node_own.bias})
    graph = Graph({key: ends[:, kinds == at] for at, key in enumerate(relations)}, {"node": 7})
    assert_close(ours(x, graph), theirs(x, ends, kinds))


class Difference(MessagePassing):
    def __init__(self):
        super().__init__("max")
        self.sender, self.receiver = nn.LazyLinear(4), nn.LazyLinear(4)

    def message(self, sender, receiver, edge_features):
        return self.sender(sender) - self.receiver(receiver)


@pytest.mark.parametrize("make", [GCN, SAGE, GAT, GIN, MPNN, Conv, lambda *_: Difference()])
def test_any_layer_runs_between_kinds_of_different_widths(make):
    graph, x = Graph(edges_of(0), SIZES), features_of(0)
    layer = Relational(lambda _: make((-1, -1), 4), graph.relations).double()
    out = layer(x, graph)
    assert {kind: rows.shape for kind, rows in out.items()} == {"user": (7, 4), "movie": (5, 4)}
    assert torch.autograd.grad(out["movie"].sum(), x["user"])[0].any()


@pytest.mark.parametrize("layer", ["gcn", "sage", "gat", "gin", "mpnn", "lightgcn"])
def test_sampled_blocks_and_chunks_give_what_the_whole_graph_gives(layer):
    graph, x = Graph(edges_of(1), SIZES), features_of(1)
    model = model_of(layer, graph)
    whole, sample = model(x, graph), NeighbourSampler(graph, [None, None]).sample([9, 2, 8, 0])
    part = model(sample.rows(x), sample.blocks)
    assert_close(part, {"user": whole["user"][[2, 0]], "movie": whole["movie"][[2, 1]]})
    assert_close(model(x, graph, chunk_size=5), whole)


def test_rgcn_infers_the_width_of_each_kind():
    out = RGCN(-1, 4, edges_of(0)).double()(features_of(0), edges_of(0))
    assert [tuple(rows.shape) for rows in out.values()] == [(7, 4), (5, 4)]


def test_a_layer_on_the_first_nodes_alone_gives_their_rows():
    graph, x, layer = Graph(edges_of(1), SIZES), features_of(1), RGCN(WIDTHS, 4, edges_of(1)).double()
    whole = layer(x, graph)
    assert_close(layer(x, graph.towards_first(9)), {"user": whole["user"], "movie": whole["movie"][:2]})


def test_a_batch_of_typed_graphs_gives_each_its_own_result():
    sizes = [SIZES, {"user": 2, "movie": 9}]
    graphs, xs = [Graph(edges_of(0, each), each) for each in sizes], [features_of(0, each) for each in sizes]
    model, joined = model_of("sage", graphs[0]), batch(graphs)
    alone = [model(x, graph) for x, graph in zip(xs, graphs, strict=True)]
    out = model({kind: torch.cat([x[kind] for x in xs]) for kind in SIZES}, joined)
    assert_close(out, {kind: torch.cat([each[kind] for each in alone]) for kind in SIZES})
    for second in (select_graphs(joined, [1])[0], subgraph(joined, range(12, 23))):
        assert_close(model(xs[1], second), alone[1])


def test_a_typed_model_is_saved_and_loaded(tmp_path):
    graph = Graph(edges_of(0), SIZES, edge_features={RATES: torch.randn(12, 2), RATED: torch.randn(12, 2)})
    model = Model(Design(layer="gin", width=8), WIDTHS, 4, edge_width={"rates": 2}, relations=graph.relations)
    model.save(tmp_path / "model")
    x = {kind: rows.float() for kind, rows in features_of(0).items()}
    assert_close(Model.load(tmp_path / "model")(x, graph), model(x, graph))
