"""Where a plant's tables come from: a file, a folder, data frames, or several of these."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphshop.formats.plant.classify import WORK_HEADER, is_plan
from graphshop.formats.plant.kinds import IGNORE
from graphshop.formats.plant.mapping import value_key
from graphshop.formats.plant.reading import Reading
from graphshop.formats.plant.vocabulary import is_column_name, kind_named, meanings, means, parse_heading
from graphshop.runtime.errors import InputError
from graphshop.shop.plan import Task
from graphshop.tables import Table, cell_text, name_key, read_tables, table_from_frame

MAX_FILES = 200
TEXT_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def load_tables(source: Any, reading: Reading) -> list[Table]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        return _from_folder(path, reading) if path.is_dir() else _from_file(path, reading)
    if isinstance(source, Mapping) and all(map(_is_table, source.values())):
        return [table_from_frame(str(name), frame, decimal=reading.decimal) for name, frame in source.items()]
    return [table_from_frame("table", source, decimal=reading.decimal)]


def table_files(folder: Path) -> list[Path]:
    """The folder's top-level CSV files other than plans, if it has any; else its workbooks; else its .txt files."""
    files = _files(folder)
    groups = (TEXT_SUFFIXES, WORKBOOK_SUFFIXES, (".txt",))
    found = (
        [path for path in files if path.suffix.lower() in group and not _is_written_plan(path)] for group in groups
    )
    return next(filter(None, found), [])


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from error


def _beside(folder: Path, files: Sequence[Path], reading: Reading) -> list[Path]:
    """The files of other types that the user names as tables. Any of them could also be a copy, or a plan."""
    stems, mapped = {value_key(file.stem) for file in files}, []
    for path in (path for path in _files(folder) if path.suffix.lower() in (*WORKBOOK_SUFFIXES, ".txt")):
        own = next((part.kind for part in reading.saved.tables if value_key(part.name) == value_key(path.stem)), None)
        if path in files or value_key(path.stem) in stems or (told := reading.told(path.stem) or own) == IGNORE:
            continue
        if told:
            mapped.append(path)
        elif kind := kind_named(path.stem):
            reading.warn(
                f"{path} was not read, as the folder's other tables are {files[0].suffix} files. "
                f'Save it as one, or add --map "{path.stem}={kind}" to read it, or --map "{path.stem}=ignore".'
            )
        elif path.suffix.lower() != ".txt":
            reading.note(f"{path} was not read, as the folder's other tables are {files[0].suffix} files.")
    return mapped


def _is_written_plan(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        line = file.readline(60)
        return any(",".join(header).encode() in line for header in (Task._fields, WORK_HEADER))
    return False


def _from_folder(folder: Path, reading: Reading) -> list[Table]:
    files = table_files(folder)
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(f"{folder} has {len(files):,} CSV files or workbooks. A shop's folder has 1 to {MAX_FILES}.")
    tables, problems = list[Table](), list[str]()
    for file in (*files, *_beside(folder, files, reading)):
        try:
            if reading.told(file.stem) != IGNORE:
                found = _from_file(file, reading)
                tables += [table for table in found if is_plan(table)] or found  # a plan's other sheets are no input
        except InputError as error:
            if not str(error).endswith("is empty."):
                problems += error.problems
            elif reading.told(file.stem) or kind_named(file.stem):
                reading.warn(f"{file} is empty, and the shop was read without it. Did its export fail?")
            else:
                reading.note(f"{file} is empty.")
    if problems:
        raise InputError(*problems)
    return tables


def _from_file(path: Path, reading: Reading) -> list[Table]:
    parts = (*reading.saved.tables, reading.saved.everywhere)
    told = {*reading.mapped, *(value_key(heading) for part in parts for heading in part.columns)}

    def known(text: str) -> bool:
        return value_key(text) in told or (len(text) < 100 and is_column_name(text))

    options = {"encoding": reading.encoding, "decimal": reading.decimal}
    return list(map(_with_units_in_header, read_tables(path, known=known, header=True, hidden=True, **options)))


def _with_units_in_header(table: Table) -> Table:
    """A row under the header that holds only units, such as min, % and -, belongs to the headings."""
    texts = [cell_text(column[0]).strip("()[]") for column in table.columns] if len(table) > 1 else []
    times = [name_key(text) in meanings("units") for text in texts]
    others = (text for text, is_time in zip(texts, times, strict=True) if text and not is_time)
    if not any(texts) or not all(text in ("-", "%") or means(text, "piece") for text in others):
        return table
    if any(
        text and re.match(r"[^\W\d]", cell_text(column[1])) for text, column in zip(texts, table.columns, strict=True)
    ):
        return table  # a name such as D or S among other names
    units = (
        text if is_time and not parse_heading(name).unit else ""
        for name, text, is_time in zip(table.header, texts, times, strict=True)
    )
    return replace(
        table,
        header=tuple(f"{name} ({unit})" if unit else name for name, unit in zip(table.header, units, strict=True)),
        columns=[column[1:] for column in table.columns],
        row_numbers=table.row_numbers[1:],
        notes=(*table.notes, f"{table.where(0)} was read as the units of its columns."),
    )


def _is_table(value: Any) -> bool:
    rows = isinstance(value, list) and all(isinstance(row, Mapping) for row in value)
    return rows or isinstance(value, Mapping) or hasattr(value, "columns")
