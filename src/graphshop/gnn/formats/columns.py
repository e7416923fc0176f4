"""Columns of values about nodes, edges or graphs, which still know their file and rows."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphshop.runtime.errors import InputError
from graphshop.tables import Table, name_key, table_from_frame
from graphshop.tables.numbers import is_number
from graphshop.tables.table import MOST_PROBLEMS, and_more

# Not "none", which is as often a category.
_BLANKS = frozenset({"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "<na>", "null", "\\n", "\u2013", "\u2014"})
_WHOLE = re.compile(r"(-?\d+)\.0{1,2}")


def plain_name(text: str) -> str:
    """A column with a gap comes out of pandas as 7.0 where it held 7."""
    return whole[1] if text.endswith("0") and (whole := _WHOLE.fullmatch(text)) else text


@dataclass(frozen=True)
class Column:
    table: Table
    position: int
    categorical: bool = False  # the format says that its numbers are only names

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
        return ["" if text.lower() in _BLANKS else text for text in self.names]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(filter(None, self.texts))

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers. The rest are then mistakes, which `numbers` reports."""
        return not self.categorical and 2 * sum(n for t, n in self.counts.items() if is_number(t)) > self.counts.total()

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where there is no value."""
        table, columns = self.table, list(self.table.columns)
        columns[self.position] = [c if text else "" for c, text in zip(columns[self.position], self.texts, strict=True)]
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


def find(columns: Columns, *names: str) -> str | None:
    """The column with the first of these names, whatever its case and punctuation."""
    keys = {name_key(name): name for name in columns}
    return next((name if name in columns else keys[name_key(name)] for name in names if name_key(name) in keys), None)


def refuse(problems: Iterable[str]) -> None:
    if found := list(problems):
        raise InputError(*found[:MOST_PROBLEMS], *and_more(len(found)))


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
