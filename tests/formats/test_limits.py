"""Past a limit, a file is refused before its shop is built, by a message that states the limit."""

import json
from pathlib import Path

import pytest

from graphshop import InputError, read_shop
from graphshop.tables.delimited import read_delimited

ROUTED = {
    "orders": "Order,Item,Status\nA,X,\nB,X,\nC,X,Closed\n",
    "routings": "Item,Step,Machine,Run (min)\nX,1,M,5\nX,2,M,5\nX,3,M,5\n",
}
SIX_OPERATIONS = {
    "standard.jsp": "2 3\n" + "0 5 1 5 2 5 -1 -1\n" * 2,
    "taillard.txt": "2 3\nTimes\n5 5 5\n5 5 5\nMachines\n1 2 3\n1 2 3\n",
    "flexible.fjs": "2 2\n3 1 1 5 1 2 5 2 1 5 2 5\n3 1 1 5 1 2 5 1 1 5\n",
    "matrices.json": json.dumps({"duration_matrix": [[5] * 3] * 2, "machines_matrix": [[0, 1, 2]] * 2}),
}


@pytest.fixture
def holds_at(monkeypatch):
    """Checks that a shop is read with the limit at its size, and that with one less, `builder` is never reached."""

    def check(source, limit, size, builder):
        monkeypatch.setattr(f"graphshop.shop.limits.{limit}", size)
        read_shop(source)
        monkeypatch.setattr(f"graphshop.shop.limits.{limit}", size - 1)
        monkeypatch.setattr(builder, None)
        with pytest.raises(InputError, match=f"has {size} .*; the limit is {size - 1}"):
            read_shop(source)

    return check


@pytest.mark.parametrize("name", SIX_OPERATIONS)
def test_a_benchmarks_operations_are_counted_first(tmp_path, holds_at, name):
    (tmp_path / name).write_text(SIX_OPERATIONS[name])
    module = "records" if name.endswith("json") else "lines"
    holds_at(tmp_path / name, "MAX_OPERATIONS", 6, f"graphshop.formats.benchmarks.{module}.build_shop")


def test_a_benchmarks_pairs_are_counted_first(tmp_path, holds_at):
    (path := tmp_path / "flexible.fjs").write_text(SIX_OPERATIONS[path.name])
    holds_at(path, "MAX_OPTIONS", 7, "graphshop.formats.benchmarks.lines.build_shop")


def test_the_steps_that_routings_give_open_orders_are_counted_first(tables, holds_at):
    holds_at(tables(**ROUTED), "MAX_OPERATIONS", 6, "graphshop.formats.plant.orders.Step")


@pytest.mark.parametrize("row", [0, 1])
def test_thousands_of_empty_cells_in_one_row_do_not_widen_the_table(row):
    lines = [b"Job,Step", b"A,10", b"B,20"]
    lines[row] += b"," * 16_000
    assert read_delimited(Path("a.csv"), b"\n".join(lines), "utf-8").rows == [["Job", "Step"], ["A", "10"], ["B", "20"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "Job,Step" + "," * 16_000 + "x" + "\nA,1" * 2000, r"30,000,000 cells.*Is cell WQL1 filled"),
        ("a.csv", "Job,Step\n" + "A" * 140_000 + ",1\n", "row 2: a cell has more than 131,072 characters"),
        ("a.jsp", f"1 1\n0 {2**53 + 1}\n", "the limit is 9,007,199,254,740,992"),
    ],
    ids=["stray cell", "long cell", "long time"],
)
def test_a_refusal_states_its_limit(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_shop(tmp_path / name)
