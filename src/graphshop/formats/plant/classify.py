"""Which table is which: by the user's word, else by its columns, with its name to choose among those that fit."""

import re
from collections.abc import Iterator, Sequence

from graphshop.formats.plant.columns import mostly, sample, sheet_as
from graphshop.formats.plant.kinds import IGNORE, NEEDS, PERIODS, UNSETTLED, Needs
from graphshop.formats.plant.known_exports import known_export
from graphshop.formats.plant.period_kinds import as_period, refuse_unclear
from graphshop.formats.plant.reading import Reading, identity, some
from graphshop.formats.plant.sheets import Sheet
from graphshop.formats.plant.two_tables import refuse_two_tables
from graphshop.formats.plant.vocabulary import is_named, kind_named, kinds_in
from graphshop.shop.plan import Task
from graphshop.tables import Cell, Table, cell_text, name_key
from graphshop.tables.dates import is_date

WORK_HEADER = ("job", "step", "machine", "phase", "start", "end")

# With the right name, a table needs no more than this.
_BARE = {"orders": "job", "people": "person name", "tools": "tool", "machines": "machine work_centre"}
# Names such as Routing and WIP are also given to tables of orders' operations.
_LOOSE_NAMES = ("operations", "routings", "progress", "orders", "materials", "bom", "machines", "tools", "people")


def classify(tables: Sequence[Table], reading: Reading, needs: Needs = NEEDS, *, news: bool = False) -> list[Sheet]:
    """The tables that a shop can use. `reading.sheets` gets them all.

    In `news`, a nameless list of machines from and to is taken for breakdowns, and one of people and whole days for
    absences, each with a warning.
    """
    first = len(reading.sheets)
    for table in tables:
        told = told_kind(table, reading)
        if told == IGNORE or is_plan(table) or (table.hidden and not told):
            sheet = Sheet(UNSETTLED if table.hidden and not told else IGNORE, table, own=reading.saved.of(table))
        elif told in needs:
            sheet = sheet_as(str(told), table, reading)
            if sheet.missing(needs) and not (_is_bare(sheet) or _joins_operations(sheet)):
                sheet = _refused(sheet, reading, needs)
        else:
            sheet = _best_fit(table, reading, needs, news) or _unknown(table, reading, needs, len(tables) == 1)
        reading.sheets.append(sheet)
        if sheet.kind in needs or sheet.refused:
            refuse_two_tables(table)
    if not news:
        reading.sheets[first:] = _with_progress_apart(reading.sheets[first:], reading)
        shifts = [sheet for sheet in reading.sheets[first:] if sheet.kind == "shifts"]
        nameless = [sheet for sheet in shifts if not (kind_named(sheet.table.name) or told_kind(sheet.table, reading))]
        for sheet in nameless if len(shifts) > 1 else ():
            refuse_unclear(sheet, reading, "could be more shifts, or breaks. Leave breaks out of the shifts instead")
    return [sheet for sheet in reading.sheets[first:] if sheet.kind in needs]


def _with_progress_apart(sheets: list[Sheet], reading: Reading) -> list[Sheet]:
    """A table of work in progress may have a machine and a time too. Beside the routings, it must not replace them."""
    of_steps = [sheet for sheet in sheets if sheet.kind in ("operations", "routings") and sheet.has_time]
    if all(kind_named(sheet.table.name) == "progress" for sheet in of_steps):
        return sheets

    def apart(sheet: Sheet) -> Sheet:
        is_open = sheet.kind == "operations" and not told_kind(sheet.table, reading)
        if not is_open or kind_named(sheet.table.name) != "progress":
            return sheet
        progress = sheet_as("progress", sheet.table, reading)
        return sheet if progress.missing(NEEDS) else progress

    return list(map(apart, sheets))


def told_kind(table: Table, reading: Reading) -> str | None:
    flagged, own, export = reading.told(table.name), reading.saved.of(table), known_export(table)
    renamed = own and name_key(own.name) != name_key(table.name)
    if own and renamed and own.kind in PERIODS and kind_named(table.name) in PERIODS:
        own = None  # overtime can have the very headings of the mapping's downtime
    return flagged if flagged in (*NEEDS, IGNORE) else (own and own.kind) or (export and export[1].kind) or None


def is_plan(table: Table) -> bool:
    return table.header[: len(Task._fields)] in (Task._fields, WORK_HEADER)


def _suggested_kind(table: Table) -> str | None:
    """The kind that a table's name suggests. Service Orders and Machines 3 PM are no downtime: their columns say so."""
    named = kind_named(table.name)
    others = [kind for kind in kinds_in(table.name) if kind not in PERIODS]
    if named == "absences" and _has_heading(table, "skills"):  # Training may list days away, or what is learnt
        others.insert(0, "people")
    if named not in PERIODS or not others:
        return named
    if _has_heading(table, "job") and _has_heading(table, "due") and not _has_heading(table, "machine"):
        return "orders"
    has_times = _has_heading(table, "start", "date", "days", "duration") or any(
        mostly(sample(cells), is_date) for cells in table.columns
    )
    return named if has_times else others[0]


def _has_heading(table: Table, *groups: str) -> bool:
    return any(is_named(heading, group) for heading in table.header for group in groups)


def _best_fit(table: Table, reading: Reading, needs: Needs, news: bool) -> Sheet | None:
    named = _suggested_kind(table)
    for kind in dict.fromkeys(kind for kind in _kinds_to_try(named) if kind in needs):
        sheet = sheet_as(kind, table, reading)
        if kind in PERIODS:
            if period := as_period(sheet, named, reading, needs, news):
                return period
        elif (kind == named and _is_bare(sheet)) or (not sheet.missing(needs) and _is_plausible(sheet, named, reading)):
            return sheet
    joined = sheet_as("operations", table, reading)
    return joined if _joins_operations(joined) else None


def _kinds_to_try(named: str | None) -> Iterator[str]:
    if named in _LOOSE_NAMES:
        yield from ("operations", "routings")
    if named:
        yield named
    yield from ("operations", "routings") if named in PERIODS else NEEDS
    if named in PERIODS:
        yield from ("people", "machines", "holidays") if named == "shifts" else ()


def _is_plausible(sheet: Sheet, named: str | None, reading: Reading) -> bool:
    """Whether a table that has a kind's columns has nothing that speaks against that kind."""
    table = sheet.table
    if sheet.kind == "setups" and named != "setups" and mostly(sample(sheet.cells("from_family")), _is_instant):
        return False
    if sheet.kind == "operations" and not (sheet.has_time or sheet.has_place):  # only news can be so bare
        return named not in ("materials", "bom") and not _has_heading(table, "arrival")
    if sheet.kind == "setups" and sheet.matrix is not None and named != "setups":
        if _has_heading(sheet.matrix, "start") and _has_heading(sheet.matrix, "end"):
            return False  # a calendar DAYS beside a column Days is no family
        families = map(identity, table.texts(sheet.columns["from_family"]))
        return not set(map(identity, sheet.matrix.header)).isdisjoint(families)
    if sheet.kind == "progress":
        as_steps = sheet_as("operations", table, reading)
        return not as_steps.has_time and (
            named == "progress" or not as_steps.columns.keys().isdisjoint(NEEDS["progress"][2].split())
        )
    if sheet.kind == "orders":
        return not _has_heading(table, "step") and named not in ("materials", "operations", "routings")
    if sheet.kind == "materials":
        return is_named(sheet.heading("step_release"), "arrival") or named == "materials"
    if sheet.kind == "bom":
        return named == "bom" or not (_has_heading(table, "job") or is_named(sheet.heading("component"), "item"))
    if sheet.kind in ("machines", "people", "tools"):
        key = next(role for role in ("machine", "work_centre", "person", "name", "tool") if role in sheet.columns)
        says_what = not is_named(sheet.heading(key), "name") or sheet.columns.keys() & {"skills", "work_centre"}
        says_enough = len(sheet.columns) > 1 or len(table.header) == 1
        return bool(says_what) and says_enough and not _has_heading(table, "job", "item", "step", "start", "date")
    return True


def _is_instant(cell: Cell) -> bool:
    return is_date(cell) or bool(re.match(r"\d?\d:\d\d", cell_text(cell)))


def _is_bare(sheet: Sheet) -> bool:
    if sheet.kind == "orders" and _has_heading(sheet.table, "step"):
        return "job" in sheet.columns and len(set(sheet.cells("job"))) == len(sheet.table)
    return not sheet.columns.keys().isdisjoint(_BARE.get(sheet.kind, "").split())


def _joins_operations(sheet: Sheet) -> bool:
    """A table that names steps can add its columns to another's."""
    used = sheet.columns.keys() - {"item"}
    if sheet.kind == "routings":  # only where the user or a known export says so
        return "step" in used and (sheet.has_place or sheet.has_time)
    return sheet.kind == "operations" and used > {"job", "step"}


def _unknown(table: Table, reading: Reading, needs: Needs, alone: bool) -> Sheet:
    """A table whose name promises a kind is refused. Any other is left to `account_for`."""
    named = _suggested_kind(table) or ("operations" if alone else None)
    if named == "routings" and _has_heading(table, "job"):
        named = "operations"
    is_needed = named in needs and len(table) and named not in ("materials", "bom", "tools")
    if is_needed and (sheet := sheet_as(str(named), table, reading)).missing(needs):
        return _refused(sheet, reading, needs)
    return Sheet(UNSETTLED, table, own=reading.saved.of(table))


def _refused(sheet: Sheet, reading: Reading, needs: Needs) -> Sheet:
    report_missing(sheet, sheet.missing(needs), reading)
    return Sheet(UNSETTLED, sheet.table, sheet.columns, units=sheet.units, own=sheet.own, refused=True)


def report_missing(sheet: Sheet, missing: Sequence[Sequence[str]], reading: Reading) -> None:
    table = sheet.table
    wanted = " and no column for ".join(" or ".join(group[:3]) for group in missing)
    reading.problem(
        f"{table.source}: as a table of {sheet.kind}, it has no column for {wanted}. "
        f"Its columns are: {some((heading[:40] for heading in table.header), 15)}. "
        f'Name the column with --map "HEADING={missing[0][0]}", '
        f'or leave the table out with --map "{table.name}=ignore".'
    )
