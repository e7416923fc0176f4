from collections import Counter

import networkx
import numpy as np
import pytest
import torch
from small_graphs import cycles, pairs_of, path

from graphshop.gnn import augment, batch, from_networkx
from graphshop.gnn.diagnose import reach

NETWORK = networkx.gnm_random_graph(10, 18, seed=1)


def test_cycle_counts_agree_with_networkx():
    counts = Counter((node, len(cycle)) for cycle in networkx.simple_cycles(NETWORK, 6) for node in cycle)
    expected = [[counts[node, length] for length in range(3, 7)] for node in NETWORK]
    assert augment.cycle_counts(from_networkx(NETWORK)).tolist() == expected


def test_random_walk_features_are_the_diagonals_of_the_walks_powers():
    walk = networkx.to_numpy_array(NETWORK)
    walk /= walk.sum(1, keepdims=True).clip(1)
    expected = np.stack([np.linalg.matrix_power(walk, steps).diagonal() for steps in range(1, 6)], axis=1)
    assert augment.random_walk_features(from_networkx(NETWORK), 5).numpy() == pytest.approx(expected, abs=1e-6)


def test_degree_features_are_one_hot():
    assert augment.degree_features(path(3), 2)[:, :3].tolist() == [[0, 1, 0], [0, 0, 1], [0, 1, 0]]


def test_each_graph_of_a_batch_gets_its_own_virtual_node():
    graph = augment.with_virtual_node(batch([path(2), path(3)]))
    assert [pair for pair in pairs_of(graph) if pair[0] >= 5] == [(5, 0), (5, 1), (6, 2), (6, 3), (6, 4)]
    assert graph.graph_index.tolist() == [0, 0, 1, 1, 1, 0, 1]


def test_two_hop_edges_square_the_graph():
    squared = from_networkx(networkx.power(NETWORK, 2))
    assert pairs_of(augment.with_two_hop_edges(from_networkx(NETWORK))) == pairs_of(squared)


def test_a_fully_adjacent_layer_stays_within_each_graph():
    assert pairs_of(augment.fully_adjacent(batch([path(3), path(2)]))) == pairs_of(batch([cycles(3), path(2)]))


def test_edges_are_dropped_at_their_share():
    torch.manual_seed(0)
    assert augment.drop_edges(path(5001), 0.3).num_edges == pytest.approx(7000, abs=200)


def test_rewiring_bridges_a_bottleneck():
    barbell = from_networkx(networkx.barbell_graph(10, 0))
    rewired = augment.rewire(barbell)
    assert all((u < 10) != (v < 10) for u, v in set(pairs_of(rewired)) - set(pairs_of(barbell)))
    assert reach(rewired).spectral_gap > 2 * reach(barbell).spectral_gap
