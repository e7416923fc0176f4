"""The details of an .xlsx file's sheets."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from graphshop.tables.cells import UNCALCULATED
from graphshop.tables.details import Details, Place
from graphshop.tables.strays import HARMLESS_CELLS, MAX_CELLS, Spot, find_strays, without

_PREFIX = re.compile(rb"<(\w+:)worksheet")
_CELL = re.compile(rb'<c (?:[^>]* )?r="([A-Z]+)(\d+)"[^>/]*>.*?</c>', re.DOTALL)
_COLUMN_PAST_Z = re.compile(rb' r="([A-Z]{2,3})\d')
_ROW = re.compile(rb' r="[A-Z]*(\d+)"')
_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]* t="e"[^>/]*>.*?<v>([^<]*)</v>')
_FORMULA_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>/]*)><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>')
_HIDDEN_ROW = re.compile(rb'<row r="(\d+)"[^>]* hidden="(?:1|true)"')


def xlsx_details(path: Path, archive: zipfile.ZipFile) -> tuple[dict[str, Details], dict[str, bytes]]:
    """By sheet; and the members of the archive that had strays, without them."""
    stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    struck = _struck_styles(archive)
    details, cleaned = {}, {}
    for name, member in _sheets(archive):
        xml = archive.read(member)
        if prefix := _PREFIX.search(xml, 0, 1000):  # Microsoft's Open XML SDK writes <x:c> for <c>
            xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
        if strays := _strays(path, name, xml):
            xml = cleaned[member] = without(xml, strays, b"")
        details[name] = Details(
            strays, _failed_cells(xml, stale), hidden=_hidden_rows(xml), struck=_rows_in_styles(xml, struck)
        )
    return details, cleaned


def _sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the member that holds it."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"].removeprefix("/xl/") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), "")
        yield sheet.attrib["name"], f"xl/{targets[link]}"


def _strays(path: Path, sheet: str, xml: bytes) -> list[Spot]:
    """Listing every cell is slow, so it is skipped for a small or well-filled sheet.

    The size that a sheet declares is no guide, as some programs always write A1.
    """
    last_row = _ROW.search(xml, max(0, xml.rfind(b"<row ")))
    columns = max(map(_column_number, set(_COLUMN_PAST_Z.findall(xml))), default=26)
    if last_row and int(last_row[1]) * columns <= max(HARMLESS_CELLS, min(MAX_CELLS, len(xml) // 4)):
        return []
    cells = [Spot(int(cell[2]), _column_number(cell[1]), *cell.span()) for cell in _CELL.finditer(xml)]
    return find_strays(path, sheet, cells)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _failed_cells(xml: bytes, stale: bool) -> dict[Place, str]:
    """Programs that write formulas store no result, or store 0 for all and mark the workbook as `stale`."""
    failed = (
        [(letters, row, error.decode()) for letters, row, error in _ERROR_CELL.findall(xml)] if b' t="e"' in xml else []
    )
    formulas = _FORMULA_CELL.findall(xml) if b"</f>" in xml else []
    all_zero = stale and all(value in (b"0", b"") for *_, value in formulas)
    for letters, row, attributes, value in formulas:
        if (all_zero or not value) and b' t="str"' not in attributes:
            failed.append((letters, row, UNCALCULATED))
    return {(int(row) - 1, _column_number(letters) - 1): error for letters, row, error in failed}


def _hidden_rows(xml: bytes) -> set[int]:
    return set(map(int, _HIDDEN_ROW.findall(xml))) if b' hidden="1"' in xml or b' hidden="true"' in xml else set()


def _struck_styles(archive: zipfile.ZipFile) -> list[int]:
    """The cell styles whose font is struck through."""
    xml = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if b"strike" not in xml:
        return []
    styles = ElementTree.fromstring(xml)
    strikes = (font.find("{*}strike") for font in styles.iterfind("{*}fonts/{*}font"))
    fonts = {str(at) for at, mark in enumerate(strikes) if mark is not None and mark.get("val") not in ("0", "false")}
    return [at for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("fontId") in fonts]


def _rows_in_styles(xml: bytes, styles: list[int]) -> set[int]:
    """The rows with a filled cell in one of these styles."""
    pattern = rb'<c r="[A-Z]+(\d+)" s="(?:%s)"[^>/]*>(?!</c>)' % b"|".join(b"%d" % style for style in styles)
    return set(map(int, re.findall(pattern, xml))) if styles else set()
