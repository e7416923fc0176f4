"""A workbook's visible sheets as grids of cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from graphshop.runtime.errors import InputError
from graphshop.tables.cells import Cell

MAX_CELLS = 30_000_000
MAX_UNPACKED_BYTES = 1_000_000_000

_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FAILED_CELL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?:[^>/]* t="e"[^>/]*>.*?<v>([^<]*)</v>'
    rb'|(?![^>]* t="str")[^>/]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)'
)


def read_workbook(path: Path, data: bytes) -> dict[str, list[list[Cell]]]:
    try:
        failed = {name: _failed_cells(path, name, xml) for name, xml in _xlsx_sheets(path, data)}
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            sheet.name: _grid(workbook, sheet.name, failed.get(sheet.name, {}))
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} cannot be opened as a workbook ({error}). Save it again as .xlsx, without a password."
        ) from None


def _grid(workbook: CalamineWorkbook, name: str, failed: dict[tuple[int, int], str]) -> list[list[Cell]]:
    sheet = workbook.get_sheet_by_name(name)
    grid: list[list[Cell]] = sheet.to_python(skip_empty_area=False)
    for (row, column), error in failed.items():
        grid.extend([] for _ in range(row + 1 - len(grid)))
        grid[row] += [""] * (column + 1 - len(grid[row]))
        grid[row][column] = error
    for (top, column), (bottom, right) in sheet.merged_cell_ranges or ():
        if column == right:  # a cell merged downwards speaks for each of its rows
            for cells in grid[top + 1 : bottom + 1]:
                cells[column : column + 1] = grid[top][column : column + 1]
    return grid


def _xlsx_sheets(path: Path, data: bytes) -> Iterator[tuple[str, bytes]]:
    """Each sheet's XML, if this is an .xlsx file."""
    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES // 10**6:,} MB, which is the limit.")
    if "xl/workbook.xml" not in archive.namelist():
        return
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].removeprefix("/xl/") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), "")
        yield sheet.attrib["name"], archive.read(f"xl/{targets[link]}")


def _failed_cells(path: Path, sheet: str, xml: bytes) -> dict[tuple[int, int], str]:
    """Calamine gives #N/A and formulas never calculated as blanks, and would fill memory for one far-off cell."""
    corner = _DIMENSION.search(xml, 0, 4000)
    if corner is None or _column(corner[1]) * int(corner[2]) > MAX_CELLS:
        rows = columns = 0
        for cell in _FILLED_CELL.finditer(xml):
            rows, columns = max(rows, int(cell[2])), max(columns, _column(cell[1]))
            if rows * columns > MAX_CELLS:
                raise InputError(
                    f'{path}, sheet "{sheet}" spans more than {MAX_CELLS:,} cells, which is the limit. '
                    f"Is cell {cell[1].decode()}{cell[2].decode()} filled by mistake?"
                )
    if b' t="e"' not in xml and b"</f>" not in xml:
        return {}
    return {
        (int(row) - 1, _column(letters) - 1): error.decode() or "#UNCALCULATED"
        for letters, row, error in _FAILED_CELL.findall(xml)
    }


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
