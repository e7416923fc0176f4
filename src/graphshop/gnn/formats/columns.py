"""Columns of values about nodes, edges or graphs, which still know their file and rows."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphshop.runtime.errors import InputError
from graphshop.runtime.messages import cut_short
from graphshop.tables import Table, name_key, table_from_frame
from graphshop.tables.numbers import is_number
from graphshop.tables.table import MOST_PROBLEMS, and_more

# Not "none", which is as often a category.
_BLANKS = frozenset({"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "<na>", "null", "\\n", "\u2013", "\u2014"})
_CODES = re.compile(r"zip|(zip|post|postal)code|plz|(tele)?phone(number)?")  # digits, but no quantities
_UNKNOWN = frozenset({"unknown", "missing"})  # a category among texts, and a gap among numbers
_UNIT = re.compile(r"[$€£¥₩₹%]")
_WHOLE = re.compile(r"(-?\d+)\.0{1,2}")


def plain_name(text: str) -> str:
    """A column with a gap comes out of pandas as 7.0 where it held 7."""
    return whole[1] if text.endswith("0") and (whole := _WHOLE.fullmatch(text)) else text


@dataclass(frozen=True)
class Column:
    table: Table
    position: int
    categorical: bool = False  # the format says that its numbers are only names
    aside: str = ""  # what the format says it is, if that makes it neither a feature nor a label
    is_label: bool = False  # the format says that it is to be learned
    group: Any = None  # in a typed graph, the kind or the relation whose rows it fills
    blanks: frozenset[str] = frozenset()  # further texts that stand for no value

    @property
    def name(self) -> str:
        return self.table.header[self.position]

    def where(self, row: int) -> str:
        return self.table.where(row, self.position)

    @cached_property
    def names(self) -> list[str]:
        """The cells as ids, where "NA" is as good as any other."""
        return list(map(plain_name, self.table.texts(self.position)))

    @cached_property
    def texts(self) -> list[str]:
        """The cells as values: "" where there is none."""
        blanks = _BLANKS | self.blanks
        return ["" if text.lower() in blanks else text for text in self.names]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers. The rest are then mistakes, which `numbers` reports."""
        if self.categorical or _CODES.fullmatch(name_key(self.name)):
            return False
        known = {text: times for text, times in self.counts.items() if text.lower() not in _UNKNOWN}
        numbers = sum(times for text, times in known.items() if is_number(self._without_unit(text)))
        return 2 * numbers > sum(known.values())

    @cached_property
    def _unit(self) -> str:
        """The sign of a currency or of percent, if the column has just one."""
        signs = set(_UNIT.findall("".join(self.counts)))
        return signs.pop() if len(signs) == 1 else ""

    def _without_unit(self, text: str) -> str:
        return text.replace(self._unit, "").strip() if self._unit else text

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where there is no value."""
        table, columns = self.table, list(self.table.columns)
        cells = map(self._without_unit, self.texts) if self._unit else columns[self.position]
        gaps = {"", *(text for text in self.counts if text.lower() in _UNKNOWN)}
        columns[self.position] = ["" if text in gaps else cell for cell, text in zip(cells, self.texts, strict=True)]
        numbers = replace(table, columns=columns).numbers(self.position)
        refuse(
            f"{self.where(row)}: {numbers[row]:g} is too large."
            for row in np.flatnonzero(np.abs(numbers) > 1e30).tolist()
        )
        return numbers


Columns = dict[str, Column]


def columns_of(table: Table, *, without: Iterable[int | None] = (), categorical: bool = False) -> Columns:
    if repeated := [name for name, times in Counter(table.header).items() if times > 1]:
        raise InputError(f'{table.source}: two columns are named "{repeated[0]}". Rename or remove one.')
    skipped = set(without)
    return {name: Column(table, at, categorical) for at, name in enumerate(table.header) if at not in skipped}


def table_rows(table: Table, rows: Any, columns: Iterable[int] | None = None) -> Table:
    """The chosen rows, of all columns or of some. Row -1 is a blank one."""
    columns, rows = list(range(len(table.header)) if columns is None else columns), np.asarray(rows, np.int64)
    # A table may have let go of the cells of a column that is no longer needed.
    cells = [np.array([*own, ""], object)[rows].tolist() if len(own := table.columns[at]) else () for at in columns]
    numbers = np.append(np.asarray(table.row_numbers, np.int64), 0)[rows].tolist()
    return replace(table, header=tuple(table.header[at] for at in columns), columns=cells, row_numbers=numbers)


def column_rows(columns: Columns, rows: np.ndarray) -> Columns:
    """As `table_rows`, for each column."""
    tables = {id(column.table): column.table for column in columns.values()}
    tables = {key: table_rows(table, rows) for key, table in tables.items()}
    return {name: replace(column, table=tables[id(column.table)]) for name, column in columns.items()}


def as_columns(given: Any, name: str, size: int) -> Columns:
    """From a data frame, or a mapping of lists, arrays or tensors."""
    if given is None:
        return {}
    if not (isinstance(given, Mapping) and all(isinstance(column, Column) for column in given.values())):
        if isinstance(given, Mapping):
            given = {key: values.tolist() if hasattr(values, "tolist") else values for key, values in given.items()}
        given = columns_of(table_from_frame(name, given))
    for column in given.values():
        if len(column.table) != size:
            raise InputError(f"{column.table.source} has {len(column.table):,} rows for {size:,} {name}.")
    return dict(given)


def find_all(columns: Columns, name: str) -> list[str]:
    """The columns of this name, whatever its case and punctuation. In a typed graph, "age" also finds "user.age"."""
    if name in columns:
        return [name]
    key = name_key(name)
    whole = [found for found in columns if name_key(found) == key]
    return whole or [found for found, column in columns.items() if column.group and name_key(column.name) == key]


def find(columns: Columns, *names: str) -> str | None:
    """The column with the first of these names."""
    return next((found for name in names for found in find_all(columns, name)), None)


def refuse(problems: Iterable[str]) -> None:
    if found := list(problems):
        raise InputError(*found[:MOST_PROBLEMS], *and_more(len(found)))


def listed(names: Iterable[str], most: int = 12) -> str:
    return cut_short(list(names), most)
