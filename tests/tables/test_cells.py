from datetime import date, datetime, time
from decimal import Decimal

import pytest

from graphshop import InputError
from graphshop.tables import cell_text, read_table
from graphshop.tables.cells import CellError
from graphshop.tables.dates import parse_date, parse_time_of_day
from graphshop.tables.numbers import parse_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("1,5", "1.5"), ("1.234,5", "1234.5"), ("1,234.5", "1234.5"), ("1 234", "1234"), ("0,125", "0.125")],
        *[("1'234.5", "1234.5"), ("\u22125", "-5"), ("\uff11\uff19", "19"), (",5", "0.5"), ("1.5E+2", "150")],
    ],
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
        ("46447,25", datetime(2027, 3, 1, 6)),
        ("20270301", date(2027, 3, 1)),
        ("1-Mar-27", date(2027, 3, 1)),
        ("March 2nd, 2027 at 12:30 pm", datetime(2027, 3, 2, 12, 30)),
        ("2. Mai 2027", date(2027, 5, 2)),
        (datetime(2027, 3, 1, 5, 59, 59, 999_000), datetime(2027, 3, 1, 6)),  # a spreadsheet's rounding
    ],
)
def test_dates_as_people_spell_them(text, value):
    assert parse_date(text) == value


@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        *[("6", 6), ("0600", 6), ("10 pm", 22), (0.25, 6), ("24:00", 24), ("12:00 AM", 0), ("06:22:30", 6.375)],
        *[(6.5, 6.5), ("0,75", 18), ("6h30", 6.5), (time(6, 30), 6.5), (datetime(1900, 1, 1), 24)],
    ],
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


def table_of(tmp_path, text, **options):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return read_table(tmp_path / "table.csv", **options)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (10.0, "10"),
        (0.1 + 0.2, "0.3"),
        (datetime(2027, 3, 1, 6), "2027-03-01 06:00"),
        (datetime(2027, 3, 1, 6, 0, 5), "2027-03-01 06:00:05"),
        ("'=A1", "=A1"),
        ("'tis", "'tis"),
        ('="a"&"b"', '="a"&"b"'),
        ("Fra\u0308se\u200b", "Fräse"),
    ],
)
def test_a_cell_reads_as_its_author_sees_it(cell, text):
    assert cell_text(cell) == text


@pytest.mark.parametrize("text", ["", "1,2,3", "1.5.2", "12 34", "inf", "1e1000", "0x10"])
def test_what_is_not_a_number(text):
    with pytest.raises(CellError, match="is not a number"):
        parse_number(text)


@pytest.mark.parametrize(("order", "value"), [("dmy", date(2027, 2, 1)), ("mdy", date(2027, 1, 2))])
def test_the_order_of_day_and_month_is_told_and_never_guessed(order, value):
    assert parse_date("01/02/2027", order) == value
    with pytest.raises(CellError, match="could be 2027-01-02 or 2027-02-01"):
        parse_date("01/02/2027")


def test_a_date_that_fits_only_the_other_order_is_refused():
    assert parse_date("2027-03-25", "dmy") == date(2027, 3, 25)
    with pytest.raises(CellError, match="not a date in the order dmy"):
        parse_date("03/25/2027", "dmy")


@pytest.mark.parametrize("text", ["2027-02-29", "1899-12-31", "12345", "99999", "soon"])
def test_what_is_not_a_date(text):
    with pytest.raises(CellError, match="is not a date"):
        parse_date(text)


@pytest.mark.parametrize("text", ["24:01", "06:60", "06:00:60", "noon"])
def test_what_is_not_a_time_of_day(text):
    with pytest.raises(CellError, match="is not a time of day"):
        parse_time_of_day(text)


def test_the_mark_that_ends_a_dos_file_is_no_part_of_its_last_cell(tmp_path):
    assert table_of(tmp_path, "Job,Step\r\nA,10\x1a").texts(1) == ["10"]


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("a;b\nx;1,250\n", {}, 1.25),
        ("a;b\nx;1,250\n", {"decimal": "point"}, 1250),
        ("a,b\nx,1.250\n", {}, 1.25),
        ("a\tb\nx\t1.250\ny\t2,5\n", {}, 1250),
        ("a\tb\n0.5\t1,250\n", {}, 1250),
    ],
)
def test_the_decimal_mark_is_the_users_the_columns_the_tables_or_the_delimiters(tmp_path, text, options, value):
    assert table_of(tmp_path, text, **options).numbers(1)[0] == value


def test_titles_rules_and_totals_are_left_out_and_rows_keep_their_numbers(tmp_path):
    table = table_of(tmp_path, "Open orders\n\nJob,Step,Time\n-----\nA,10,5\n\nB,10,6\nTotal,,11\n")
    assert (table.title, table.header) == (("Open orders",), ("Job", "Step", "Time"))
    assert (table.texts(0), list(table.row_numbers)) == (["A", "B"], [5, 7])
    assert "row 8 is a total" in table.notes[0]
