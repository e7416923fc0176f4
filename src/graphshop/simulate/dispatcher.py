"""Live dispatching for a program that runs a shop: tell it what happened, and ask what to start."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from graphshop.dispatch import floor as events
from graphshop.dispatch.floor import GONE, JOB_STATUS, MACHINE_STATUS, RUNNING, TOTALS, admit, rebuilt
from graphshop.dispatch.own_rule import described
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.build import build_problem, without_jobs
from graphshop.engine.machines import machine_tables
from graphshop.engine.precedence import Chain
from graphshop.engine.problem import NONE, Problem
from graphshop.engine.working_time import WindowList
from graphshop.policy.opening import Module
from graphshop.runtime.errors import InputError
from graphshop.runtime.records import joined, table
from graphshop.shop.calendar import FOREVER
from graphshop.shop.clock import Clock
from graphshop.shop.limits import MAX_TICKS
from graphshop.shop.model import Job, Machine, Operation, Shop
from graphshop.shop.traits import MACHINE_TRAITS, refuse_traits
from graphshop.simulate.describer import LiveDescriber
from graphshop.simulate.methods import Method, Policy, open_scorer
from graphshop.simulate.saved import Saved, read_saved

Time = int | float | datetime


class Choice(NamedTuple):
    job: str
    step: str
    score: float  # highest best; -inf past the 16 that the policy looks at


class Dispatcher:
    """Times are ticks, as in `Job`, or datetimes where the clock is dated. They never go back, in questions either.

    An impossible event raises InputError and changes nothing. Jobs that are done are forgotten.
    """

    _floor: events.Floor

    def __init__(
        self,
        machines: Iterable[Machine],
        *,
        method: Method = "policy",
        policy: Policy = None,
        clock: Clock = Clock(),  # noqa: B008 (immutable)
        now: Time = 0,
    ) -> None:
        if isinstance(method, Scorer | Module):
            method, policy = "policy", method
        self._scorer, self._method, self._policy, self._clock = open_scorer(method, policy), method, policy, clock
        self._origin, machines = self._ticks(now), list(machines)
        self._rebuild([], machines, table(JOB_STATUS, 0), _idle(len(machines)), table(TOTALS, 1))

    @property
    def now(self) -> int:
        return self._origin + int(self._floor.totals["now"][0])

    def free_machines(self, time: Time) -> list[str]:
        """Those that can start something now. Serve the first, then ask again: it would lose least to setups."""
        self._set(self._checked(time))
        lost = {name: events.lost_time(self._floor, self._numbers[name]) for name in self._idle_names()}
        return sorted((name for name in lost if lost[name] < FOREVER), key=lost.__getitem__)

    def rank(self, machine: str, time: Time) -> list[Choice]:
        """What the machine could start now, best first. Empty if it is busy, closed, down or away."""
        number, problem, floor = self._machine(machine), self._floor.problem, self._floor
        self._set(self._checked(time))
        if events.lost_time(floor, number) == FOREVER:
            return []
        count = events.list_candidates(floor, number)
        scores = described(self._scorer, self._describer).scoring(floor)(floor).tolist()
        jobs = problem.ops["job"][problem.options["op"][floor.decision.options[:count]]]
        listed = zip(jobs.tolist(), floor.jobs["steps"][jobs].tolist(), scores + [-math.inf] * count, strict=False)
        choices = (
            Choice(self._jobs[job].name, self._jobs[job].operations[at].step, score) for job, at, score in listed
        )
        return sorted(choices, key=lambda choice: -choice.score)

    def arrive(self, job: Job, time: Time) -> None:
        """A job becomes known. It waits for its release, if that is later. A running first step goes on."""
        now = self._checked(time)
        if job.name in self._present:
            raise InputError(f"Job {job.name} is in the shop already.")
        alone = Shop((job,), self._bare_machines, clock=self._clock, now=now)
        _refuse_resources(alone)
        release = max(now, alone.earliest_start(job))
        first, *rest = (replace(operation, pin=None, release=None) for operation in job.operations)
        if running := first.running:
            number = self._free_machine(next(iter(first.durations)))
            nominal = {name: round(left * self._machines[number].efficiency) for name, left in first.durations.items()}
            first = replace(first, durations=nominal, running=None, setup=running.setup_left, family=None)
        known = replace(job, operations=(first, *rest), release=release, ready=None)
        self._floor, kept, _ = admit(self._floor, self._problem_of([known]))
        self._list([*(self._jobs[index] for index in kept), known])
        self._set(now)
        events.arrive(self._floor, len(kept))
        if running:
            self.start(self._machines[number].name, job.name, now)
            self._mount(number, job.operations[0])

    def start(self, machine: str, job: str, time: Time) -> None:
        """The machine begins the job's next step, setup first. It need not be the one that was ranked best."""
        now, number, index = self._checked(time), self._free_machine(machine), self._job(job)
        status, operation = self._floor.jobs[index], self._next_step(index)
        if status["state"] == RUNNING:
            raise InputError(f"Job {job} is running on {self._machines[status['machine']].name}.")
        if machine not in operation.durations:
            raise InputError(f"Job {job}, step {operation.step} can only run on {' or '.join(operation.durations)}.")
        if now < (ready := self._origin + int(status["ready"])):
            raise InputError(f"Job {job} is not ready until {self._clock.text(ready)}.")
        self._set(now)
        problem = self._floor.problem
        first = problem.ops["first_option"][problem.jobs["first_op"][index] + status["steps"]]
        events.start(self._floor, int(first) + list(operation.durations).index(machine))
        self._mount(number, operation)

    def finish(self, job: str, time: Time) -> None:
        """The job's running step has ended."""
        now, index = self._checked(time), self._job(job)
        status = self._floor.jobs[index]
        if status["state"] != RUNNING:
            raise InputError(f"Job {job} is not running: it waits for step {self._next_step(index).step}.")
        if self._floor.machines["down_since"][status["machine"]] != NONE:
            raise InputError(f"Job {job} cannot finish while {self._machines[status['machine']].name} is down.")
        self._set(now)
        events.finish(self._floor, index)
        self._forget_if_gone(job)

    def cancel(self, job: str, time: Time) -> None:
        """A step that is running holds its machine until `finish`."""
        now, index = self._checked(time), self._job(job)
        if self._floor.jobs["cancelled"][index]:
            raise InputError(f"Job {job} has been cancelled already.")
        self._set(now)
        events.cancel(self._floor, index)
        self._forget_if_gone(job)

    def fail(self, machine: str, time: Time) -> None:
        """The machine breaks down. What it runs goes on after the repair."""
        now, status = self._checked(time), self._floor.machines[self._machine(machine)]
        if status["down_since"] != NONE:
            raise InputError(f"Machine {machine} is down already.")
        self._set(now)
        status["down_since"] = now - self._origin

    def repair(self, machine: str, time: Time) -> None:
        now, number = self._checked(time), self._machine(machine)
        if self._floor.machines["down_since"][number] == NONE:
            raise InputError(f"Machine {machine} is not down.")
        self._set(now)
        events.repair(self._floor, number)

    def leave(self, machine: str, time: Time) -> None:
        """The machine finishes what it runs, and starts nothing more until it joins again."""
        now, status = self._checked(time), self._floor.machines[self._machine(machine)]
        if status["away"]:
            raise InputError(f"Machine {machine} has left already.")
        self._set(now)
        status["away"] = True

    def join(self, machine: Machine | str, time: Time, *, like: str | None = None) -> None:
        """A machine that had left, by name; or a new one, which can take any waiting work of the one it is `like`."""
        now = self._checked(time)
        if isinstance(machine, str):
            status = self._floor.machines[self._machine(machine)]
            if not status["away"]:
                raise InputError(f"Machine {machine} is in the shop already.")
            status["away"] = False
        else:
            state, added = self._saved(), _idle(1)
            jobs = state.jobs
            if like is not None:
                added["offered"] = self._floor.machines["offered"][self._machine(like)]
                jobs = [
                    replace(job, operations=tuple(_also_on(op, machine.name, like) for op in job.operations))
                    for job in jobs
                ]
            self._rebuild(
                jobs, [*self._machines, machine], state.job_states, joined([state.machine_states, added]), state.totals
            )
        self._set(now)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, whole or not at all."""
        self._saved().write(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, policy: Policy = None, method: Method | None = None) -> Self:
        """`policy` and `method` take the place of those that were saved, which a file can hold only by name."""
        state = read_saved(path)
        if state.method == "" and method is None:
            raise InputError(f"{path} was saved with a rule of your own. Pass it again as method=.")
        if state.policy == "" and policy is None and method is None:
            raise InputError(f"{path} was saved with a policy that has no file. Pass it again as policy=.")
        method, policy = method or state.method, policy or state.policy
        dispatcher = cls(state.machines, method=method, policy=policy, clock=state.clock, now=state.origin)
        dispatcher._rebuild(state.jobs, state.machines, state.job_states, state.machine_states, state.totals)
        return dispatcher

    def _saved(self) -> Saved:
        floor, present, policy = self._floor, list(self._present.values()), self._policy
        if isinstance(policy, str | os.PathLike):
            policy = os.path.abspath(policy) if os.path.isfile(policy) else str(policy)  # noqa: PTH100, PTH113
        jobs = [self._jobs[index] for index in present]
        states = (floor.jobs.take(present), floor.machines, floor.totals)
        named = policy if policy is None or isinstance(policy, str) else ""
        method = self._method if isinstance(self._method, str) else ""
        return Saved(method, named, self._clock, self._origin, jobs, self._machines, *states)

    def _describer(self) -> LiveDescriber:
        return LiveDescriber([Chain(job, job.operations) for job in self._jobs], self._machines, self._origin)

    def _rebuild(
        self,
        jobs: list[Job],
        machines: list[Machine],
        job_states: np.ndarray,
        machine_states: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        if not machines:
            raise InputError("A dispatcher needs a machine.")
        trial = Job(
            "trial", (Operation("0", {machines[0].name: 0}),)
        )  # so that the machines are checked without jobs too
        shop = Shop(tuple(jobs) or (trial,), tuple(machines), clock=self._clock, now=self._origin)
        _refuse_resources(shop)
        # Each arriving job is checked against these, so that its cost does not grow with the changeover tables.
        self._bare_machines = tuple(replace(machine, changeovers={}, default_changeovers={}) for machine in machines)
        self._machines, self._numbers = machines, {machine.name: number for number, machine in enumerate(machines)}
        self._tables = machine_tables(machines, WindowList(self._origin))
        problem = build_problem(shop, "tardiness", self._tables) if jobs else without_jobs(self._tables)
        machine_states["mounted"] = self._tables.machines["mounted"]
        self._floor = rebuilt(problem, job_states, machine_states, totals)
        self._list(jobs)

    def _problem_of(self, jobs: list[Job]) -> Problem:
        return build_problem(
            Shop(tuple(jobs), self._bare_machines, clock=self._clock, now=self._origin), "tardiness", self._tables
        )

    def _list(self, jobs: list[Job]) -> None:
        self._jobs, self._present = jobs, {job.name: index for index, job in enumerate(jobs)}

    def _forget_if_gone(self, job: str) -> None:
        if self._floor.jobs["state"][self._present[job]] == GONE:
            del self._present[job]

    def _mount(self, number: int, operation: Operation) -> None:
        if operation.family is not None:
            self._machines[number] = replace(self._machines[number], family=operation.family)
            self._floor.machines["mounted"][number] = self._tables.family_row(number, operation.family)

    def _next_step(self, index: int) -> Operation:
        return self._jobs[index].operations[self._floor.jobs["steps"][index]]

    def _idle_names(self) -> list[str]:
        machines = self._floor.machines
        return [
            self._machines[at].name for at in np.flatnonzero((machines["option"] == NONE) & (machines["head"] != NONE))
        ]

    def _job(self, name: str) -> int:
        if name not in self._present:
            raise InputError(f"Job {name} is not in the shop: it has not arrived, or it is done or cancelled.")
        return self._present[name]

    def _machine(self, name: str) -> int:
        if name not in self._numbers:
            raise InputError(f"The shop has no machine {name}.")
        return self._numbers[name]

    def _free_machine(self, name: str) -> int:
        status = self._floor.machines[self._machine(name)]
        for cause, applies in (
            ("busy", status["option"] != NONE),
            ("down", status["down_since"] != NONE),
            ("away", status["away"]),
        ):
            if applies:
                raise InputError(f"Machine {name} is {cause}, so it cannot start anything.")
        return self._numbers[name]

    def _ticks(self, time: Time) -> int:
        if isinstance(time, datetime):
            return self._clock.ticks(time)
        if not (isinstance(time, Real) and abs(time) <= MAX_TICKS and time == int(time)):
            raise InputError(f"{time!r} is not a whole number of ticks. For fractions, use a Clock with decimals.")
        return int(time)

    def _checked(self, time: Time) -> int:
        if (ticks := self._ticks(time)) < self.now:
            raise InputError(f"Time cannot go back, from {self._clock.text(self.now)} to {self._clock.text(ticks)}.")
        return ticks

    def _set(self, now: int) -> None:
        self._floor.totals["now"] = now - self._origin


def _refuse_resources(shop: Shop) -> None:
    refuse_traits(shop, MACHINE_TRAITS, "A dispatcher", "Use solve and replan for such a shop.")


def _idle(count: int) -> np.ndarray:
    return table(MACHINE_STATUS, count, down_since=NONE)


def _also_on(operation: Operation, machine: str, like: str) -> Operation:
    if like not in operation.durations:
        return operation
    return replace(operation, durations={**operation.durations, machine: operation.durations[like]})
