"""Which table is which, and which column plays which role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from graphshop.formats.plant.reading import Reading, identity, some
from graphshop.formats.plant.vocabulary import (
    IGNORE,
    NEEDS,
    kind_named,
    meanings,
    parse_heading,
    role_names,
    roles,
)
from graphshop.shop.plan import Task
from graphshop.tables import Table, cell_text, name_key

Needs = Mapping[str, Sequence[str]]

# These are used, and also travel to the output.
_ALSO_TRAVEL = ("priority", "quantity", "actual_start")


@dataclass
class Sheet:
    """A table of a known kind."""

    kind: str
    table: Table
    columns: dict[str, int]  # by role
    extras: list[int]  # the columns that travel to the output
    from_matrix: bool = False  # a setup matrix, turned into a row for each cell
    records: list["Record"] = field(default_factory=list)

    @cached_property
    def holds_orders(self) -> bool:
        return bool(self.columns.keys() & {"release", "due", "priority", "weight", "quantity"})

    def heading(self, role: str) -> str:
        return self.table.header[self.columns[role]]


class Record(dict[str, Any]):
    """A row's values by role. Blank cells are absent; `broken` says that a cell could not be read."""

    __slots__ = ("broken", "row", "sheet")

    def __init__(self, sheet: Sheet, row: int) -> None:
        self.sheet, self.row, self.broken = sheet, row, False

    def where(self, role: str | None = None) -> str:
        if self.sheet.from_matrix and role in ("changeover", "to_family"):
            return f'{self.sheet.table.where(self.row)}, column "{self["to_family"]}"'
        return self.sheet.table.where(self.row, self.sheet.columns.get(role or ""))

    def extra(self, *, of_order: bool | None = None) -> dict[str, str]:
        """The cells that travel, by heading: all of them, or those that do or do not describe the whole order."""
        table, order_columns = self.sheet.table, [self.sheet.columns.get(role) for role in ("priority", "quantity")]
        wanted = (at for at in self.sheet.extras if of_order in (None, at in order_columns))
        return {table.header[at]: text for at in wanted if (text := cell_text(table.columns[at][self.row]))}


def classify(tables: Sequence[Table], reading: Reading, needs: Needs = NEEDS) -> list[Sheet]:
    """The tables that a shop can use. Of the others, each is noted as ignored or reported as a problem."""
    sheets, unknown = [], []
    for table in tables:
        told = reading.mapped.get(name_key(table.name))
        named = told if told in needs else kind_named(table.name)
        if told == IGNORE or is_plan(table):
            reading.note(f"{table.source} was ignored{'' if told else ': it is a plan'}.")
        elif name_key(table.name) in meanings("unsupported") and len(table) and not told:
            reading.problem(
                f"{table.source}: operators and assemblies cannot be planned yet. "
                f'To plan without this table, add --map "{table.name}=ignore".'
            )
        elif sheet := _best_fit(table, named, told in needs, reading, needs):
            sheets.append(sheet)
        else:
            unknown.append((table, named))
    for table, named in unknown:
        if named is None and not sheets and len(unknown) == 1:
            named = "operations"
        if named is None or not len(table):
            reading.note(f"{table.source} was ignored: its columns are not those of a known table.")
        else:
            _report_missing(sheet_as(named, table, reading), reading, needs)
    for sheet in sheets:
        _report_columns(sheet, reading)
    return sheets


def _best_fit(table: Table, named: str | None, told: bool, reading: Reading, needs: Needs) -> Sheet | None:
    """The name decides where the columns allow. A table named for one kind is no other, except operations."""
    kinds = list(needs) if named is None else [named] if told else [named, "operations", "downtime"]
    if named == "orders" and not told:
        kinds = ["operations", "orders"]
    for kind in kinds:
        sheet = sheet_as(kind, table, reading)
        if kind == "setups" and "to_family" not in sheet.columns:
            sheet = _matrix_in_long_form(sheet, named == kind) or sheet
        if not _missing(sheet, needs) or (kind == named and _is_bare_list(sheet)):
            if kind == "downtime" and kind != named and table.find("job", "order", "orderno") is not None:
                continue
            return sheet
    return None


def _is_bare_list(sheet: Sheet) -> bool:
    """Holidays need only their dates, and orders only their names."""
    return {"downtime": "start", "orders": "job"}.get(sheet.kind) in sheet.columns


def is_plan(table: Table) -> bool:
    return table.header[: len(Task._fields)] == Task._fields


def sheet_as(kind: str, table: Table, reading: Reading) -> Sheet:
    claims: dict[str, list[tuple[int, int]]] = {}
    for column, text in enumerate(table.header):
        role, rank = _role(kind, text, reading)
        if role == "unit" and not any(name_key(unit) in meanings("units") for unit in set(table.texts(column))):
            continue  # the unit of a quantity
        if role:
            claims.setdefault(role, []).append((rank, column))
    columns = {role: min(ranked)[1] for role, ranked in claims.items()}
    used = {column for role, column in columns.items() if role not in _ALSO_TRAVEL}
    used |= {column for _, column in claims.get("unit", ())}
    return Sheet(kind, table, columns, [column for column in range(len(table.header)) if column not in used])


def _role(kind: str, text: str, reading: Reading) -> tuple[str | None, int]:
    heading = parse_heading(text)
    told = reading.mapped.get(heading.whole) or reading.mapped.get(heading.stem)
    if told == IGNORE:
        return None, 0
    if told in role_names(kind):
        return told, -1
    role, rank = roles(kind).get(heading.whole) or roles(kind).get(heading.stem) or (None, 0)
    if role == "weight" and heading.remark:  # Weight (kg)
        return None, 0
    return ("time_per_piece" if role == "duration" and heading.per_piece else role), rank


def _matrix_in_long_form(sheet: Sheet, named: bool) -> Sheet | None:
    """A matrix has the families that it changes from in one column, and those that it changes to as headings."""
    table, headings = sheet.table, {identity(heading) for heading in sheet.table.header}
    corner = sheet.columns.get("from_family")
    if corner is None or not named:
        labels = (at for at in range(min(3, len(table.header))) if headings & set(map(identity, table.texts(at))))
        corner = next(labels, None)
    if corner is None:
        return None
    keys = {role: at for role, at in sheet.columns.items() if role in ("machine", "work_centre", "unit")}
    keys = {role: at for role, at in keys.items() if at < corner or role == "unit"} | {"from_family": corner}
    targets = [at for at in range(corner + 1, len(table.header)) if at not in keys.values()]
    cells = [(row, at) for row in range(len(table)) for at in targets]
    columns = [[table.columns[key][row] for row, _ in cells] for key in keys.values()]
    columns += [[cell_text(table.header[at]) for _, at in cells], [table.columns[at][row] for row, at in cells]]
    unit = parse_heading(table.header[corner]).unit
    long = replace(
        table,
        header=(*(table.header[at] for at in keys.values()), "to", f"setup ({unit})" if unit else "setup"),
        columns=columns,
        row_numbers=[table.row_numbers[row] for row, _ in cells],
    )
    positions = {role: at for at, role in enumerate((*keys, "to_family", "changeover"))}
    return Sheet("setups", long, positions, [], from_matrix=True)


def _missing(sheet: Sheet, needs: Needs) -> list[list[str]]:
    return [group for group in map(str.split, needs[sheet.kind]) if not sheet.columns.keys() & group]


def _report_missing(sheet: Sheet, reading: Reading, needs: Needs) -> None:
    table, missing = sheet.table, _missing(sheet, needs)
    wanted = " and no column for ".join(" or ".join(group) for group in missing)
    reading.problem(
        f"{table.source}: as a table of {sheet.kind}, it has no column for {wanted}. "
        f"Its columns are: {some((heading[:40] for heading in table.header), 15)}. "
        f'Name the column with --map "HEADING={missing[0][0]}", '
        f'or leave the table out with --map "{table.name}=ignore".'
    )


def _report_columns(sheet: Sheet, reading: Reading) -> None:
    table = sheet.table
    for note in table.notes:
        reading.note(note)
    unused = [column for column in sheet.extras if column not in sheet.columns.values()]
    for column in unused:
        role, _ = _role(sheet.kind, table.header[column], reading)
        if role not in sheet.columns:
            continue
        if name_key(table.header[column]) != name_key(sheet.heading(role)):
            reading.note(f'{table.source}: the {role} is "{sheet.heading(role)}", not "{table.header[column]}".')
        elif table.columns[column] != table.columns[sheet.columns[role]]:
            reading.problem(f'{table.source} has two columns named "{sheet.heading(role)}". Rename or remove one.')
    if unused:
        fate = "only copied to the plan" if sheet.kind in ("operations", "orders") else "ignored"
        reading.note(f"{table.source}: columns {fate}: {some((table.header[at] for at in unused), 12)}.")


def records_of(sheets: Sequence[Sheet], kind: str) -> list[Record]:
    return [record for sheet in sheets if sheet.kind == kind for record in sheet.records]
