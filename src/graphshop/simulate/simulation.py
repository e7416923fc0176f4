"""One run of a shop over time. It holds the jobs that are present and one batch of those to come."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphshop.runtime.errors import InputError
from graphshop.runtime.records import joined, table
from graphshop.shop.arrays import FlatMachines, ShopArrays, without_jobs
from graphshop.shop.calendar import FOREVER
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.floor import COMING, admit, empty_floor
from graphshop.simulate.world import COURSE, DONE, JOB_FATE, World, begin, next_decision

_MOST_BREAKDOWNS = 10**7  # in one batch


class Batch(NamedTuple):
    jobs: ShopArrays  # in order of release
    keys: np.ndarray  # from which each draws its luck


class Stream(NamedTuple):
    """Machines, and the jobs that will come to them."""

    names: Sequence[str]
    machines: FlatMachines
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


class Simulation:
    def __init__(self, stream: Stream, disturbances: Disturbances, seed: int, *, log: int = 0) -> None:
        """`log` is room for so many operations done; with 0, none are kept."""
        self._stream, self._disturbances, self._seed = stream, disturbances, seed
        self.shop = without_jobs(stream.machines)
        self.floor = empty_floor(self.shop)
        fates = disturbances.machine_fates(stream.names, stream.now, seed)
        self.floor.machines["away"] = (fates["joins"] > 0) | (fates["leaves"] == 0)
        course = table(COURSE, 1, more=True, next_cancel=FOREVER)
        course["first_measured"], course["end_measured"] = stream.measured
        course["uptime"], course["repair_time"] = disturbances.uptime or 0, disturbances.repair_time or 0
        self.world = World(table(JOB_FATE, 0), np.zeros(0), fates, table(DONE, log), course)

    def next_decision(self) -> int:
        """The number of candidates of the next real choice, or 0 at the end."""
        while not (count := next_decision(self.shop, self.floor, self.world)) and self.refill():
            pass
        return count

    def take(self, candidate: int) -> None:
        begin(self.shop, self.floor, self.world, int(self.floor.candidates[candidate]))

    def refill(self) -> bool:
        """Once the jobs at hand have all arrived, fetch the next batch. Return whether the run goes on."""
        world = self.world
        if not world.course["more"][0]:
            return False
        if (batch := next(self._stream.batches, None)) is None:
            world.course["more"] = False
            return True
        self._refuse_what_would_never_end(batch.jobs)
        self.shop, self.floor, jobs, ops = admit(self.shop, self.floor, batch.jobs)
        luck = batch.jobs, batch.keys, self._seed
        serials = self.floor.totals["jobs"][0] + np.arange(len(batch.keys))
        fates = table(JOB_FATE, len(serials), serial=serials, cancel_at=self._disturbances.cancellations(*luck))
        stretches = np.concatenate([world.stretches[ops], self._disturbances.stretches(*luck)])
        self.world = world._replace(jobs=joined([world.jobs.take(jobs), fates]), stretches=stretches)
        world.course["coming"] = np.count_nonzero(self.floor.jobs["state"] != COMING)
        return True

    def measures(self) -> Measures:
        course, unit = self.world.course[0], self._stream.unit
        jobs, elapsed = max(1, int(course["completed"])), max(1.0, float(course["elapsed"]))
        return Measures(
            float(course["tardiness"]) / jobs / unit,
            float(course["flow"]) / jobs / unit,
            float(course["job_time"]) / elapsed,
            float(course["busy"] / self.shop.machines["availability"].sum()) / elapsed,
            int(course["setups"]) / max(1, int(course["started"])),
        )

    def _refuse_what_would_never_end(self, jobs: ShopArrays) -> None:
        leaves = self.world.machines["leaves"][jobs.options["machine"]] < FOREVER
        if (stranded := np.logical_and.reduceat(leaves, jobs.ops["first_option"]) & ~jobs.ops["running"]).any():
            name = self._stream.names[jobs.options["machine"][jobs.ops["first_option"][stranded.argmax()]]]
            raise InputError(f"Machine {name} cannot leave: some operation has no other machine that stays.")
        if uptime := self._disturbances.uptime:
            waited = max(jobs.jobs["ready"][-1], self.world.machines["joins"].max()) - self.floor.totals["now"][0]
            if (
                (float(waited) + jobs.ops["lag"].sum()) * len(jobs.machines) + jobs.ops["span"].sum()
            ) / uptime > _MOST_BREAKDOWNS:
                raise InputError(f"This uptime would mean more than {_MOST_BREAKDOWNS:,} breakdowns. Check its unit.")
