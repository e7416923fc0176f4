"""The instant from which a shop is planned."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal

from graphshop.formats.plant.sheets import Sheet
from graphshop.runtime.errors import InputError
from graphshop.tables import Cell, cell_text, name_key
from graphshop.tables.cells import CellError
from graphshop.tables.dates import parse_date
from graphshop.tables.numbers import is_number, parse_number

Now = datetime | date | Decimal | float | str

_AS_OF = re.compile(r"\b(?:as of|as at|stand|stichtag):? +(.+?)\)?$", re.IGNORECASE)


def parse_now(now: Now | Cell, dates: str | None = None, *, place: str = "--now") -> datetime | Decimal:
    cell = str(now) if isinstance(now, Decimal) else now
    if isinstance(cell, str) and cell.strip().lower() in ("now", "today"):
        return datetime.now().replace(second=0, microsecond=0) if cell.strip().lower() == "now" else _at(date.today())
    try:
        return parse_number(cell, ".") if is_number(cell) else _at(parse_date(cell, dates))
    except CellError as error:
        raise InputError(f"{place}: {error}.") from None


def settings(sheets: Sequence[Sheet]) -> dict[str, Cell]:
    pairs = (
        pair
        for sheet in sheets
        if sheet.kind == "settings"
        for pair in zip(*(sheet.table.columns[sheet.columns[role]] for role in ("setting", "value")), strict=True)
    )
    return {name_key(cell_text(name)): value for name, value in pairs if cell_text(value)}


def now_in_title(sheets: Sequence[Sheet], dates: str | None) -> tuple[datetime, str] | None:
    """When the export was taken, and the table whose title says so."""
    for sheet in sheets:
        for match in filter(None, map(_AS_OF.search, sheet.table.title)):
            with suppress(CellError):
                return _at(parse_date(match[1], dates)), sheet.table.source
    return None


def _at(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime.combine(day, time())
