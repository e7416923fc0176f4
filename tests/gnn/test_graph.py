import networkx
import numpy as np
import pytest
import scipy.sparse
import torch
from small_graphs import cycles, pairs_of, path
from torch_geometric.data import Batch, Data

from graphshop import gnn
from graphshop.gnn import Graph


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([[0, 3], [1, 1]], {}, "sender of edge 1 is 3"),
        ([[0], [-1]], {}, "receiver of edge 0 is -1"),
        ([[0.5], [1.0]], {}, "whole numbers"),
        ([[0, 1], [1, 2], [2, 0]], {}, "2 x E"),
        ([[0], [1]], {"edge_weight": [1, 2]}, "one number for each of 1 edges"),
        ([[0], [1]], {"edge_features": [[float("nan")]]}, "not a finite number"),
    ],
)
def test_a_bad_graph_is_refused_when_it_is_made(edges, options, message):
    with pytest.raises(ValueError, match=message):
        Graph(edges, num_nodes=3, **options)


def test_a_graph_does_not_change_with_the_tensor_that_it_was_made_from():
    ends = torch.tensor([[0], [1]])
    graph = Graph(ends, 2)
    ends[0, 0] = 99
    assert pairs_of(graph) == [(0, 1)]
    with pytest.raises(AttributeError):
        graph.senders = ends[0]


def test_an_undirected_graph_has_each_edge_both_ways_and_a_loop_once():
    graph = Graph([[0, 1], [1, 1]], edge_weight=[2, 5], directed=False)
    assert graph.adjacency().to_dense().tolist() == [[0, 2], [2, 5]]
    assert (graph.in_degree().tolist(), graph.out_degree(weighted=True).tolist()) == ([1, 2], [2, 7])
    assert not graph.is_directed()


def test_graphs_come_out_of_a_batch_as_they_went_in():
    joined = gnn.batch([path(2), cycles(3), path(4)])
    chosen, nodes = gnn.select_graphs(joined, [2, 0])
    assert nodes.tolist() == [5, 6, 7, 8, 0, 1]
    assert pairs_of(chosen) == pairs_of(gnn.batch([path(4), path(2)]))
    assert chosen.graph_index.tolist() == [0, 0, 0, 0, 1, 1]


def test_a_subgraph_keeps_the_edges_among_its_nodes():
    assert pairs_of(gnn.subgraph(path(5), [4, 3, 0])) == [(0, 1), (1, 0)]


def test_networkx_there_and_back():
    network = networkx.karate_club_graph()
    back = gnn.to_networkx(gnn.from_networkx(network))
    assert np.array_equal(networkx.to_numpy_array(back), networkx.to_numpy_array(network))


def test_scipy_there_and_back():
    matrix = scipy.sparse.random_array((5, 7), density=0.4, rng=0, dtype=np.float32)
    assert np.array_equal(gnn.to_scipy(gnn.from_scipy(matrix)).toarray(), matrix.toarray())


def test_pyg_there_and_back():
    one = Data(torch.ones(3, 1), torch.tensor([[0, 1], [1, 2]]), torch.tensor([[0.5], [2.0]]))
    joined = Batch.from_data_list([one, one])
    back = gnn.to_pyg(gnn.from_pyg(joined), joined.x)
    assert all(torch.equal(back[key], joined[key]) for key in ("x", "edge_index", "edge_attr", "batch"))
