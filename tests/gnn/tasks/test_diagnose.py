import networkx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from small_graphs import cycles, path

from graphshop.gnn import Design, Model, augment, batch, from_networkx
from graphshop.gnn.diagnose import (
    bottleneck_edges,
    dirichlet_energy,
    inseparable_graphs,
    mean_distance,
    sensitivity_by_distance,
    smoothing_by_depth,
    wl_colours,
    wl_distinguishes,
)


def test_wl_cannot_tell_a_six_cycle_from_two_triangles_but_cycle_counts_can():
    both = batch([cycles(6), path(6), cycles(3, 3)])
    assert not wl_distinguishes(cycles(6), cycles(3, 3))
    assert inseparable_graphs(both) == [[0, 2]] and inseparable_graphs(both, augment.cycle_counts(both)) == []


@pytest.mark.filterwarnings("ignore:The hashes produced")
@given(seed=st.integers(0, 10**6), edges=st.integers(2, 6))
def test_wl_agrees_with_networkx(seed, edges):
    one, other = (networkx.gnm_random_graph(5, edges, seed=seed + k) for k in range(2))
    hashes = {networkx.weisfeiler_lehman_graph_hash(network, iterations=10) for network in (one, other)}
    assert wl_distinguishes(from_networkx(one), from_networkx(other)) == (len(hashes) == 2)


def test_colours_spread_along_a_path_one_hop_a_round():
    assert [len(set(colours)) for colours in wl_colours(path(7))] == [1, 2, 3, 4]


def test_smoothness_of_two_joined_nodes_by_hand():
    same, opposite = torch.tensor([[1.0], [1.0]]), torch.tensor([[1.0], [-1.0]])
    assert [dirichlet_energy(h, path(2)) for h in (same, opposite)] == pytest.approx([0, 1])
    assert [mean_distance(h, path(2)) for h in (same, opposite)] == pytest.approx([0, 1])


def test_a_deep_plain_gcn_smooths_and_the_remedies_do_not():
    torch.manual_seed(0)
    graph, x = from_networkx(networkx.gnm_random_graph(50, 200, seed=0)), torch.randn(50, 16)
    plain, *remedied = (
        smoothing_by_depth(Model(Design(depth=24, width=16, **remedy), 16, 2), x, graph)[-1].mean_distance
        for remedy in ({}, {"connectivity": "initial"}, {"norm": "pair"})
    )
    assert plain < 1e-4 and min(remedied) > 0.01


def test_sensitivity_ends_at_the_models_depth():
    torch.manual_seed(0)
    found = sensitivity_by_distance(Model(Design(depth=3, activation="none"), 4, 4), torch.randn(20, 4), path(20))
    assert found[0] == 1 > found[2] > found[3] > found[4] == 0


def test_the_bridge_of_a_barbell_is_its_bottleneck():
    (bridge,) = bottleneck_edges(from_networkx(networkx.barbell_graph(5, 0)), 1)
    assert bridge == (4, 5, pytest.approx(25 / 45))
