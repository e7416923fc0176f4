"""Find the table in a grid: under its titles, and without blank rows, repeated headers, totals and footers."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from graphshop.runtime.errors import InputError
from graphshop.tables.cells import Cell, cell_text, name_key
from graphshop.tables.numbers import is_number
from graphshop.tables.table import MOST_PROBLEMS, Table, and_more

Row = Sequence[Cell]
Known = Callable[[str], bool]

_TITLE_ROWS = 50
_TOTAL_WORDS = r"(grand |sub-?)?totals?|sum|(gesamt|zwischen|end)?(summe|ergebnis)|gesamt|합계|소계|총계|合計"
_TOTAL = re.compile(rf"[\W_]*({_TOTAL_WORDS})([ :(].*)?|.* ({_TOTAL_WORDS}):?|\*+", re.IGNORECASE)
_RULE = re.compile(r"[-=_+`~ ]{3,}|#.*|(?i:(page|seite):? \d+( ?(of|von|/) ?\d+)?)")
_PRINTED = re.compile(r"(printed|generated|exported|run date|gedruckt|erstellt)\b.*\d.*|\W*end of report\W*", re.I)


def table_from_grid(
    name: str,
    source: str,
    grid: Sequence[Row],
    *,
    known: Known | None,
    header: bool | None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> Table:
    top = _first_row(grid, known)
    if top is None:
        return Table(name, source, (), (), ())
    if header is None:
        header = not all(is_number(cell) for cell in _filled(grid[top])) or _is_matrix_corner(grid, top)
    names = [" ".join(cell_text(cell).split()) for cell in grid[top]]
    rows, notes = _data_rows(source, grid, top + header, grid[top] if header else None, len(_filled(grid[top])))
    other_header = _other_header(grid, top, rows, known) if known and header else None
    if delimiter and max(map(len, grid)) > len(names):
        _refuse_long_rows(source, grid, rows, len(names), delimiter, other_header)
    columns: list[Sequence[Cell]] = list(zip_longest(*map(grid.__getitem__, rows), fillvalue=""))
    columns += [("",) * len(rows)] * (len(names) - len(columns))
    labelled = {
        position: (label if header and label else f"column {position}", cells)
        for position, (label, cells) in enumerate(zip_longest(names, columns, fillvalue=""), 1)
        if label or any(cell != "" for cell in cells)
    }
    return Table(
        name,
        source,
        tuple(label for label, _ in labelled.values()),
        [cells for _, cells in labelled.values()],
        [row + 1 for row in rows],
        has_header=header,
        title=tuple(" ".join(map(cell_text, _filled(row))) for row in grid[:top] if _filled(row)),
        notes=tuple(notes),
        other_header=other_header,
        gaps=tuple(at for at, position in enumerate(labelled) if at and position - 1 not in labelled),
        delimiter=delimiter,
        decimal=decimal,
    )


def two_tables(source: str, other_header: int) -> InputError:
    return InputError(
        f"{source} seems to hold two tables: row {other_header} has the headings of another. "
        "Give each table a sheet or file of its own."
    )


def _filled(row: Row) -> list[Cell]:
    return [cell for cell in row if not isinstance(cell, str) or cell.strip()]


def _first_row(grid: Sequence[Row], known: Known | None) -> int | None:
    """The row with the most known names; else the first that is about as full as those below it."""
    first = next((index for index, row in enumerate(grid) if _filled(row)), None)
    if first is None:
        return None
    rows = {
        index: cells for index, row in enumerate(grid[first : first + _TITLE_ROWS], first) if (cells := _filled(row))
    }
    if known is not None:
        scores = {index: sum(known(cell_text(cell)) for cell in cells) for index, cells in rows.items()}
        if max(scores.values()) >= 2:
            return max(scores, key=scores.__getitem__)
    rows = {index: cells for index, cells in rows.items() if not _is_remark(cells)} or rows
    usual = sorted(map(len, rows.values()))[len(rows) // 2]
    return next(index for index, cells in rows.items() if len(cells) > usual * 0.6 or _is_matrix_corner(grid, index))


def _other_header(grid: Sequence[Row], top: int, rows: Sequence[int], known: Known) -> int | None:
    """The number of a row of other known names, which follows a blank row or a title and has rows under it."""

    def is_wide(index: int) -> bool:
        return 0 <= index < len(grid) and len(_filled(grid[index])) > 1

    def heads_a_table(index: int, least_rows: int) -> bool:
        cells, below = _filled(grid[index]), range(index + 1, index + 1 + least_rows)
        if is_wide(index - 1) or top in below or not all(map(is_wide, below)):
            return False
        texts = [cell_text(cell) for cell in cells if isinstance(cell, str) and not is_number(cell)]
        if len(texts) < max(2, len(cells)) or any(text.endswith(":") for text in texts):
            return False
        return list(map(name_key, texts)) != own and sum(map(known, texts)) > len(texts) / 2

    own = [name_key(cell_text(cell)) for cell in _filled(grid[top])]
    # A report's title block may have one row of values under its labels, such as the plant and the date.
    above = (index for index in range(top) if heads_a_table(index, 2))
    # A row can follow a blank row or a title only if the row before it has a gap, which is quick to see.
    after_a_gap = (index for index in rows if len(grid[index - 1]) < 2 or not all(grid[index - 1][:2]))
    below = (index for index in after_a_gap if heads_a_table(index, 1))
    return next((index + 1 for index in chain(above, below)), None)


def _is_remark(cells: Row) -> bool:
    first = cell_text(cells[0]).lower()
    return first.startswith(("# ", "% ", "sep=")) or first.endswith(":") or (first == "#" and is_number(cells[-1]))


def _is_matrix_corner(grid: Sequence[Row], top: int) -> bool:
    """Whether the row lacks only its first cell, as headers do that stand over a column of row labels."""
    row, below = grid[top], grid[top + 1] if top + 1 < len(grid) else ()
    return 2 < len(row) == len(below) and row[0] == "" != below[0] and len(_filled(row)) == len(row) - 1


def _data_rows(
    source: str, grid: Sequence[Row], start: int, header: Row | None, width: int
) -> tuple[list[int], list[str]]:
    # Only the last rows and those with a gap need a closer look, which keeps a million full rows quick.
    odd = [index for index, row in enumerate(grid) if len(row) < width or not all(row) or row == header]
    sparse = {index: _filled(grid[index]) for index in (*odd, *range(len(grid))[-3:]) if index >= start}
    dropped = {index for index, cells in sparse.items() if _is_filler(cells, width) or grid[index] == header}
    last = max((index for index in range(max(start, len(grid) - 100), len(grid)) if index not in dropped), default=0)
    suspects = [index for index in sparse.keys() - dropped if _TOTAL.fullmatch(cell_text(sparse[index][0]))]
    skipped = _totals(grid, start, suspects, dropped, last) if suspects else set()
    lone = {index: cell_text(cells[0]) for index, cells in sparse.items() if len(cells) == 1 < width}
    skipped |= {index for index, text in lone.items() if _PRINTED.fullmatch(text)}
    footer = last
    while footer in sparse and footer not in dropped | skipped and len(sparse[footer]) == 1 and width > 1:
        footer -= 1
    if footer in dropped | skipped and footer > start:
        skipped |= set(range(footer + 1, last + 1))
    notes = [f"{source}, row {index + 1} is a total or a footer, and was left out." for index in sorted(skipped)]
    if len(notes) > 3:
        notes = [f"{source}: {len(notes)} rows of totals were left out."]
    dropped |= skipped
    return [index for index in range(start, len(grid)) if index not in dropped], notes


def _is_filler(cells: Row, width: int) -> bool:
    """A blank row, a ruled line, a page number or a comment."""
    return not cells or (len(cells) == 1 < width and isinstance(cells[0], str) and bool(_RULE.fullmatch(cells[0])))


def _totals(grid: Sequence[Row], start: int, suspects: list[int], blank: set[int], last: int) -> set[int]:
    """A row that says "Total" is one if it lacks what every other row has, or is last and holds only numbers."""
    others = blank.union(suspects)
    ordinary = [row for index, row in enumerate(grid[start : start + 1000], start) if index not in others]
    always = _always_filled(ordinary)
    # In a grouped export, a name on a row of its own heads a group, and only the other rows are like each other.
    in_groups = _always_filled([row for row in ordinary if len(_filled(row)) > 1])
    return {
        index
        for index in suspects
        if any(at >= len(grid[index]) or grid[index][at] == "" for at in always)
        or (_has_sums(grid[index]) and any(at >= len(grid[index]) or grid[index][at] == "" for at in in_groups))
        or (index == last and all(map(is_number, _filled(grid[index])[1:])))
    }


def _always_filled(rows: Sequence[Row]) -> list[int]:
    return [at for at, cells in enumerate(zip_longest(*rows, fillvalue="")) if "" not in cells]


def _has_sums(row: Row) -> bool:
    sums = _filled(row)[1:]
    return bool(sums) and all(map(is_number, sums))


def _refuse_long_rows(
    source: str, grid: Sequence[Row], rows: list[int], width: int, delimiter: str, other_header: int | None
) -> None:
    long = [index for index in rows if len(grid[index]) > width and _filled(grid[index][width:])]
    if long and other_header is not None:
        raise two_tables(source, other_header)
    if long:
        problems = (
            f"{source}, row {index + 1} has {len(grid[index])} cells, but the first row has {width}. "
            f"Put quotes around a value that holds {delimiter!r}."
            for index in long[:MOST_PROBLEMS]
        )
        raise InputError(*problems, *and_more(len(long)))
