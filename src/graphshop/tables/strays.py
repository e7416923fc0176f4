"""Cells that lie far from a sheet's table.

Calamine holds a sheet as one rectangle, so a stray space in row 1,000,000 can take all the memory there is. Strays are
therefore found, and taken out of the file, before Calamine opens it.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from graphshop.runtime.errors import InputError

MAX_CELLS = 30_000_000
HARMLESS_CELLS = 1_000_000

_FAR_ROWS, _FAR_COLUMNS = 1000, 100
_MOST_STRAYS = 20


class Spot(NamedTuple):
    """A cell that is filled, counting from 1, and where it stands in the XML."""

    row: int
    column: int
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        letters, number = "", self.column
        while number:
            number, letter = divmod(number - 1, 26)
            letters = chr(65 + letter) + letters
        return f"{letters}{self.row}"


def find_strays(path: Path, sheet: str, cells: Sequence[Spot]) -> list[Spot]:
    """Refuses a sheet that is too large even without them."""
    if _area(cells) <= HARMLESS_CELLS:
        return []
    last_row = _before_gap((cell.row for cell in cells), _FAR_ROWS)
    last_column = _before_gap((cell.column for cell in cells), _FAR_COLUMNS)
    far = [cell for cell in cells if cell.row > last_row or cell.column > last_column]
    strays = far if len(far) <= _MOST_STRAYS else []
    if _area(set(cells).difference(strays)) > MAX_CELLS:
        raise too_large(f'{path}, sheet "{sheet}"', max(far or cells, key=lambda cell: cell.row * cell.column))
    return strays


def too_large(place: str, corner: Spot) -> InputError:
    return InputError(
        f"{place} spans more than {MAX_CELLS:,} cells, which is the limit. Is cell {corner} filled by mistake?"
    )


def extent(cells: Iterable[Spot]) -> tuple[int, int]:
    """The last row and the last column."""
    rows = columns = 0
    for cell in cells:
        rows, columns = max(rows, cell.row), max(columns, cell.column)
    return rows, columns


def without(xml: bytes, cells: Sequence[Spot], blank: bytes) -> bytes:
    for cell in reversed(cells):
        xml = xml[: cell.start] + blank + xml[cell.end :]
    return xml


def _area(cells: Iterable[Spot]) -> int:
    rows, columns = extent(cells)
    return rows * columns


def _before_gap(places: Iterable[int], gap: int) -> int:
    used = sorted(set(places))
    return next((place for place, following in pairwise(used) if following - place > gap), used[-1])
