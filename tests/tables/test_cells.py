from datetime import date, datetime
from decimal import Decimal

import pytest

from graphshop import InputError
from graphshop.tables import cell_text, read_table
from graphshop.tables.cells import CellError
from graphshop.tables.dates import parse_date, parse_time_of_day
from graphshop.tables.numbers import parse_number


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,5", "1.5"), ("1.234,5", "1234.5"), ("1,234.5", "1234.5"), ("1 234", "1234"), ("0,125", "0.125")],
)
def test_numbers_that_can_mean_only_one_thing(text, value):
    assert parse_number(text) == Decimal(value)


def test_padding_is_no_part_of_a_name():
    assert {cell_text(text) for text in (" WO-1 ", "WO-1\0\0", "WO-1\xa0", '="WO-1"')} == {"WO-1"}


def test_a_number_that_could_mean_two_things_names_the_flag():
    with pytest.raises(CellError, match="--decimal"):
        parse_number("1,234")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2027-03-01T06:30:00Z", datetime(2027, 3, 1, 6, 30)),
        ("Mo, 01.03.2027 6:30 Uhr", datetime(2027, 3, 1, 6, 30)),
        ("3/25/2027 2:00 PM", datetime(2027, 3, 25, 14)),
        ("2027. 3. 1. 오후 2:00", datetime(2027, 3, 1, 14)),
        ("2027-02-28 24:00", datetime(2027, 3, 1)),
        ("46447", date(2027, 3, 1)),
    ],
)
def test_dates_as_people_spell_them(text, value):
    assert parse_date(text) == value


@pytest.mark.parametrize(
    ("cell", "hours"), [("6", 6), ("0600", 6), ("10 pm", 22), (0.25, 6), ("24:00", 24), ("12:00 AM", 0)]
)
def test_times_of_day(cell, hours):
    assert parse_time_of_day(cell) == hours * 3600


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a,b\n1,2,5\n", "row 2 has 3 cells"), (b'a,b\n"1,2\n', "quote is not closed"), (b"PK\x03\x04cut", "table.csv")],
)
def test_a_broken_table_is_named(tmp_path, content, message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table.csv")
