"""Turn cells into values, and settle the shop's clock: dates or plain numbers, and how many decimals."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from graphshop.formats.plant.reading import Reading
from graphshop.formats.plant.sheets import Record, Sheet
from graphshop.formats.plant.spans import parse_span, parse_unit
from graphshop.formats.plant.units import column_unit, unit_column
from graphshop.formats.plant.vocabulary import SECONDS_PER, SPANS, parse_heading
from graphshop.formats.plant.words import parse_amount, parse_days, parse_rank, parse_status
from graphshop.shop.clock import MAX_DECIMALS, Clock, count_decimals
from graphshop.tables import Cell, cell_text
from graphshop.tables.cells import PLACEHOLDERS, CellError
from graphshop.tables.dates import date_orders, is_date, parse_date, parse_time_of_day
from graphshop.tables.numbers import is_number, parse_number

_INSTANTS = frozenset(
    {"release", "due", "held_until", "pin_start", "actual_start", "actual_end", "setup_began", "run_began"}
    | {"setup_start", "start", "end"}
)
_AMOUNTS = frozenset({"quantity", "base_quantity", "weight", "sort_order"})
_MAY_BE_ANY_TEXT = frozenset({"job", "step", "machine", "work_centre", "calendar", "setting", "value"})
_DASHES_AND_NULLS = PLACEHOLDERS - {"na", "none", "nan", "nat"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|REF!|BEZUG!|VALUE!|WERT!|DIV/0!|NAME\?|NUM!|UNCALCULATED|##+)")
_DATE_HEADING = re.compile("date|datum|termin")
_DATE_AS_NUMBER = re.compile(r"20\d\d(0[1-9]|1[0-2])[0-3]\d|[45]\d{4}([.,]\d+)?")


@dataclass(frozen=True)
class Times:
    """How a reading's times are meant."""

    dated: bool
    unit: str | None  # of durations that name none
    date_order: str | None
    now: datetime | None = None  # what plain numbers count from, in a shop with dates


def has_dates(sheets: Sequence[Sheet]) -> bool:
    for sheet, role, cells in _instant_columns(sheets):
        texts = [text for text in map(cell_text, set(cells)) if text]
        if role not in ("actual_start", "actual_end") and any(map(is_date, set(cells))):
            return True
        stamps = bool(texts) and all(map(_DATE_AS_NUMBER.fullmatch, texts))
        if stamps and (len(texts[0]) == 8 or _DATE_HEADING.search(sheet.heading(role).lower())):
            return True
    return any(sheet.kind == "shifts" and len(sheet.table) for sheet in sheets)


def date_order(sheets: Sequence[Sheet], reading: Reading) -> str | None:
    """The user's word; else the one order of day and month that the tables prove."""
    orders = date_orders(cell for _, _, cells in _instant_columns(sheets) for cell in cells)
    if reading.dates is None and len(orders) == 1:
        reading.note(f"Dates were read {'day' if 'dmy' in orders else 'month'} first, as some of them can only be.")
        return orders.pop()
    return reading.dates


def read_records(sheets: Sequence[Sheet], times: Times, reading: Reading, *, decimals: int = 0) -> Clock:
    """Fill each sheet's records, with times in ticks of the clock that is returned."""
    unread = {"unit"} if any("time_per_piece" in sheet.columns for sheet in sheets) else {"unit", "quantity"}
    for sheet in sheets:
        sheet.records = [Record(sheet, row) for row in range(len(sheet.table))]
        for role in sorted(sheet.columns.keys() - unread, key=sheet.columns.__getitem__):
            _read_column(sheet, role, times, reading)
    if times.dated:
        clock, per_tick = Clock(dated=True, input_unit=times.unit), Decimal(1)
    else:
        unit = SECONDS_PER[times.unit or "minutes"]
        decimals = max(decimals, _decimals_needed(sheets, unit))
        if decimals > MAX_DECIMALS:
            reading.note(f"Times were rounded to {MAX_DECIMALS} decimals.")
        clock = Clock(decimals=min(decimals, MAX_DECIMALS), input_unit=times.unit)
        per_tick = Decimal(unit) / clock.unit
    for record, role in _timed_values(sheets):
        value = record[role]
        ticks = clock.ticks(value) if isinstance(value, datetime) else value / per_tick
        record[role] = ticks if role == "time_per_piece" else round(ticks)
    return clock


def _is_instant(sheet: Sheet, role: str) -> bool:
    return role in _INSTANTS and sheet.kind != "shifts"


def _instant_columns(sheets: Sequence[Sheet]) -> Iterator[tuple[Sheet, str, Sequence[Cell]]]:
    for sheet in sheets:
        for role, column in sheet.columns.items():
            if _is_instant(sheet, role):
                yield sheet, role, sheet.table.columns[column]


def _timed_values(sheets: Sequence[Sheet]) -> Iterator[tuple[Record, str]]:
    for sheet in sheets:
        for role in sheet.columns:
            if role in SPANS or _is_instant(sheet, role):
                yield from ((record, role) for record in sheet.records if role in record)


def _decimals_needed(sheets: Sequence[Sheet], unit: int) -> int:
    values = {record[role] for record, role in _timed_values(sheets)}
    needed = max((count_decimals(value / unit) for value in values), default=0)
    if any("time_per_piece" in sheet.columns for sheet in sheets):
        records = [record for sheet in sheets for record in sheet.records]
        quantities = {record.get("quantity", Decimal(1)) for record in records}
        shares = {1 / record["base_quantity"] for record in records if record.get("base_quantity")}
        needed += max(map(count_decimals, quantities), default=0) + max(map(count_decimals, shares), default=0)
    return needed


def _read_column(sheet: Sheet, role: str, times: Times, reading: Reading) -> None:
    cells = sheet.table.columns[sheet.columns[role]]
    units: Sequence[Cell] = [""] * len(cells)
    column = unit_column(sheet, role) if role in SPANS else None
    if column is not None and (not parse_heading(sheet.heading(role)).unit or column == sheet.columns[role] + 1):
        units = sheet.table.columns[column]
    parse, blanks = _parser(sheet, role, times, reading), _blanks(role)
    known: dict[tuple[Cell, Cell], Any] = {}
    for record, key in zip(sheet.records, zip(cells, units, strict=True), strict=True):
        if key not in known:
            try:
                text = cell_text(key[0])
                if _SPREADSHEET_ERROR.fullmatch(text):
                    raise CellError(f"the cell shows {text}. Mend its formula, and save it from a spreadsheet program")
                known[key] = None if text.lower() in blanks else parse(*key)
            except CellError as error:
                known[key] = error
        if isinstance(value := known[key], CellError):
            record.broken = True
            reading.problem(f"{record.where(role)}: {value}.", kind=(sheet.table.source, role))
        elif value is not None:
            record[role] = value


def _blanks(role: str) -> frozenset[str]:
    if role in ("job", "step", "value"):
        return frozenset({""})
    is_name = role in _MAY_BE_ANY_TEXT or role in ("family", "mounted", "from_family", "to_family")
    return _DASHES_AND_NULLS if is_name else PLACEHOLDERS


def _parser(sheet: Sheet, role: str, times: Times, reading: Reading) -> Callable[[Cell, Cell], Any]:
    """A function of a cell and its row's unit."""
    if role in SPANS:
        return _span_parser(sheet, role, times, reading)
    parse: Callable[[Cell], Any] = cell_text
    if _is_instant(sheet, role):
        parse = _instant_parser(sheet, role, times, reading)
    elif role in _INSTANTS:
        parse = parse_time_of_day
    elif role in _AMOUNTS:
        parse = partial(parse_amount, decimal=sheet.table.decimal_mark(sheet.columns[role]))
    elif role == "priority":
        parse = parse_rank
    elif role == "days":
        parse = parse_days
    elif role == "status":
        parse = partial(parse_status, reading=reading, strict=sheet.kind == "operations")
    return lambda cell, _: parse(cell)


def _span_parser(sheet: Sheet, role: str, times: Times, reading: Reading) -> Callable[[Cell, Cell], Decimal]:
    usual, stated = column_unit(sheet, role, times.unit, reading), parse_heading(sheet.heading(role)).unit
    decimal = sheet.table.decimal_mark(sheet.columns[role])

    def parse(cell: Cell, row_unit: Cell) -> Decimal:
        unit = parse_unit(row_unit) if cell_text(row_unit) else usual
        if stated and unit != stated:
            raise CellError(f"the heading says {stated}, but the row says {unit}")
        if unit is None and not times.dated and not is_number(cell):
            parse_span(cell, unit, decimal)
            raise CellError(f'"{cell_text(cell)}" has a unit, but other times have none. Name theirs with --unit')
        return parse_span(cell, unit, decimal)

    return parse


def _instant_parser(sheet: Sheet, role: str, times: Times, reading: Reading) -> Callable[[Cell], Any]:
    cells = set(sheet.table.columns[sheet.columns[role]])
    unit, decimal = column_unit(sheet, role, times.unit, reading), sheet.table.decimal_mark(sheet.columns[role])
    counts_from_now = times.now is not None and sheet.kind != "plan" and not any(map(is_date, cells))
    # A workbook does not tell midnight from a date without a time; among cells with times it is taken for midnight.
    timed = any(isinstance(cell, datetime) and cell.time() != time() for cell in cells)
    place = f'{sheet.table.source}, column "{sheet.heading(role)}"'

    def parse(cell: Cell) -> Any:
        if not times.dated:
            if role in ("actual_start", "actual_end") and is_date(cell):
                return None
            if is_date(cell):
                raise CellError(f'"{cell_text(cell)}" is a date, but the shop\'s times are plain numbers')
            return parse_number(cell, decimal) * SECONDS_PER[unit or "minutes"]
        if counts_from_now and times.now and is_number(cell) and not _DATE_AS_NUMBER.fullmatch(cell_text(cell)):
            reading.note(f"{place}: plain numbers were read as {unit} from now.")
            seconds = parse_number(cell, decimal) * SECONDS_PER[unit or "minutes"]
            return seconds + Clock(dated=True).ticks(times.now)
        instant = parse_date(cell, times.date_order)
        if isinstance(cell, datetime) and not timed:
            instant = cell.date()
        if isinstance(instant, datetime):
            return instant
        midnight = datetime.combine(instant, time())
        ends_a_stop = sheet.kind == "downtime" and role == "end" and not (timed and isinstance(cell, date))
        if (role == "due" or ends_a_stop) and instant < date.max:
            reading.note(f"{place}: a date without a time means the end of that day.")
            return midnight + timedelta(days=1)
        return midnight

    return parse
