"""A workbook's sheets as grids of cells."""

import io
import re
import struct
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from graphshop.runtime.errors import InputError
from graphshop.tables.cells import Cell
from graphshop.tables.details import Details
from graphshop.tables.ods import ods_details
from graphshop.tables.strays import MAX_CELLS, Spot, too_large
from graphshop.tables.xlsx import xlsx_details

MAX_UNPACKED_BYTES = 1_000_000_000

_XLSB_DIMENSION = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)  # the record BrtWsDim


class Grid(NamedTuple):
    name: str
    cells: list[list[Cell]]
    hidden: bool
    details: Details | None  # None where they cannot be found, as in an .xlsb file


def read_workbook(path: Path, data: bytes, *, hidden: bool = False) -> list[Grid]:
    """The visible sheets, and the `hidden` ones too if asked."""
    try:
        if data.startswith(b"PK"):
            data, details = _prepared(path, data)
        else:
            from graphshop.tables.xls import xls_details

            details = xls_details(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        shown = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}
        return [
            Grid(name, _cells(workbook, name, details.get(name, Details())), not visible, details.get(name))
            for name, visible in shown.items()
            if visible or hidden
        ]
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} cannot be opened as a workbook ({error}). Save it again as .xlsx, without a password."
        ) from None


def _cells(workbook: CalamineWorkbook, name: str, details: Details) -> list[list[Cell]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # an .ods file
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), details.merged
    rows, columns = details.size or (None, None)
    grid: list[list[Cell]] = sheet.to_python(skip_empty_area=False, nrows=rows)
    if details.size:
        grid = [row[:columns] for row in grid]
    # Calamine gives an error such as #N/A as a blank, which would pass for "no setup" or "no due date".
    for (row, column), error in details.failed.items():
        grid.extend([] for _ in range(row + 1 - len(grid)))
        grid[row] += [""] * (column + 1 - len(grid[row]))
        grid[row][column] = error
    for (top, column), (bottom, right) in merged:
        if column == right:  # a cell merged downwards speaks for each of its rows
            for cells in grid[top + 1 : bottom + 1]:
                cells[column : column + 1] = grid[top][column : column + 1]
    return grid


def _prepared(path: Path, data: bytes) -> tuple[bytes, dict[str, Details]]:
    """A zipped workbook without its stray cells, and the details of its sheets."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES // 10**6:,} MB, which is the limit.")
    if "content.xml" in archive.namelist():
        details, cleaned = ods_details(path, archive)
    elif "xl/workbook.xml" in archive.namelist():
        details, cleaned = xlsx_details(path, archive)
    else:
        _refuse_large_xlsb(path, archive)
        return data, {}
    if cleaned:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for member in archive.namelist():
                copy.writestr(member, cleaned.get(member) or archive.read(member))
        data = file.getvalue()
    return data, details


def _refuse_large_xlsb(path: Path, archive: zipfile.ZipFile) -> None:
    """Strays cannot be taken out of this binary format, but each sheet declares its size near its start."""
    for member in (name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.bin", name)):
        with archive.open(member) as sheet:
            dimension = _XLSB_DIMENSION.search(sheet.read(1000))
        _, last_row, _, last_column = struct.unpack("<4I", dimension[1]) if dimension else (0, 0, 0, 0)
        if (last_row + 1) * (last_column + 1) > MAX_CELLS:
            raise too_large(f"A sheet of {path}", Spot(last_row + 1, last_column + 1))
