"""A table whose kind is known, and its rows as values by role."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from graphshop.formats.plant.kinds import STEP_TIMES, Needs
from graphshop.formats.plant.mapping import TableMapping, quoted
from graphshop.tables import Table, cell_text

ORDER_ROLES = ("release", "due", "priority", "weight", "quantity", "order_status", "parent", "parent_step")


@dataclass
class Sheet:
    kind: str  # or IGNORE, or UNSETTLED
    table: Table
    columns: dict[str, int] = field(default_factory=dict)  # by role
    extras: list[int] = field(default_factory=list)  # the columns that travel to the output, or are not used
    units: dict[str, str] = field(default_factory=dict)  # by role, where a heading or the user names one
    unit_columns: list[int] = field(default_factory=list)  # those that name the unit of each row's times
    told: set[int] = field(default_factory=set)  # the columns whose meaning the user or a known export gives
    own: TableMapping | None = None  # its part of the user's mapping
    export: tuple[str, TableMapping] | None = None  # the ERP that it is known to come from
    matrix: Table | None = None  # as the user has it, if `table` is a matrix turned into a row for each cell
    records: list["Record"] = field(default_factory=list)
    # What the reading found, for `inspect`.
    refused: bool = False  # a problem or a warning says why it is not used
    doubtful: set[int] = field(default_factory=set)  # columns that may bear on the plan, and were not understood
    named_columns: list[int] = field(default_factory=list)  # of a matrix: those named after a skill or a family
    assumed_units: dict[str, str] = field(default_factory=dict)
    statuses: dict[str, str] = field(default_factory=dict)
    ranks: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def holds_orders(self) -> bool:
        return not self.columns.keys().isdisjoint(ORDER_ROLES)

    @property
    def has_place(self) -> bool:
        return not self.columns.keys().isdisjoint(("machine", "work_centre", "alternatives"))

    @property
    def has_time(self) -> bool:
        return not self.columns.keys().isdisjoint(STEP_TIMES)

    def missing(self, needs: Needs) -> list[list[str]]:
        """The groups of roles that its kind needs, and for which it has no column."""
        return [group for group in map(str.split, needs[self.kind]) if not self.columns.keys() & group]

    def heading(self, role: str) -> str:
        return self.table.header[self.columns[role]]

    def cells(self, role: str) -> Sequence[Any]:
        return self.table.columns[self.columns[role]]

    def place(self, role: str) -> str:
        return f'{self.table.source}, column "{self.heading(role)}"'

    def how_to_map(self, name: str, meaning: str, section: str = "columns") -> str:
        """The flag, and the line of a mapping, that would give a column or a status its meaning."""
        line = f"{quoted(name)} = {quoted(meaning)}"
        return f'--map "{name}={meaning}", or {line} under [tables.{quoted(self.table.name)}.{section}] in a mapping'

    def how_to_map_kind(self, kind: str) -> str:
        name = self.table.name
        return f'--map "{name}={kind}", or kind = "{kind}" under [tables.{quoted(name)}] in a mapping'


class Record(dict[str, Any]):
    """A row's values by role. Blank cells are absent; `broken` says that a problem with it has been reported."""

    __slots__ = ("broken", "row", "sheet")

    def __init__(self, sheet: Sheet, row: int) -> None:
        self.sheet, self.row, self.broken = sheet, row, False

    def where(self, role: str | None = None) -> str:
        if self.sheet.matrix is not None and role in ("changeover", "to_family"):
            return f'{self.sheet.table.where(self.row)}, column "{self.text("to_family")}"'
        return self.sheet.table.where(self.row, self.sheet.columns.get(role or ""))

    def text(self, role: str) -> str:
        """The cell as it is written."""
        return cell_text(self.sheet.cells(role)[self.row])

    def extra(self, *, of_order: bool | None = None) -> dict[str, str]:
        """The cells that travel, by heading: all of them, or those that do or do not describe the whole order."""
        table, order_columns = self.sheet.table, [self.sheet.columns.get(role) for role in ("priority", "quantity")]
        wanted = (at for at in self.sheet.extras if of_order in (None, at in order_columns))
        return {table.header[at]: text for at in wanted if (text := cell_text(table.columns[at][self.row]))}


def records_of(sheets: Sequence[Sheet], *kinds: str) -> list[Record]:
    return [record for sheet in sheets if sheet.kind in kinds for record in sheet.records]
