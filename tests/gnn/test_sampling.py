import pytest
import torch
from small_graphs import pairs_of, random_edges
from torch.testing import assert_close

from graphshop.gnn import Design, Graph, Model, NeighbourSampler, Sum

GRAPH = Graph(random_edges(0, 40, 300, simple=True), 40)
DESIGNS = [Design(layer=layer, width=8, heads=2) for layer in ("gcn", "sage", "gat", "gin", "mpnn")]
DESIGNS += [Design(connectivity=name, width=8) for name in ("residual", "initial", "concat", "jumping")]


@pytest.mark.parametrize("design", DESIGNS)
def test_all_neighbours_or_chunks_give_the_result_on_the_whole_graph(design):
    model, x = Model(design, 5, 3).eval(), torch.randn(40, 5)
    whole, sample = model(x, GRAPH), NeighbourSampler(GRAPH, [None, None]).sample([7, 39, 3])
    assert_close(model(x[sample.nodes], sample.blocks), whole[[7, 39, 3]])
    assert_close(model(x, GRAPH, chunk_size=7), whole)


def test_drawn_edges_are_real_distinct_and_within_the_fanout():
    sample = NeighbourSampler(GRAPH, [3]).sample(range(20))
    (block,) = sample.blocks
    drawn = pairs_of(Graph(sample.nodes[block.edge_index]))
    assert len(set(drawn)) == len(drawn) and set(drawn) <= set(pairs_of(GRAPH))
    assert torch.equal(block.in_degree(), GRAPH.in_degree()[:20].clamp(max=3))


@pytest.mark.parametrize("fanout", [2, 15])
def test_a_sampled_sum_is_right_on_average(fanout):
    sampler, x = NeighbourSampler(Graph([range(1, 21), [0] * 20]), [fanout]), torch.eye(21)
    samples = [sampler.sample([0]) for _ in range(1500)]
    mean = torch.cat([Sum()(x[sample.nodes], sample.blocks[0]) for sample in samples]).mean(0)
    assert mean[1:].tolist() == pytest.approx([1] * 20, abs=0.3)


def test_an_epoch_visits_each_seed_once_and_a_seed_repeats_it():
    one, two = (list(NeighbourSampler(GRAPH, [2, 2], seed=3).batches(range(40), 16)) for _ in range(2))
    assert sorted(torch.cat([sample.seeds for sample in one]).tolist()) == list(range(40))
    assert all(torch.equal(a.nodes, b.nodes) for a, b in zip(one, two, strict=True))
