"""Which column plays which role in a table of a given kind: by the user's word, else by its heading and its cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from graphshop.formats.plant.kinds import IGNORE, TIMED, UNSETTLED, role_names
from graphshop.formats.plant.known_exports import known_export
from graphshop.formats.plant.mapping import Meaning, value_key
from graphshop.formats.plant.reading import Reading, identity
from graphshop.formats.plant.sheets import Sheet
from graphshop.formats.plant.units import unit_column
from graphshop.formats.plant.vocabulary import (
    is_harmless,
    is_named,
    means,
    parse_heading,
    possible_roles,
    unit_of_cell,
)
from graphshop.tables import Cell, Table, cell_text
from graphshop.tables.cells import PLACEHOLDERS
from graphshop.tables.dates import is_date
from graphshop.tables.numbers import is_number

# These are used, and also travel to the output.
ALSO_TRAVEL = ("priority", "quantity", "actual_start", "item", "description")

_SAMPLE = 200


def sheet_as(kind: str, table: Table, reading: Reading) -> Sheet:
    sheet = Sheet(kind, table, own=reading.saved.of(table), export=known_export(table))
    claims, units = [], {}
    for column, heading in enumerate(table.header):
        told, rank = _told(sheet, heading, reading)
        units[column] = (told and told.unit) or parse_heading(heading).unit
        if told:
            sheet.told.add(column)
            claims += [(-1, rank, column, told.role)] if told.role != IGNORE else []
        else:
            fitting = [pair for pair in possible_roles(kind, heading) if _fits(pair[0], table, column, reading)]
            claims += [(choice, rank, column, role) for choice, (role, rank) in enumerate(fitting)]
    for _, _, column, role in sorted(claims):
        if role not in sheet.columns and column not in sheet.columns.values():
            sheet.columns[role] = column
    _prefer_the_step_that_varies(sheet, [column for _, _, column, role in sorted(claims) if role == "step"])
    _prefer_the_part_number(sheet, [column for _, _, column, role in sorted(claims) if role == "item"])
    for day, time in (("date", "start"), ("end_date", "end")):
        if day in sheet.columns and time not in sheet.columns:
            sheet.columns[time] = sheet.columns.pop(day)
    sheet.units = {role: unit for role, column in sheet.columns.items() if (unit := units[column]) and role in TIMED}
    travelling = {"routings": ("description",), "operations": ALSO_TRAVEL, "orders": ALSO_TRAVEL}
    used = {at for role, at in sheet.columns.items() if role not in travelling.get(kind, ("actual_start",))}
    sheet.unit_columns = [column for _, _, column, role in claims if role == "unit"]
    used |= set(sheet.unit_columns)
    _take_base_quantity_from_units(sheet)
    sheet.extras = [column for column in range(len(table.header)) if column not in used]
    if kind == "setups" and "to_family" not in sheet.columns:
        return _setup_matrix(sheet) or sheet
    return sheet


def sample(cells: Sequence[Cell]) -> list[Cell]:
    """Some of a column's different values, without blanks."""
    return [cell for cell in list(dict.fromkeys(cells))[:_SAMPLE] if cell_text(cell).lower() not in PLACEHOLDERS]


def mostly(cells: Sequence[Cell], test: Callable[[Cell], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def is_yes_or_no(cell: Cell) -> bool:
    return means(cell_text(cell), "yes") or means(cell_text(cell), "no")


def _told(sheet: Sheet, heading: str, reading: Reading) -> tuple[Meaning | None, int]:
    """A flag goes before the mapping, and the mapping before what is known of the ERP."""
    flagged = reading.mapped.get(value_key(heading)) or reading.mapped.get(parse_heading(heading).stem)
    parts = sheet.own, reading.saved.everywhere, sheet.export and sheet.export[1]
    allowed = (*role_names(sheet.kind), IGNORE)
    for rank, meaning in enumerate((flagged, *(part and part.meaning(heading) for part in parts))):
        if meaning and meaning.role != UNSETTLED and meaning.role in allowed:
            return meaning, rank
    return None, 0


def _fits(role: str, table: Table, column: int, reading: Reading) -> bool:
    """Some headings have two meanings, which the cells tell apart: Operators may be a number of people, or names."""
    if role not in _TESTS:
        return True
    cells = [reading.in_english(cell) if isinstance(cell, str) else cell for cell in sample(table.columns[column])]
    if role == "unit" or (role == "copies" and cells):
        return any(map(_TESTS[role], cells))
    if role == "complete" and any(is_number(cell) and not is_yes_or_no(cell) for cell in cells):
        return False  # Completed counts pieces, even if most orders have 0 or 1
    return not cells or mostly(cells, _TESTS[role])


def _is_amount(cell: Cell) -> bool:
    return not isinstance(cell, bool) and bool(re.match(r"[\d.,#-]", cell_text(cell))) and not is_date(cell)


_TESTS: dict[str, Callable[[Cell], bool]] = {
    "unit": lambda cell: unit_of_cell(cell_text(cell)) is not None,
    **dict.fromkeys(("release", "step_release"), lambda cell: is_number(cell) or not means(cell_text(cell), "yes")),
    "days": lambda cell: not is_date(cell),
    "date": lambda cell: cell_text(cell)[:1].isdigit() or is_date(cell),
    "status": lambda cell: not cell_text(cell).endswith("%"),
    "attention": lambda cell: is_number(cell_text(cell).rstrip("% ")) or is_yes_or_no(cell),
    **dict.fromkeys(("crew", "size", "outside_days", "quantity_done", "share_done", "copies"), _is_amount),
    **dict.fromkeys(("outside", "hold", "unattended", "complete"), is_yes_or_no),
}


def _take_base_quantity_from_units(sheet: Sheet) -> None:
    """A run time in `min/pc` or `h/100` is for that many pieces, so its unit column is also the base quantity."""
    role = next((role for role in ("time_per_piece", "duration") if role in sheet.columns), None)
    if role and "base_quantity" in role_names(sheet.kind) and (column := unit_column(sheet, role)) is not None:
        units = (unit_of_cell(cell_text(cell)) for cell in sample(sheet.table.columns[column]))
        if any(unit and unit.per_piece for unit in units):
            # It goes first, since a column with two roles is shown, and saved in a mapping, by its last.
            sheet.columns = {"base_quantity": column} | sheet.columns


def _prefer_the_step_that_varies(sheet: Sheet, candidates: Sequence[int]) -> None:
    """SAP's Sequence numbers whole routes, from 0, and stands beside the number of the operation."""
    if len(candidates) < 2 or sheet.columns.get("step") != candidates[0] or candidates[0] in sheet.told:
        return
    table, owner = sheet.table, sheet.columns.get("job", sheet.columns.get("item"))
    if owner is None or candidates[1] in sheet.columns.values():
        return
    first, second = (len(set(zip(table.columns[owner], table.columns[at], strict=True))) for at in candidates[:2])
    routes = len(set(table.columns[owner]))
    has_zero = "0" in map(identity, map(cell_text, sample(table.columns[candidates[0]])))
    if second > first and (first == routes or (has_zero and is_named(table.header[candidates[0]], "step"))):
        sheet.columns["step"] = candidates[1]


def _prefer_the_part_number(sheet: Sheet, candidates: Sequence[int]) -> None:
    """Material and Part Name may be the item. Beside a part's number, they only describe it."""
    chosen, header = sheet.columns.get("item"), sheet.table.header
    numbers = [at for at in candidates if {"material", "name"}.isdisjoint(parse_heading(header[at]).words)]
    if chosen is not None and chosen not in (*sheet.told, *numbers):
        sheet.columns["item"] = next((at for at in numbers if at not in sheet.columns.values()), chosen)


def _setup_matrix(sheet: Sheet) -> Sheet | None:
    """A matrix has the families that it changes from in one column, and those that it changes to as headings."""
    table, headings = sheet.table, {identity(heading) for heading in sheet.table.header}
    corner = sheet.columns.get("from_family")
    if corner is None or any(map(is_date, sample(table.columns[corner]))):
        labels = (
            at
            for at in range(min(_SAMPLE, len(table.header)))
            if headings & {identity(cell_text(cell)) for cell in sample(table.columns[at])}
        )
        corner = next(labels, None)
    if corner is None:
        return None
    keys = {role: at for role, at in sheet.columns.items() if role in ("machine", "work_centre", "unit")}
    families = set(map(identity, table.texts(corner)))
    keys = {role: at for role, at in keys.items() if identity(table.header[at]) not in families}
    keys["from_family"] = corner
    others = [at for at in range(len(table.header)) if at not in keys.values()]
    targets = [at for at in others if identity(table.header[at]) in families or not is_harmless(table.header[at])]
    remarks = tuple(f'{table.source}: "{table.header[at]}" was ignored.' for at in others if at not in targets)
    cells = [(row, at) for row in range(len(table)) for at in targets]
    columns = [[table.columns[key][row] for row, _ in cells] for key in keys.values()]
    columns += [[cell_text(table.header[at]) for _, at in cells], [table.columns[at][row] for row, at in cells]]
    unit = sheet.units.get("from_family") or parse_heading(table.header[corner]).unit
    long = replace(
        table,
        header=(*(table.header[at] for at in keys.values()), "to", "setup"),
        columns=columns,
        row_numbers=[table.row_numbers[row] for row, _ in cells],
        notes=table.notes + remarks,
    )
    positions = {role: at for at, role in enumerate((*keys, "to_family", "changeover"))}
    units = {"changeover": unit} if unit else {}
    return replace(
        sheet,
        table=long,
        columns=positions,
        extras=[],
        units=units,
        told=set(),
        unit_columns=[positions["unit"]] if "unit" in positions else [],
        named_columns=targets,
        matrix=table,
    )
