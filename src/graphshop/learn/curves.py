"""The measures of each round of training, for TensorBoard and as a table."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from torch.utils.tensorboard import SummaryWriter

from graphshop.runtime.files import write_whole

TABLE = "curves.csv"
_HEADING = ("seed", "method", "decisions", "cpu_seconds", "measure", "value")


class Curves:
    """Use in a `with` block. The table has a row for each measure of each round; a resumed run adds to it."""

    def __init__(self, folder: Path, seed: int, *, resume: bool) -> None:
        self._table, self._seed = folder / TABLE, seed
        if not (resume and self._table.is_file()):
            write_whole(self._table, _lines([_HEADING]))
        self._board = SummaryWriter(str(folder))

    def add(self, method: str, decisions: int, cpu_seconds: float, measures: Mapping[str, float]) -> None:
        for name, value in measures.items():
            self._board.add_scalar(f"{method}/{name}", value, decisions)
        rows = ((self._seed, method, decisions, round(cpu_seconds, 1), *measure) for measure in measures.items())
        write_whole(self._table, self._table.read_bytes() + _lines(rows).encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._board.close()


def join_tables(folders: Iterable[Path], out: Path) -> None:
    """The tables of several runs as one."""
    rows = ((folder / TABLE).read_bytes().partition(b"\n")[2] for folder in folders)
    write_whole(out, _lines([_HEADING]).encode() + b"".join(rows))


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()
