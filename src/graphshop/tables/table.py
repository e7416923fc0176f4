"""A table whose cells know their place."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from graphshop.runtime.errors import InputError
from graphshop.tables.cells import PLACEHOLDERS, Cell, CellError, cell_text, name_key
from graphshop.tables.numbers import decimal_marks, parse_number

Value = TypeVar("Value")

MOST_PROBLEMS = 20
_SAMPLE = 2000


@dataclass(frozen=True)
class Table:
    """Columns of equal length under a header. Rows and columns are addressed by position, from 0."""

    name: str  # of the sheet, or of the file without its extension
    source: str  # as messages name it
    header: tuple[str, ...]
    columns: Sequence[Sequence[Cell]] = field(repr=False)
    row_numbers: Sequence[int] = field(repr=False)  # as a spreadsheet shows them
    _: KW_ONLY
    has_header: bool = True  # if not, the columns are named "column 1", "column 2", ...
    title: tuple[str, ...] = ()  # the lines above the header
    notes: tuple[str, ...] = ()  # which rows were left out
    warnings: tuple[str, ...] = ()  # what may have been misread
    other_header: int | None = None  # the number of a row that seems to head another table, above or below this one
    gaps: tuple[int, ...] = ()  # the columns that follow an empty one
    hidden: bool = False  # of a workbook's sheet
    encoding: str | None = None  # of a text file
    delimiter: str | None = None
    decimal: str | None = None  # the user's choice of "." or ","

    def __len__(self) -> int:
        return len(self.row_numbers)

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has, whatever its case and punctuation."""
        keys = [name_key(name) for name in self.header]
        return next((keys.index(key) for key in map(name_key, names) if key in keys), None)

    def where(self, row: int, column: int | None = None) -> str:
        """A place, for a message: `orders.csv, row 9, column "Due Date"`."""
        place = f"{self.source}, row {self.row_numbers[row]}"
        return place if column is None else f'{place}, column "{self.header[column]}"'

    def texts(self, column: int) -> list[str]:
        return self.parsed(column, cell_text)

    def numbers(self, column: int) -> NDArray[np.float64]:
        """The column as floats, with NaN where a cell is blank or says NA. InputError names the cells that are not."""
        cells = self.columns[column]
        with suppress(TypeError, ValueError):
            values = np.fromiter(map(float, cells), np.float64, len(cells))  # type: ignore[arg-type]
            plain = (values == np.trunc(values)).all() and "." not in "".join(map(str, cells))
            if not np.isinf(values).any() and (plain or self.decimal_mark(column) == "."):
                return values
        mark = self.decimal_mark(column)

        def number(cell: Cell) -> float:
            return np.nan if cell_text(cell).lower() in PLACEHOLDERS else float(parse_number(cell, mark))

        return np.array(self.parsed(column, number), np.float64)

    def parsed(self, column: int, parse: Callable[[Cell], Value]) -> list[Value]:
        """`parse` of each cell, called once for each distinct one. Its CellErrors become one InputError."""
        cells = self.columns[column]
        values, errors = {}, {}
        for cell in set(cells):
            try:
                values[cell] = parse(cell)
            except CellError as error:
                errors[cell] = error
        if errors:
            rows = [row for row, cell in enumerate(cells) if cell in errors]
            problems = (f"{self.where(row, column)}: {errors[cells[row]]}." for row in rows[:MOST_PROBLEMS])
            raise InputError(*problems, *and_more(len(rows)))
        return list(map(values.__getitem__, cells))

    def decimal_mark(self, column: int, *, usual: str | None = ".") -> str | None:
        """The mark that settles `1,234` in this column: the user's, the column's, the table's, or the delimiter's.

        With none of these, `1.234` has the `usual` mark.
        """
        if self.decimal:
            return self.decimal
        cells = self.columns[column]
        if marks := decimal_marks(_spread(cells)) or self._decimal_marks - {self.delimiter}:
            return marks.pop() if len(marks) == 1 else None
        commas = any(isinstance(cell, str) and "," in cell for cell in cells)
        if self.delimiter == ";":
            return "," if commas else None
        return None if commas else "." if self.delimiter == "," else usual

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(cell for column in self.columns for cell in _spread(column))


def and_more(problems: int) -> list[str]:
    return [f"... and {problems - MOST_PROBLEMS:,} more."] if problems > MOST_PROBLEMS else []


def _spread(cells: Sequence[Cell]) -> Iterable[Cell]:
    return cells[:: 1 + len(cells) // _SAMPLE]
