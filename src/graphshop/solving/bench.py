"""Solving every shop in a folder, beside the best values known."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from graphshop.formats.read import read_shop
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers
from graphshop.shop.model import Shop
from graphshop.solving.solve import solve

_SUFFIXES = (".txt", ".fjs", ".json", ".xlsx", ".csv")
_OPTION_OF_ONE_SHOP = re.compile(r"--(dates|encoding|map|now|unit)\b")


class Row(NamedTuple):
    name: str
    operations: int
    value: float
    lower_bound: float
    best_known: float | None
    seconds: float

    @property
    def gap(self) -> float | None:
        """Per cent above the best known."""
        return 100 * (self.value / self.best_known - 1) if self.best_known else None


def shop_paths(folder: Path, match: str = "*", *, besides: Path | None = None) -> list[Path]:
    """The shop files in a folder, and its sub-folders of tables."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    paths = [
        path
        for path in sorted(folder.iterdir())
        if (path.match(match) or Path(path.stem).match(match))
        and not path.name.startswith((".", "~$"))
        and (any(path.glob("*.csv")) if path.is_dir() else path.suffix.lower() in _SUFFIXES)
        and not (besides and path.samefile(besides))
    ]
    if not paths:
        raise InputError(f"{folder} has no shops{'' if match == '*' else f' that match {match!r}'}.")
    return paths


def bench(
    paths: list[Path],
    best_known: Mapping[Path, float],
    options: dict[str, Any],
    cluster: str | None,
    decimal: str | None = None,
) -> Iterator[Row]:
    """Locally each shop has all workers in turn; on a cluster each has one core, and many run at once."""
    solver = _Solver({**options, "workers": 1} if cluster else options)
    with Workers(None if cluster else 1, cluster=cluster) as workers:
        shops = ((path.stem, _read(path, decimal), best_known.get(path)) for path in paths)
        yield from workers.map(solver, shops)


def _read(path: Path, decimal: str | None) -> Shop:
    try:
        return read_shop(path, decimal=decimal)
    except InputError as error:
        if not _OPTION_OF_ONE_SHOP.search(str(error)):
            raise
        advice = (
            f"bench reads such options from a graphshop.toml in the shop's folder. `graphshop inspect {path}` "
            "takes them, and writes that file with --out."
        )
        raise InputError(*error.problems, advice) from error


@dataclass(frozen=True)
class _Solver:
    options: dict[str, Any]

    def __call__(self, task: tuple[str, Any, float | None]) -> Row:
        name, shop, best_known = task
        result = solve(shop, **self.options).result
        assert result is not None
        if result.interrupted:
            raise KeyboardInterrupt
        return Row(name, shop.num_operations, result.value, result.lower_bound, best_known, result.seconds)
