import networkx
import pytest
from small_graphs import pairs_of

from graphshop import InputError
from graphshop.gnn import read_dataset
from graphshop.gnn.formats.dataset import message_graph


@pytest.mark.parametrize(
    ("name", "graphs", "nodes", "edges"),
    [
        ("cora", 1, 2708, 5278),
        ("citeseer", 1, 3327, 4552),
        ("pubmed", 1, 19717, 44324),
        ("texas", 1, 183, 279),
        ("minesweeper", 1, 10000, 39402),
        ("cora_linqs", 1, 2708, 5278),
        ("tu/MUTAG", 188, 3371, 3721),
        ("tu/IMDB-BINARY", 1000, 19773, 96531),
    ],
)
def test_public_data_has_its_published_size(data, name, graphs, nodes, edges):
    graph = message_graph(read_dataset(data / "graphs" / name).graph, directed=False)
    assert (graph.num_graphs, graph.num_nodes, graph.num_edges) == (graphs, nodes, 2 * edges)


def test_tables_with_any_ids_as_a_spreadsheet_saves_them(tables):
    folder = tables(
        encoding="cp1252", nodes="ID;Größe\r\nZoë;1,5\r\nNA;\r\n007;2\r\n", edges="From;To\r\n007;Zoë\r\n\r\nNA;007\r\n"
    )
    data = read_dataset(folder)
    assert data.node_ids == ["Zoë", "NA", "007"] and pairs_of(data.graph) == [(1, 2), (2, 0)]
    assert data.nodes["Größe"].numbers[[0, 2]].tolist() == [1.5, 2]


def test_an_edge_list_without_a_header_keeps_its_first_edge(tables):
    assert read_dataset(tables(edges="ann bob\nbob cy\n") / "edges.csv").graph.num_edges == 2


def test_an_edge_to_an_unknown_node_is_reported_with_its_row(tables):
    with pytest.raises(InputError, match=r'edges.csv, row 3, column "target": "z" is not in'):
        read_dataset(tables(nodes="id\na\nb\n", edges="source,target\na,b\nb,z\n"))


def test_smiles_become_graphs_and_an_unreadable_one_is_reported_with_its_row(tables):
    data = read_dataset(tables(molecules="name,smiles,toxic\nethanol,CCO,0\nodd,C1CC,1\nbenzene,c1ccccc1,1\n"))
    assert data.graph.membership().in_degree().tolist() == [3, 0, 6] and data.graph.num_edges == 8
    assert data.graph_ids == ["ethanol", "odd", "benzene"] and data.nodes["element"].texts[:3] == ["C", "C", "O"]
    assert 'row 3, column "smiles": "C1CC" is not a readable molecule' in data.notes[0]


def test_graphml(tmp_path):
    networkx.write_graphml(networkx.karate_club_graph(), tmp_path / "karate.graphml")
    data = read_dataset(tmp_path / "karate.graphml")
    assert (data.graph.num_edges, data.directed, data.nodes["club"].counts) == (
        78,
        False,
        {"Mr. Hi": 17, "Officer": 17},
    )
