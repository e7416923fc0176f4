"""What a sheet holds beyond the values that Calamine gives. Each format has a module that finds it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from graphshop.runtime.messages import cut_short
from graphshop.tables.strays import Spot
from graphshop.tables.table import Table

_MOST_SHOWN = 6

Place = tuple[int, int]  # a row and a column, from 0


@dataclass
class Details:
    strays: list[Spot] = field(default_factory=list)
    failed: dict[Place, str] = field(default_factory=dict)  # formulas that gave an error, or no value
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # each range's first and last cell
    # Rows by their numbers, from 1. Their author may mean them to be left out.
    hidden: set[int] = field(default_factory=set)
    struck: set[int] = field(default_factory=set)
    size: tuple[int, int] | None = None  # the table's rows and columns, where the strays are still in the file

    def warnings(self, table: Table) -> Iterator[str]:
        if self.strays:
            addresses = ", ".join(map(str, self.strays))
            yield f"{table.source}: these cells lie far from the table, and were left out: {addresses}."
        for marked, how in ((self.hidden, "are hidden"), (self.struck, "have text struck through")):
            if marked and (rows := [str(row) for row in table.row_numbers if row in marked]):
                yield (
                    f"{table.source}: these rows {how}, but were read like the others: "
                    f"{cut_short(rows, _MOST_SHOWN)}. Delete them if they do not count."
                )
