"""Cells that hold an amount, a priority, a status or days of the week."""

import re
from decimal import Decimal

from graphshop.formats.plant.reading import Reading
from graphshop.formats.plant.vocabulary import meanings
from graphshop.tables import Cell, cell_text, name_key
from graphshop.tables.cells import CellError
from graphshop.tables.numbers import parse_number


def parse_amount(cell: Cell, decimal: str | None) -> Decimal:
    if not 0 <= (amount := parse_number(cell, decimal)) <= 10**12:
        raise CellError(f"{cell_text(cell)} is {'negative' if amount < 0 else 'too large'}")
    return amount


def parse_rank(cell: Cell) -> Decimal:
    text = cell_text(cell)
    if number := re.fullmatch(r"(?:p|prio ?)?(\d+)(?:[.,]0+| *[-=:(]? *[^\W\d].*)?", text.lower()):
        return Decimal(number[1])
    if name_key(text) in meanings("priorities"):
        return Decimal(meanings("priorities")[name_key(text)])
    raise CellError(f'"{text[:60]}" is not a priority. Write a rank, with 1 the highest')


def parse_status(cell: Cell, reading: Reading, strict: bool) -> str | None:
    text, statuses = cell_text(cell), meanings("statuses")
    kinds = list(dict.fromkeys(statuses.values()))
    if (told := reading.mapped.get(name_key(text))) in kinds:
        return told
    if name_key(text) in statuses:
        return statuses[name_key(text)]
    words = text.split()
    if all(len(word) <= 4 and word.lower() not in ("not", "no") for word in words):  # SAP's codes
        found = {statuses.get(name_key(word)) for word in words}
        if kind := next((kind for kind in kinds if kind in found), None):
            return kind
    if strict:
        raise CellError(f'"{text}" is not a known status. Add --map "{text}=open" (or running, complete, cancelled)')
    return None


def parse_days(cell: Cell) -> list[int]:
    """`Mon-Thu, Sat` as days from Monday = 0. A range may run over the weekend."""
    text, names = cell_text(cell), meanings("days")
    if not re.search(r"\d", text) and name_key(text) in names:
        return list(map(int, names[name_key(text)]))
    days: list[int] = []
    ranges = re.sub(r" *(?:[-~\u2013\u2014]|\.\.| to | bis | through ) *", "-", text.lower())
    for part in filter(None, re.split(r"[,;|/+& ]+(?:and |und )?", ranges)):
        ends = [names.get(name_key(end), "") for end in part.split("-")]
        if not all(ends) or len(ends) > 2:
            raise CellError(f'"{text[:60]}" is not days of the week, such as Mon-Fri or Sat, Sun')
        first, last = int(ends[0][0]), int(ends[-1][-1])
        days += [(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)]
    return days
