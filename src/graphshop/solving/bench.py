"""Solving every shop in a folder, beside the best values known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from graphshop.formats.shop_folder import read_one_of_many
from graphshop.runtime.workers import Workers
from graphshop.solving.solve import solve


class Row(NamedTuple):
    name: str
    operations: int
    value: float
    lower_bound: float
    best_known: float | None
    seconds: float
    warnings: tuple[str, ...] = ()

    @property
    def gap(self) -> float | None:
        """Per cent above the best known."""
        return 100 * (self.value / self.best_known - 1) if self.best_known else None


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
        shops = ((path.stem, read_one_of_many(path, decimal), best_known.get(path)) for path in paths)
        yield from workers.map(solver, shops)


@dataclass(frozen=True)
class _Solver:
    options: dict[str, Any]

    def __call__(self, task: tuple[str, Any, float | None]) -> Row:
        name, shop, best_known = task
        result = solve(shop, **self.options).result
        assert result is not None
        if result.interrupted:
            raise KeyboardInterrupt
        return Row(
            name, shop.num_operations, result.value, result.lower_bound, best_known, result.seconds, shop.warnings
        )
