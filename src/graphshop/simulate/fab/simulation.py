"""One run of a fab. It keeps the lots that are in the fab, and of the others only their results."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.runtime.errors import InputError
from graphshop.runtime.randomness import random_state
from graphshop.runtime.records import joined, table
from graphshop.shop.fab import MAX_DAYS, MAX_LOTS_IN_PROCESS, MAX_LOTS_RELEASED, MINUTES_A_DAY, Fab
from graphshop.simulate.fab.arrays import initial_state, with_another_future, with_more_lots
from graphshop.simulate.fab.family_use import family_totals, family_use
from graphshop.simulate.fab.methods import Method, MethodLike, open_method
from graphshop.simulate.fab.names import Names
from graphshop.simulate.fab.process import FabProcess, FabSituation
from graphshop.simulate.fab.results import FINISHED_LOT, FabRun, History, Stoppage, Visit
from graphshop.simulate.fab.state import NONE, TICKS_A_DAY, FabState

DEFAULT_DAYS = 365

_FEWEST_PERIODS, _MOST_PERIODS = 8, 200
_DECISIONS_AT_ONCE = 2000
_EVENTS_AT_ONCE = 100_000  # about 10 ms, after which Ctrl-C and the progress bar get a turn


class _Sample(NamedTuple):
    lot_time: float
    finished: int
    queues: np.ndarray


def simulate_fab(
    fab: Fab,
    method: MethodLike = "rule:fab",
    *,
    days: float = DEFAULT_DAYS,
    warm_up: float = 0,
    seed: int = 0,
    trace: bool = False,
) -> FabRun:
    """Run the fab for `days`, the first `warm_up` of which are not measured.

    `method` is a rule's name, "policy", "policy:FILE", or a function that scores a `FabCandidate`, highest first. With
    `trace`, the result keeps every visit and outage.
    """
    refuse_bad_days(fab, days, warm_up)
    return FabSimulation(fab, open_method(method, fab), seed, days, warm_up, trace=trace).run()


def refuse_bad_days(fab: Fab, days: float, warm_up: float) -> None:
    if not 0.001 <= days <= MAX_DAYS:
        raise InputError(f"The number of days must be from 0.001 to {MAX_DAYS:,}, not {days:g}.")
    if not 0 <= warm_up * TICKS_A_DAY <= days * TICKS_A_DAY - 2:
        raise InputError(f"The warm-up is part of the {days:g} days, so it must be from 0 to less than that.")
    if sum(order.lots_between(0, days * MINUTES_A_DAY) for order in fab.orders) > MAX_LOTS_RELEASED:
        raise InputError(
            f"In {days:g} days order.txt releases more than {MAX_LOTS_RELEASED:,} lots, which is the limit. "
            "Check REPEAT and its unit, or simulate fewer days."
        )


class FabSimulation(Rollout):
    """The kernels run from one stop to the next, and at each stop the measures so far are noted.

    `start` is the last state of an earlier run with the same ranking. The days and the warm-up then count from there.
    """

    def __init__(
        self,
        fab: Fab,
        method: Method,
        seed: int,
        days: float,
        warm_up: float = 0,
        *,
        trace: bool = False,
        start: FabState | None = None,
    ) -> None:
        self._started = time.perf_counter()
        self.state = (
            with_another_future(start, seed) if start else initial_state(fab, method.ranking, seed, traced=trace)
        )
        self.state.families["may_wait"] = method.may_wait
        now = int(self.state.run_state["now"][0])
        self._fab, self._method, self._seed = fab, method, seed
        self._days, self._warm_up = (days + now / TICKS_A_DAY, warm_up + now / TICKS_A_DAY) if now else (days, warm_up)
        self._end, self._measured_from = now + round(days * TICKS_A_DAY), now + round(warm_up * TICKS_A_DAY)
        periods = max(_FEWEST_PERIODS, math.ceil(days / math.ceil(days / _MOST_PERIODS)))
        self._edges = np.linspace(now, self._end, periods + 1).round().astype(np.int64)
        self._stops = sorted({*self._edges.tolist(), self._measured_from} - {now}, reverse=True)
        self._finished = 0
        self._samples = {now: self._sample()}
        self._totals_before: np.ndarray | float = family_totals(self.state) if start else 0.0
        self._lots = [table(FINISHED_LOT, 0)]
        self._names = Names(fab) if trace else None
        self._visits: list[Visit] = []
        self._stoppages: list[Stoppage] = []
        self._go_on()

    @property
    def process(self) -> FabProcess:
        return FabProcess(self.state)

    @property
    def situation(self) -> FabSituation:
        return FabSituation.of(self.state)

    def run(self, on_progress: Callable[[int], None] = lambda day: None) -> FabRun:
        """`on_progress` is told the day many times a second, and may raise to end the run."""
        advance = self._method.scorer.advancing(self, 0.0, random_state(self._seed))
        while not advance(_DECISIONS_AT_ONCE):
            on_progress(int(self.state.run_state["now"][0] // TICKS_A_DAY))
        return self.result()

    def refill(self) -> bool:
        self._collect()
        reached_stop = self.state.run_state["events_left"][0] >= 0
        if self._stops and reached_stop:
            stop = self._stops.pop()
            self._samples[stop] = self._sample()
            if stop == self._measured_from:
                self._totals_before = family_totals(self.state)
        return self._go_on()

    def result(self) -> FabRun:
        first, last = self._samples[self._measured_from], self._samples[self._end]
        edges, elapsed, lots = self._edges, self._end - self._measured_from, joined(self._lots)
        lot_time, finished, queues = map(np.array, zip(*(self._samples[edge] for edge in edges), strict=True))
        return FabRun(
            fab=self._fab,
            method=self._method.name,
            seed=self._seed,
            days=self._days,
            warm_up=self._warm_up,
            wip=(last.lot_time - first.lot_time) / elapsed,
            finished=last.finished - first.finished,
            families=family_use(self._fab, family_totals(self.state) - self._totals_before, elapsed),
            history=History(edges[1:] / TICKS_A_DAY, np.diff(lot_time) / np.diff(edges), np.diff(finished), queues[1:]),
            seconds=time.perf_counter() - self._started,
            finished_lots=lots[np.lexsort((lots["number"], lots["order"], lots["release"]))],
            held_by_minimum_runs=self._held_by_minimum_runs(),
            visits=self._visits,
            stoppages=self._stoppages,
        )

    def _sample(self) -> _Sample:
        return _Sample(
            float(self.state.run_state["lot_time"][0]), self._finished, self.state.families["waiting"].copy()
        )

    def _go_on(self) -> bool:
        if self._stops:
            self.state.run_state["until"], self.state.run_state["events_left"] = self._stops[-1], _EVENTS_AT_ONCE
        return bool(self._stops)

    def _collect(self) -> None:
        """Take the results out of the kernels' arrays, and see that those have room to go on."""
        state = self.state
        done = state.results[: state.run_state["results"][0]]
        self._finished += len(done)
        if len(lots := done[done["order"] != NONE]):
            days = {name: lots[name] / TICKS_A_DAY for name in ("release", "due", "end")}
            self._lots.append(table(FINISHED_LOT, len(lots), order=lots["order"], number=lots["number"], **days))
        state.run_state["results"] = 0
        if self._names:
            self._visits += self._names.visits(state)
            self._stoppages += self._names.stoppages(state)
            state.run_state["traced_visits"] = state.run_state["traced_stoppages"] = 0
        if state.run_state["in_process"][0] > MAX_LOTS_IN_PROCESS:
            family = self._fab.families[state.families["waiting"].argmax()].name
            raise InputError(
                f"The fab is overloaded: on day {state.run_state['now'][0] // TICKS_A_DAY + 1:,} it holds more than "
                f"{MAX_LOTS_IN_PROCESS:,} lots, which is the limit. The longest queue is at {family}."
            )
        if state.run_state["first_unused"][0] == NONE:
            self.state = with_more_lots(state)

    def _held_by_minimum_runs(self) -> tuple[str, ...]:
        """Once no lot is moving or still to be released: the families whose tools wait to complete a minimum run."""
        orders, families, tools = self.state.orders, self.state.families, self.state.tools
        if (orders["released"] < orders["total"]).any() or families["waiting"].sum() < self.state.run_state[
            "in_process"
        ]:
            return ()
        waiting = np.unique(tools["family"][tools["is_free"] & (tools["run_left"] > 0)])
        return tuple(self._fab.families[index].name for index in waiting if families["waiting"][index])
