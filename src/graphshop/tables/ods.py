"""The details of an .ods file's sheets."""

import html
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from graphshop.tables.details import Details
from graphshop.tables.strays import Spot, find_strays, without

_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)( [^>]*?)?(/?)>")
_REPEATED = re.compile(rb'table:number-(?:rows|columns)-repeated="(\d{1,12})"')
_SPANNED = re.compile(rb'table:number-(rows|columns)-spanned="(\d{1,12})"')
_NAME = re.compile(rb'table:name="([^"]*)"')
_STYLE_NAME = re.compile(rb'table:style-name="([^"]*)"')
_STYLE = re.compile(rb'<style:style [^>]*?style:name="([^"]*)"[^>/]*>(.*?)</style:style>', re.DOTALL)
_STRUCK = re.compile(rb'text-line-through-style="(?!none)')
_HIDDEN = re.compile(rb'table:visibility="(?:collapse|filter)"')
_TEXT = re.compile(rb"<text:p>([^<]*)")


def ods_details(path: Path, archive: zipfile.ZipFile) -> tuple[dict[str, Details], dict[str, bytes]]:
    """By sheet; and the member of the archive that had strays, without them."""
    xml = archive.read("content.xml")
    struck = {name for name, style in _STYLE.findall(xml) if _STRUCK.search(style)}
    details = {}
    for name, cells in _sheets(xml):
        strays = find_strays(path, name, [cell for cell, _, _ in cells])
        kept = [each for each in cells if each[0] not in strays]
        details[name] = _details(xml, kept, struck)
        details[name].strays = strays
    strays = [cell for sheet in details.values() for cell in sheet.strays]
    return details, {"content.xml": without(xml, strays, b"<table:table-cell/>")} if strays else {}


def _sheets(xml: bytes) -> Iterator[tuple[str, list[tuple[Spot, bytes, bytes]]]]:
    """The filled cells, each with its attributes and its row's. One that is repeated is given by its last place."""
    name, cells, row, column, of_row = "", list[tuple[Spot, bytes, bytes]](), 0, 0, b""
    for tag in _TAG.finditer(xml):
        attributes = tag[2] or b""
        if tag[1] == b"table":
            yield name, cells
            named = _NAME.search(attributes)
            name, cells, row = html.unescape(named[1].decode(errors="replace")) if named else "", [], 0
        elif tag[1] == b"table-row":
            row, column, of_row = row + _count(attributes), 0, attributes
        else:
            column += _count(attributes)
            if b"value-type" in attributes or b"table:formula" in attributes:
                end = tag.end() if tag[3] else xml.find(closing := b"</table:%s>" % tag[1], tag.end()) + len(closing)
                cells.append((Spot(row, column, tag.start(), end), attributes, of_row))
    yield name, cells


def _details(xml: bytes, cells: list[tuple[Spot, bytes, bytes]], struck: set[bytes]) -> Details:
    details = Details()
    for cell, attributes, of_row in cells:
        if b"visibility" in of_row and _HIDDEN.search(of_row):
            details.hidden.update(_covered(cell.row, of_row))
        if struck and (style := _STYLE_NAME.search(attributes)) and style[1] in struck:
            details.struck.update(_covered(cell.row, of_row))
        if b'value-type="error"' in attributes:
            text = _TEXT.search(xml, cell.start, cell.end)
            error = text[1].decode(errors="replace") if text and text[1].startswith(b"#") else "#ERROR"
            for row in _covered(cell.row, of_row):
                details.failed |= {(row - 1, column - 1): error for column in _covered(cell.column, attributes)}
        if b"spanned" in attributes:
            spans = {side: int(count) for side, count in _SPANNED.findall(attributes)}
            top, left = cell.row - 1, cell.column - 1
            details.merged.append(((top, left), (top + spans.get(b"rows", 1) - 1, left + spans.get(b"columns", 1) - 1)))
    return details


def _count(attributes: bytes) -> int:
    return int(repeated[1]) if (repeated := _REPEATED.search(attributes)) else 1


def _covered(last: int, attributes: bytes) -> range:
    """The rows or columns over which something is repeated."""
    return range(last - _count(attributes) + 1, last + 1)
