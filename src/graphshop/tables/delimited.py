"""Delimited text as a grid of cells."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

import chardet

from graphshop.runtime.errors import InputError
from graphshop.tables.strays import MAX_CELLS, Spot, too_large

MAX_ROWS = 10_000_000

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp949", "cp932")
_SURE = 0.5  # the confidence from which a detected encoding needs no warning
_DELIMITERS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 20_000


class Delimited(NamedTuple):
    rows: list[list[str]]
    delimiter: str
    encoding: str
    warnings: tuple[str, ...]


def read_delimited(path: Path, data: bytes, encoding: str | None) -> Delimited:
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit.")
    sure = True
    if encoding is None:
        found = chardet.detect(data.removesuffix(b"\x1a"), include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
        if (encoding := found["encoding"]) is None:
            raise InputError(f"{path} is not a text file. Save the table as CSV or .xlsx.")
        sure = found["confidence"] >= _SURE or encoding.lower().startswith("utf")
    text = _decode(path, data, encoding)
    warnings = []
    if not sure and (word := re.search(r"\w{0,15}[^\x00-\x7f]\w{0,15}", text)):
        warnings.append(
            f'{path} was read in the encoding {encoding}, which is a guess. If "{word[0]}" is not what was typed, '
            "name the right one with --encoding, such as cp1250 or gbk. Naming it also ends this warning."
        )
    delimiter = _delimiter(text)
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{path}, row {len(rows) + 1}: a cell has more than {csv.field_size_limit():,} characters, "
                "which is the limit. Is a quote not closed?"
            ) from None
        raise InputError(f"{path}, row {len(rows) + 1}: a quote is not closed, or is out of place ({error}).") from None
    _trim(path, rows, most_cells=max(MAX_CELLS, len(data)))
    return Delimited(rows, delimiter, encoding.lower(), tuple(warnings))


def _trim(path: Path, rows: list[list[str]], most_cells: int) -> None:
    """Drop the empty columns on the right. A table is held as a rectangle, so one very long row would widen all."""
    corner = Spot(0, 0)
    for number, row in enumerate(rows, 1):
        if len(row) > corner.column and any(row[corner.column :]):
            corner = Spot(number, max(at for at, cell in enumerate(row, 1) if cell))
    if len(rows) * corner.column > most_cells:
        raise too_large(str(path), corner)
    for row in rows:
        del row[corner.column :]


def _decode(path: Path, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text. Name its encoding with --encoding.") from None
    except LookupError:
        raise InputError(f'"{encoding}" is not an encoding. Examples: utf-8, cp1250, gbk.') from None


def _delimiter(text: str) -> str:
    lines = [line for line in text[:_SAMPLE_CHARACTERS].splitlines() if line.strip() and not line.startswith("# ")]
    sample = "\n".join(lines[: min(_SAMPLE_LINES, max(1, len(lines) - (len(text) > _SAMPLE_CHARACTERS)))])
    present = [mark for mark in _DELIMITERS if mark in sample]
    if len(present) > 1:
        from clevercsv import Detector  # takes half a second to load

        dialect = Detector().detect(sample.replace("\0", ""), delimiters=present)
        return (dialect and dialect.delimiter) or max(present, key=sample.count)
    if present:
        return present[0]
    return " " if len({len(line.split()) for line in sample.splitlines()}) == 1 else ","
