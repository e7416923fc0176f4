"""The details of an .xls file's sheets, which xlrd finds."""

import io
from pathlib import Path
from typing import Any

import xlrd

from graphshop.tables.details import Details
from graphshop.tables.strays import Spot, extent, find_strays

_NOT_FILLED = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)


def xls_details(path: Path, data: bytes) -> dict[str, Details]:
    """By sheet. There are none for a file that xlrd cannot open: Calamine may still read it, or will say why not."""
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except Exception:  # xlrd raises errors of many types for a file that it does not understand
        return {}
    fonts = {at for at, font in enumerate(book.font_list) if font.struck_out}
    struck = {at for at, style in enumerate(book.xf_list) if style.font_index in fonts}
    return {sheet.name: _details(path, sheet, struck) for sheet in book.sheets()}


def _details(path: Path, sheet: Any, struck: set[int]) -> Details:
    details = Details(hidden={row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden})
    cells = []
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind in _NOT_FILLED:
                continue
            cells.append(Spot(row + 1, column + 1))
            if kind == xlrd.XL_CELL_ERROR:
                details.failed[row, column] = xlrd.error_text_from_code.get(sheet.cell_value(row, column), "#ERROR")
            if struck and sheet.cell_xf_index(row, column) in struck:
                details.struck.add(row + 1)
    if strays := find_strays(path, sheet.name, cells):
        details.strays, details.size = strays, extent(set(cells).difference(strays))
    return details
