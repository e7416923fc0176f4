"""Every kind of workbook gives the same table. LibreOffice 7.4 saved the files in saved/."""

import re
import struct
import zipfile
from pathlib import Path

import openpyxl
import pytest

from graphshop import InputError
from graphshop.tables import read_table
from graphshop.tables.cells import UNCALCULATED

SAVED = Path(__file__).parent / "saved"


def xlsx(path, rows, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(path)
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    members["xl/worksheets/sheet1.xml"] = change(members["xl/worksheets/sheet1.xml"])
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


@pytest.mark.parametrize("name", ["marked.ods", "marked.xls"])
def test_hidden_and_struck_rows_get_a_warning_and_merged_cells_fill_their_rows(name):
    table = read_table(SAVED / name)
    hidden, struck = table.warnings
    assert "are hidden, but were read like the others: 4." in hidden
    assert "struck through, but were read like the others: 5." in struck
    assert table.texts(2) == ["MILL", "SAW", "MILL", "SAW", "SAW"]


def test_a_cell_merged_downwards_speaks_for_each_of_its_rows_and_no_more(tmp_path):
    rows = [["Job", "Step"], ["A", 10], [None, 20], [None, 30], [None, 40]]
    table = read_table(xlsx(tmp_path / "a.xlsx", rows, lambda sheet: sheet.merge_cells("A2:A4")))
    assert table.texts(0) == ["A", "A", "A", ""]


@pytest.mark.parametrize("name", ["failed.ods", "failed.xls"])
def test_a_formula_that_failed_is_not_a_blank(name):
    assert read_table(SAVED / name).texts(4) == ["#N/A", "6"]


def test_a_stray_cell_in_the_last_row_of_an_ods_file_is_left_out():
    table = read_table(SAVED / "far.ods")
    assert len(table) == 1 and table.warnings[0].endswith("were left out: AMJ1048576.")


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml.replace(b'ref="A1:CV20000"', b'ref="A1"'),
        lambda xml: xml.replace(b"<", b"<x:").replace(b"<x:/", b"</x:").replace(b"xmlns=", b"xmlns:x="),
    ],
    ids=["wrong size declared", "prefixed tags"],
)
def test_a_stray_cell_is_found_however_the_sheet_is_written(tmp_path, change):
    path = xlsx(tmp_path / "a.xlsx", [["Job", "Step"], ["A", 10]], lambda sheet: sheet.cell(20_000, 100, 1))
    table = read_table(rewritten(path, change))
    assert len(table) == 1 and table.warnings[0].endswith("were left out: CV20000.")


def test_an_xlsb_sheet_past_the_limit_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.xlsb", "w") as file:
        file.writestr("xl/worksheets/sheet1.bin", b"\x81\x01\x00\x94\x01\x10" + struct.pack("<4I", 0, 999_999, 0, 99))
    with pytest.raises(InputError, match=r"more than 30,000,000 cells.*CV1000000"):
        read_table(path)


@pytest.mark.parametrize(("stale", "text"), [(False, "0"), (True, UNCALCULATED)])
def test_formulas_that_all_give_zero_count_unless_the_workbook_asks_to_be_calculated(tmp_path, stale, text):
    book = openpyxl.Workbook()
    book.active.append(["Job", "Setup"])
    book.active.append(["A", "=1-1"])
    book.calculation.fullCalcOnLoad = stale
    book.save(path := tmp_path / "a.xlsx")
    assert read_table(rewritten(path, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", xml))).texts(1) == [text]
