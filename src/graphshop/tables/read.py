"""Open a file or a data frame as tables."""

import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from graphshop.runtime.collector import collector_paused
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import read_whole
from graphshop.tables.cells import Cell
from graphshop.tables.layout import Known, table_from_grid
from graphshop.tables.table import Table

MAX_BYTES = 250_000_000
DECIMAL_MARKS = {None: None, "point": ".", "comma": ",", ".": ".", ",": ","}

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NO_DETAILS = (
    "in this kind of file, errors such as #N/A look like blanks, and rows that are hidden or struck through look "
    "like the others. Save it as .xlsx to have those pointed out."
)


def read_tables(
    path: str | os.PathLike[str],
    *,
    known: Known | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    hidden: bool = False,
) -> list[Table]:
    """The table of a delimited text file, or one for each visible sheet of a workbook that is not blank.

    `known` tells whether a text is a column name that the caller expects, which helps to find the header under
    titles. `header` says whether there is one; by default there is, unless the first row is all numbers.
    `decimal` is "point" or "comma". With `hidden`, a workbook's hidden sheets come too.
    """
    if decimal not in DECIMAL_MARKS:
        raise InputError(f'"{decimal}" is not a decimal mark. Choose point or comma.')
    file, data = Path(path), read_whole(path, max_bytes=MAX_BYTES)
    options: dict[str, Any] = {"known": known, "header": header, "decimal": DECIMAL_MARKS[decimal]}
    with collector_paused():
        # Each kind of file loads only its own libraries.
        if data.startswith(_WORKBOOK_SIGNATURES):
            from graphshop.tables.workbook import read_workbook

            tables = []
            for name, cells, is_hidden, details in read_workbook(file, data, hidden=hidden):
                table = table_from_grid(name, f'{file}, sheet "{name}"', cells, **options)
                warnings = tuple(details.warnings(table)) if details else (f"{file}: {_NO_DETAILS}",)
                tables.append(replace(table, hidden=is_hidden, warnings=warnings))
        else:
            from graphshop.tables.delimited import read_delimited

            rows, delimiter, encoding, warnings = read_delimited(file, data, encoding)
            table = table_from_grid(file.stem, str(file), rows, delimiter=delimiter, **options)
            tables = [replace(table, encoding=encoding, warnings=warnings)]
            del rows  # before the collector wakes
    if not (tables := [table for table in tables if table.header]):
        raise InputError(f"{file}, row 1: the file is empty.")
    return tables


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """The one table of a file; the options are those of `read_tables`."""
    table, *others = read_tables(path, **options)
    if others:
        raise InputError(f"{path} has {len(others) + 1} sheets. Save the one that you mean as a file of its own.")
    return table


def table_from_frame(name: str, frame: Any, *, decimal: str | None = None) -> Table:
    """A pandas or Polars frame, a mapping of columns, or a list of row mappings. Rows count from 0."""
    if isinstance(frame, list) and all(isinstance(row, Mapping) for row in frame):
        frame = {key: [row.get(key) for row in frame] for key in dict.fromkeys(key for row in frame for key in row)}
    if not (isinstance(frame, Mapping) or hasattr(frame, "columns")):
        raise InputError(f"Table {name} is a {type(frame).__name__}, not a data frame, a mapping or a list of rows.")
    if any(getattr(getattr(frame, "index", None), "names", ())):
        frame = frame.reset_index(allow_duplicates=True)
    pairs = list(frame.items() if hasattr(frame, "items") else ((key, frame[key]) for key in frame.columns))
    columns = [list(map(_cell, values)) for _, values in pairs]
    if len(lengths := set(map(len, columns))) > 1:
        raise InputError(f"Table {name} has columns of different lengths.")
    header = tuple(str(key).strip() for key, _ in pairs)
    return Table(name, name, header, columns, range(max(lengths, default=0)), decimal=DECIMAL_MARKS.get(decimal))


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return ""
    if hasattr(value, "dtype"):
        value = (value.astype(f"{value.dtype.kind}8[us]") if value.dtype.kind in "mM" else value).item()
    if isinstance(value, datetime):
        return datetime.combine(value.date(), value.time())
    if isinstance(value, list | tuple):
        return "|".join(map(str, value))
    return value if isinstance(value, int | float | date | time | timedelta) else str(value)
