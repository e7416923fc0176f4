"""Several methods on the same replications of a fab."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphshop.runtime.budget import Budget
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers
from graphshop.shop.fab import Fab
from graphshop.simulate.comparison import Estimate, estimate_mean
from graphshop.simulate.fab.methods import Method, MethodLike, open_method
from graphshop.simulate.fab.overload import Overload, find_overload
from graphshop.simulate.fab.results import CycleTimes, FabRun, FamilyUse
from graphshop.simulate.fab.simulation import DEFAULT_DAYS, FabSimulation, refuse_bad_days
from graphshop.simulate.methods import plain_name

MAX_REPLICATIONS = 1000


class Product(NamedTuple):
    """The cycle times of one product and priority: each figure's mean over the runs, and the mean's margin."""

    times: CycleTimes
    margin: float | None


@dataclass(frozen=True)
class FabOutcome:
    """One method's replications."""

    method: str
    runs: list[FabRun]

    def estimate(self, measure: str) -> Estimate | None:
        """Of `wip`, `finished`, `queue_time_missed`, `cycle_time` or `on_time`; None if no run has it."""
        values = [value for run in self.runs if (value := getattr(run, measure)) is not None]
        return estimate_mean(values) if values else None

    def difference(self, other: "FabOutcome", measure: str) -> Estimate | None:
        """This method's measure less the other's. Replications are paired, which narrows the interval."""
        pairs = ((getattr(a, measure), getattr(b, measure)) for a, b in zip(self.runs, other.runs, strict=True))
        values = [own - theirs for own, theirs in pairs if own is not None and theirs is not None]
        return estimate_mean(values) if values else None

    def products(self) -> dict[tuple[str, int], Product]:
        found = {}
        for key in dict.fromkeys(key for run in self.runs for key in run.cycle_times):
            columns = list(zip(*(run.cycle_times[key] for run in self.runs if key in run.cycle_times), strict=True))
            means = CycleTimes._make(np.mean(column, axis=0).tolist() for column in columns)
            found[key] = Product(means, estimate_mean(columns[1]).margin)
        return found

    def families(self) -> dict[str, FamilyUse]:
        """Means over the runs, bottlenecks first."""
        means = np.mean([list(run.families.values()) for run in self.runs], axis=0).tolist()
        uses = zip(self.runs[0].families, map(FamilyUse._make, means), strict=True)
        return dict(sorted(uses, key=lambda pair: (-round(pair[1].utilisation, 3), -pair[1].wait)))

    def overload(self) -> Overload | None:
        return find_overload(self.runs)


class _InterruptedError(Exception):
    pass


def compare_fab(
    fab: Fab,
    methods: Sequence[MethodLike] = ("rule:fab",),
    *,
    days: float = DEFAULT_DAYS,
    warm_up: float = 0,
    replications: int = 5,
    seed: int = 0,
    workers: int | None = None,
    on_progress: Callable[[str, int, int], None] | None = None,
) -> list[FabOutcome]:
    """Replication k has the seed `seed + k`. Ctrl-C keeps the replications that every method has finished, if any."""
    refuse_bad_days(fab, days, warm_up)
    if not 1 <= replications <= MAX_REPLICATIONS:
        raise InputError(f"A fab's replications must be from 1 to {MAX_REPLICATIONS:,}, not {replications}.")
    opened = _open_methods(methods, fab)
    tasks = [(method, seed + k) for k in range(replications) for method in opened]
    budget, reached = Budget(), [0] * len(tasks)

    def run(task: int) -> FabRun:
        def report(day: int) -> None:
            if budget.spent:
                raise _InterruptedError
            if on_progress and day > reached[task]:
                reached[task] = day
                on_progress("simulating", sum(reached), int(days) * len(tasks))

        return FabSimulation(fab, *tasks[task], days, warm_up).run(report)

    runs: list[FabRun] = []
    with budget.stopped_by_ctrl_c(), Workers(workers) as pool:
        try:
            runs.extend(pool.map(run, range(len(tasks))))
        except _InterruptedError:
            if len(runs) < len(opened):
                raise KeyboardInterrupt from None
        finally:
            budget.stop()  # after an error in one run, the others need not finish
    whole = runs[: len(runs) - len(runs) % len(opened)]
    return [FabOutcome(method.name, whole[place :: len(opened)]) for place, method in enumerate(opened)]


def _open_methods(methods: Sequence[MethodLike], fab: Fab) -> list[Method]:
    """Each once, under a name of its own: two functions may well both be called `<lambda>`."""
    if isinstance(methods, str) or not methods:
        raise InputError('Give the methods as a list, such as ["rule:fab", "rule:qtcr"].')
    unique = dict.fromkeys(plain_name(method) if isinstance(method, str) else method for method in methods)
    opened, seen = [], Counter[str]()
    for method in (open_method(method, fab) for method in unique):
        seen[method.name] += 1
        opened.append(method._replace(name=f"{method.name} {seen[method.name]}") if seen[method.name] > 1 else method)
    return opened
