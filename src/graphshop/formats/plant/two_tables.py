"""Two tables on one sheet would be read as one, and give wrong values or misleading complaints."""

from collections.abc import Sequence

from graphshop.formats.plant.vocabulary import is_column_name, is_named
from graphshop.runtime.errors import InputError
from graphshop.tables import Cell, Table
from graphshop.tables.layout import two_tables

_KEYS = ("job", "item", "machine", "work_centre", "person", "tool", "calendar", "days")  # what a table begins with


def refuse_two_tables(table: Table) -> None:
    if table.other_header is not None:
        raise two_tables(table.source, table.other_header)
    for first, end in zip(table.gaps, (*table.gaps[1:], len(table.header)), strict=False):
        if _is_another_table(table, first, end):
            raise InputError(
                f'{table.source} seems to hold two tables side by side: another begins at "{table.header[first]}", '
                "after an empty column. Give each table a sheet or file of its own. If they are one table, delete "
                "the empty column."
            )


def _is_another_table(table: Table, first: int, end: int) -> bool:
    """Reports also have empty columns for spacing, but then each row goes on across them.

    Another table begins with a key, and either has another length or disagrees with the first table's same key.
    """
    keys = [key for key in _KEYS if is_named(table.header[first], key)]
    if not keys or min(sum(map(is_column_name, part)) for part in (table.header[:first], table.header[first:end])) < 2:
        return False
    own = _filled_rows(table.columns[first:end])
    if not own or own[-1] >= len(own):  # it has gaps, as optional columns do
        return False
    twins = (at for at in range(first) if any(is_named(table.header[at], key) for key in keys))
    disagrees = any(table.texts(at) != table.texts(first) for at in twins)
    return disagrees or _filled_rows(table.columns[:first])[-1:] != own[-1:]


def _filled_rows(columns: Sequence[Sequence[Cell]]) -> list[int]:
    return [row for row, cells in enumerate(zip(*columns, strict=True)) if any(cell != "" for cell in cells)]
