"""Tables as pandas, banks and chat windows leave them."""

import numpy as np
import pytest

from graphshop import InputError
from graphshop.gnn import read_dataset
from graphshop.gnn.tasks.problem import Problem

ACCOUNTS = "account_id,label\nA,x\nB,y\nC,x\n"


def edges_of(data):
    return [data.node_ids[sender] + data.node_ids[receiver] for sender, receiver in data.graph.edge_index.T.tolist()]


@pytest.mark.parametrize("units", ["-,-,-", "-,,kg", ",,$", "---,:---:,---:"])
def test_a_row_of_units_is_neither_a_node_nor_an_edge(tables, units):
    nodes, edges = f"Id,Label,mass\n{units}\nA,a,1\nB,b,2\n", f"Source,Target,Weight\n{units}\nA,B,3\n"
    data = read_dataset(tables("gephi", nodes=nodes, edges=edges))
    assert (data.node_ids, edges_of(data)) == (["A", "B"], ["AB"])
    assert sum("row 2 holds only units" in note for note in data.notes) == 2


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Compound,Compound,Assay,Assay\nname,SMILES,toxic,pKa", ["toxic", "pKa"]),
        ("Name,Canonical,toxic,Measured\n,SMILES,,pKa", ["toxic", "pKa"]),
        ("Compound,Structure,Mouse,Rat\nname,smiles,toxic,toxic", ["Mouse toxic", "Rat toxic"]),
    ],
)
def test_molecules_under_a_header_of_two_rows_are_no_edge_list(tables, header, labels):
    data = read_dataset(tables(molecules=f"{header}\nethanol,CCO,0,1\nbenzene,c1ccccc1,1,0\n"))
    assert (data.graph_ids, data.graph.num_nodes, list(data.graphs)) == (["ethanol", "benzene"], 9, labels)
    assert "row 2 was read as the second row of the header" in data.notes[0]


def test_the_word_smiles_can_be_a_node(tables):
    data = read_dataset(tables(words="source,target\nsmiles,laughs\nlaughs,cries\n"))
    assert edges_of(data) == ["smileslaughs", "laughscries"]


@pytest.mark.parametrize("rows", ["-,a\na,b\n", "-,-\n-,a\n"])
def test_a_dash_can_be_a_node(tables, rows):
    assert len(edges_of(read_dataset(tables("words", edges="source,target\n" + rows)))) == 2


@pytest.mark.parametrize("people", ["```csv\n:ID\nA\nB\n```\n", ":ID,age\nA,1\n```\n```csv\nB,2\n"])
def test_a_markdown_fence_is_no_node(tables, people):
    data = read_dataset(tables("neo4j", people=people, knows=":START_ID,:END_ID\nA,B\n"))
    assert data.node_ids == ["A", "B"]


def test_neo4j_names_that_differ_in_case_are_pointed_out(tables):
    people = ":ID,:LABEL\nA,Person\nB,person\nC,Actor; Person\n"
    data = read_dataset(tables("neo4j", people=people, knows=":START_ID,:END_ID,:TYPE\nA,B,KNOWS\nA,C,knows\n"))
    assert dict(data.graph.kinds) == {"Person": 2, "person": 1}
    assert '"Person" and "person" differ only in case' in data.notes[0]
    assert '"KNOWS" and "knows"' in data.notes[1]


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("ends", ["payee,payer", "nameDest,nameOrig", "to_account,from_account", "recipient,sender"])
def test_roles_say_which_way_an_edge_runs(tables, ends, alone):
    folder = tables("bank", accounts=ACCOUNTS, payments=f"payment_id,{ends},amount\n7,B,A,5\n8,C,B,6\n9,C,A,5\n")
    data = read_dataset(folder / "payments.csv" if alone else folder)
    assert edges_of(data) == ["AB", "BC", "AC"]
    assert Problem(data, "link").edge_columns == ["amount"]


def test_columns_that_hold_another_tables_ids_are_named_in_the_advice(tables):
    folder = tables("bank", accounts=ACCOUNTS, trades="trade_id,buyer,seller\n7,A,B\n8,B,C\n9,A,C\n")
    with pytest.raises(InputError, match='--kind "buyer=account" --kind "seller=account"'):
        read_dataset(folder)
    assert edges_of(read_dataset(folder, kinds={"buyer": "account", "seller": "account"})) == ["AB", "BC", "AC"]
    assert edges_of(read_dataset(folder / "trades.csv")) == ["AB", "BC", "AC"]


def test_the_index_that_pandas_writes_is_no_id_end_or_feature(tables):
    nodes, edges = ",name,age,label\n0,A,5,x\n1,B,6,y\n2,C,7,x\n", ",one,two\n0,A,B\n1,B,C\n"
    problem = Problem(read_dataset(tables("frames", nodes=nodes, edges=edges)), "node")
    assert (edges_of(problem.data), problem.node_columns, problem.edge_columns) == (["AB", "BC"], ["age"], [])


def test_nodes_without_ids_are_numbered_by_their_rows(tables):
    data = read_dataset(tables("rows", nodes="x,y\n0.5,1\n0.7,0\n0.1,1\n", edges="src,dst\n0,2\n2,1\n"))
    assert (edges_of(data), list(data.nodes)) == (["02", "21"], ["x", "y"])
    with pytest.raises(InputError, match='"1" is not in'):  # these could count from 0 or from 1
        read_dataset(tables("unclear", nodes="x,y\n0.5,1\n0.7,0\n0.1,1\n", edges="src,dst\n1,2\n"))


def test_prices_shares_and_unknowns_are_numbers(tables):
    nodes = 'id,price,share,age,mixed\nA,"$1,200.50",5 %,unknown,$1\nB,-$3,7.5%,Unknown,€2\nC,$4,,30,£3\n'
    columns = read_dataset(tables("shop", nodes=nodes, edges="source,target\nA,B\n")).nodes
    assert [column.is_numeric for column in columns.values()] == [True, True, True, False]
    found = [columns[name].numbers for name in ("price", "share", "age")]
    np.testing.assert_array_equal(found, [[1200.5, -3, 4], [5, 7.5, np.nan], [np.nan, np.nan, 30]])


def test_a_guessed_encoding_is_reported(tables):
    path = tables("old", edges="") / "edges.csv"
    path.write_bytes("source,target\nKöln,Zürich\nZürich,Genève\n".encode("cp1252"))
    assert any("--encoding" in note for note in read_dataset(path).notes)
