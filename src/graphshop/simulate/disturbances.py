"""How a run differs from its plan. Each job and machine draws its own random numbers, whatever the method."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from graphshop.engine.problem import Problem
from graphshop.runtime.errors import InputError
from graphshop.runtime.randomness import random_state
from graphshop.runtime.records import table
from graphshop.shop.calendar import FOREVER, Interval
from graphshop.shop.model import Machine, Shop
from graphshop.simulate.world import MACHINE_EVENTS, draw_breakdown

_CANCELLED_WITHIN = 3  # times the job's work, from its release
_MOST_TIME = 10**12
_LONGEST_REPAIR = 10  # uptimes
# A compiled loop draws each breakdown as it comes, which costs only time. Listed as downtime, each also takes memory.
_MOST_DRAWN, _MOST_LISTED = 10**7, 200_000


@dataclass(frozen=True, kw_only=True)
class Disturbances:
    """None by default. Times are in the shop's ticks."""

    noise: float = 0.0  # the standard deviation of a duration, as a share of it; durations are lognormal
    uptime: float | None = None  # the mean time from a machine's repair to its next failure; exponential
    repair_time: float | None = None  # likewise
    cancelled: float = 0.0  # the share of jobs that are cancelled some time after their release
    joins: Mapping[str, int] = field(default_factory=dict)  # when a machine that is absent at first joins
    leaves: Mapping[str, int] = field(default_factory=dict)  # after this it starts nothing more

    def __post_init__(self) -> None:
        if not (0 <= self.noise <= 3 and 0 <= self.cancelled <= 1):
            raise InputError("The noise must be from 0 to 3, and the share of cancelled jobs from 0 to 1.")
        if (self.uptime is None) != (self.repair_time is None):
            raise InputError("Breakdowns need both an uptime and a repair time.")
        uptime, repair_time = (1 if time is None else time for time in (self.uptime, self.repair_time))
        if not 0 < repair_time <= _LONGEST_REPAIR * uptime <= _LONGEST_REPAIR * _MOST_TIME:
            raise InputError(f"A repair time must be above 0, and at most {_LONGEST_REPAIR} times the uptime.")

    def duration_factors(self, jobs: Problem, keys: np.ndarray, seed: int) -> np.ndarray:
        if not self.noise:
            return np.ones(len(jobs.ops))
        steps = np.arange(len(jobs.ops)) - jobs.jobs["first_op"][jobs.ops["job"]]
        variance = math.log1p(self.noise**2)
        return np.exp(ndtri(_uniform(seed, keys[jobs.ops["job"]], steps + 2)) * variance**0.5 - variance / 2)

    def cancellations(self, jobs: Problem, keys: np.ndarray, seed: int) -> np.ndarray:
        if not self.cancelled:
            return np.full(len(keys), FOREVER)
        work = np.add.reduceat(jobs.ops["shortest"], jobs.jobs["first_op"])
        when = jobs.jobs["ready"] + 1 + (_uniform(seed, keys, 1) * _CANCELLED_WITHIN * work).astype(np.int64)
        return np.where(_uniform(seed, keys, 0) < self.cancelled, when, FOREVER)

    def machine_events(self, names: Sequence[str], now: int, seed: int) -> np.ndarray:
        if unknown := sorted({*self.joins, *self.leaves} - set(names)):
            raise InputError(f"The shop has no machine {unknown[0]}, so it can neither join nor leave.")
        events = table(
            MACHINE_EVENTS,
            len(names),
            joins=[max(0, self.joins.get(name, now) - now) for name in names],
            leaves=[max(0, self.leaves[name] - now) if name in self.leaves else FOREVER for name in names],
            fails=FOREVER,
        )
        if self.uptime is None or self.repair_time is None:
            events["repaired"] = FOREVER
        else:
            events["random"] = [random_state(seed, key_of(name)) for name in names]
            for machine in range(len(names)):
                draw_breakdown(events, machine, float(self.uptime), float(self.repair_time))
        return events

    def breakdowns(self, machine: str, now: int, until: int, seed: int) -> list[Interval]:
        """Those that a run with this seed meets before `until`."""
        events = Disturbances(uptime=self.uptime, repair_time=self.repair_time).machine_events([machine], now, seed)
        found = []
        while self.uptime and self.repair_time and now + events["fails"][0] < until:
            found.append((now + int(events["fails"][0]), now + int(events["repaired"][0])))
            draw_breakdown(events, 0, float(self.uptime), float(self.repair_time))
        return found

    stretches, machine_fates = duration_factors, machine_events  # the names under which they were released


def refuse_too_many_breakdowns(machine_time: float, uptime: float, *, listed: bool) -> None:
    """`machine_time` is the length of the run, summed over the machines."""
    most = _MOST_LISTED if listed else _MOST_DRAWN
    if machine_time / uptime > most:
        raise InputError(f"This uptime would mean more than {most:,} breakdowns, which is the limit. Check its unit.")


def with_breakdowns(shop: Shop, disturbances: Disturbances, until: int, seed: int) -> tuple[Machine, ...]:
    """The shop's machines, with their breakdowns as downtime."""
    stops = (
        (m, (*m.calendar.downtime, *disturbances.breakdowns(m.name, shop.now, until, seed))) for m in shop.machines
    )
    return tuple(replace(machine, calendar=replace(machine.calendar, downtime=downtime)) for machine, downtime in stops)


def key_of(name: str) -> int:
    """A generated job is known by its number alone, and has the same random numbers once that is its name."""
    return int(name) if name.isdecimal() and len(name) < 18 else zlib.crc32(name.encode())


def _uniform(seed: int, keys: np.ndarray, draw: np.ndarray | int) -> np.ndarray:
    """A number between 0 and 1 for each key and draw."""
    bits = random_state(seed)
    for value in (keys, draw, 0):
        bits = (bits + np.asarray(value, np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits ^= bits >> np.uint64(27)
    return ((bits >> np.uint64(12)) + 0.5) * 2.0**-52
