"""One run of a shop over time. It holds the jobs that are present and one batch of those to come."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.floor import COMING, Floor, admit, empty_floor
from graphshop.engine.build import without_jobs
from graphshop.engine.machines import MachineTables
from graphshop.engine.problem import Problem
from graphshop.runtime.errors import InputError
from graphshop.runtime.records import joined, table
from graphshop.shop.calendar import FOREVER
from graphshop.simulate.disturbances import Disturbances, refuse_too_many_breakdowns
from graphshop.simulate.world import JOB_EVENTS, LOG_ENTRY, STATISTICS, World


class Batch(NamedTuple):
    jobs: Problem  # in order of release
    keys: np.ndarray  # each job's random numbers follow from its key


class Stream(NamedTuple):
    """Machines, and the jobs that will come to them."""

    names: Sequence[str]
    machines: MachineTables
    now: int
    batches: Iterator[Batch]
    measured: tuple[int, int] = (0, FOREVER)  # the first job that counts, and the first that no longer does
    unit: int = 1  # ticks in the unit of the measures


class Measures(NamedTuple):
    """Means over the measured jobs, or over the time in which they arrived. Times are in the shop's units."""

    tardiness: float  # weighted
    flow_time: float
    work_in_progress: float
    utilisation: float  # of the shifts, setups included
    setups: float  # for each operation


class Simulation(Rollout):
    def __init__(self, stream: Stream, disturbances: Disturbances, seed: int, *, log: int = 0) -> None:
        """`log` is room for so many operations done; with 0, none are kept."""
        self._stream, self._disturbances, self._seed = stream, disturbances, seed
        floor = empty_floor(without_jobs(stream.machines))
        machines = disturbances.machine_events(stream.names, stream.now, seed)
        floor.machines["away"] = (machines["joins"] > 0) | (machines["leaves"] == 0)
        statistics = table(STATISTICS, 1, more=True, next_cancel=FOREVER, pause=FOREVER)
        statistics["first_measured"], statistics["end_measured"] = stream.measured
        statistics["uptime"], statistics["repair_time"] = disturbances.uptime or 0, disturbances.repair_time or 0
        self.world = World(floor, table(JOB_EVENTS, 0), np.zeros(0), machines, table(LOG_ENTRY, log), statistics)

    @property
    def process(self) -> World:
        return self.world

    @property
    def situation(self) -> Floor:
        return self.world.floor

    @property
    def is_over(self) -> bool:
        statistics, floor = self.world.statistics[0], self.world.floor
        return not (statistics["more"] or statistics["coming"] < len(floor.jobs) or floor.totals["present"][0])

    def pause_at(self, time: int) -> None:
        """From then on there is no decision, until a later time is given."""
        self.world.statistics["pause"] = time

    def refill(self) -> bool:
        """Once the jobs at hand have all arrived, fetch the next batch."""
        world = self.world
        if not world.statistics["more"][0] or world.statistics["coming"][0] < len(world.jobs):
            return False
        if (batch := next(self._stream.batches, None)) is None:
            world.statistics["more"] = False
            return True
        self._refuse_what_would_never_end(batch.jobs)
        floor, jobs, ops = admit(world.floor, batch.jobs)
        draws = batch.jobs, batch.keys, self._seed
        serials = floor.totals["jobs"][0] + np.arange(len(batch.keys))
        events = table(JOB_EVENTS, len(serials), serial=serials, cancel_at=self._disturbances.cancellations(*draws))
        factors = np.concatenate([world.factors[ops], self._disturbances.duration_factors(*draws)])
        self.world = world._replace(floor=floor, jobs=joined([world.jobs.take(jobs), events]), factors=factors)
        world.statistics["coming"] = np.count_nonzero(floor.jobs["state"] != COMING)
        return True

    def measures(self) -> Measures:
        statistics, unit = self.world.statistics[0], self._stream.unit
        jobs, elapsed = max(1, int(statistics["completed"])), max(1.0, float(statistics["elapsed"]))
        return Measures(
            float(statistics["tardiness"]) / jobs / unit,
            float(statistics["flow"]) / jobs / unit,
            float(statistics["job_time"]) / elapsed,
            float(statistics["busy"] / self._stream.machines.machines["availability"].sum()) / elapsed,
            int(statistics["setups"]) / max(1, int(statistics["started"])),
        )

    def _refuse_what_would_never_end(self, jobs: Problem) -> None:
        leaves = self.world.machines["leaves"][jobs.options["machine"]] < FOREVER
        if (stranded := np.logical_and.reduceat(leaves, jobs.ops["first_option"]) & ~jobs.ops["running"]).any():
            name = self._stream.names[jobs.options["machine"][jobs.ops["first_option"][stranded.argmax()]]]
            raise InputError(f"Machine {name} cannot leave: some operation has no other machine that stays.")
        if uptime := self._disturbances.uptime:
            waited = max(jobs.jobs["ready"][-1], self.world.machines["joins"].max()) - self.situation.totals["now"][0]
            machine_time = (float(waited) + jobs.ops["lag"].sum()) * len(jobs.machines) + jobs.ops["span"].sum()
            refuse_too_many_breakdowns(machine_time, uptime, listed=False)
