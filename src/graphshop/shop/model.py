"""A shop: what has to be made, and on what. All times are whole ticks of the shop's clock."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from numbers import Integral

from graphshop.runtime.errors import InputError
from graphshop.shop.calendar import Calendar
from graphshop.shop.clock import DAY, WEEK, Clock

MAX_OPERATIONS = 1_000_000
MAX_OPTIONS = 5_000_000
MAX_MACHINES = 10_000
MAX_TICKS = 2**53  # beyond this a float no longer holds every tick
MAX_YEARS = 200  # of a dated shop's work on one machine, and between now and a release, pin or downtime


@dataclass(frozen=True, slots=True)
class Progress:
    """An operation is on its machine already: it goes first, and its duration is what remains.

    In a replan it also keeps the starts that are past, and the rest of a setup that has begun.
    """

    setup_left: int = 0
    setup_start: int | None = None
    start: int | None = None


@dataclass(frozen=True, slots=True)
class Operation:
    """One step of a job, with its duration on each machine that can do it."""

    step: str
    durations: Mapping[str, int]
    _: KW_ONLY
    family: str | None = None
    setup: int = 0  # always needed, on top of the changeover between families
    lag: int = 0  # elapsed time before the job's next step
    running: Progress | None = None
    pin: int | None = None  # the instant at which it must start
    extra: Mapping[str, str] = field(default_factory=dict)  # columns that travel to the output


@dataclass(frozen=True, slots=True)
class Job:
    """An order: the operations that remain, in the order in which they run."""

    name: str
    operations: tuple[Operation, ...]
    _: KW_ONLY
    release: int | None = None  # None: now
    due: int | None = None
    weight: float = 1.0
    ready: int | None = None  # the end of a lag that follows a step already complete
    extra: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "operations", tuple(self.operations))


@dataclass(frozen=True, slots=True)
class Machine:
    """A machine does one thing at a time.

    `changeovers` maps (from family, to family) to a setup time. From None is the first setup of a machine with
    nothing mounted. A pair that is left out takes no time.
    """

    name: str
    _: KW_ONLY
    calendar: Calendar = field(default_factory=Calendar)
    family: str | None = None  # mounted now
    changeovers: Mapping[tuple[str | None, str], int] = field(default_factory=dict)
    work_centre: str | None = None


@dataclass(frozen=True)
class Shop:
    """Jobs and machines, validated when made. Nothing is planned before `now`."""

    jobs: tuple[Job, ...] = field(repr=False)
    machines: tuple[Machine, ...] = field(repr=False)
    _: KW_ONLY
    name: str = "shop"
    clock: Clock = field(default_factory=Clock)
    now: int = 0
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)  # what the reader assumed

    def __post_init__(self) -> None:
        object.__setattr__(self, "jobs", tuple(self.jobs))
        object.__setattr__(self, "machines", tuple(self.machines))
        if problems := list(_size_problems(self)) or list(_problems(self)) or list(_horizon_problems(self)):
            raise InputError(*problems)

    @cached_property
    def num_operations(self) -> int:
        return sum(len(job.operations) for job in self.jobs)

    @cached_property
    def machines_by_name(self) -> Mapping[str, Machine]:
        return {machine.name: machine for machine in self.machines}

    def earliest_start(self, job: Job) -> int:
        """When the job's first remaining operation may begin. One that is running has been released."""
        if job.operations[0].running:
            return self.now
        return max(instant for instant in (self.now, job.release, job.ready) if instant is not None)


def _size_problems(shop: Shop) -> Iterator[str]:
    options = sum(len(operation.durations) for job in shop.jobs for operation in job.operations)
    for count, limit, what in (
        (shop.num_operations, MAX_OPERATIONS, "operations"),
        (options, MAX_OPTIONS, "pairs of operation and eligible machine"),
        (len(shop.machines), MAX_MACHINES, "machines"),
    ):
        if count > limit:
            yield f"The shop has {count:,} {what}; the limit is {limit:,}."
    if not shop.jobs:
        yield "The shop has no operations left to plan."


def _problems(shop: Shop) -> Iterator[str]:
    yield from (f"Two jobs are named {name}." for name in _repeated(job.name for job in shop.jobs))
    yield from (f"Two machines are named {name}." for name in _repeated(machine.name for machine in shop.machines))
    for machine in shop.machines:
        if not all(map(_is_span, machine.changeovers.values())):
            yield f"Machine {machine.name}: a changeover must be a whole number of ticks, 0 or more."
        if machine.calendar.shifts is not None and not shop.clock.dated:
            yield f"Machine {machine.name} has weekly shifts, so the shop's times must be dates."
    for job in shop.jobs:
        yield from (f"Job {job.name} {problem}." for problem in _job_problems(job))
        for index, operation in enumerate(job.operations):
            for problem in _operation_problems(shop, operation, index):
                yield f"Job {job.name}, step {operation.step} {problem}."
    firsts = (job.operations[0] for job in shop.jobs if job.operations)
    for name in _repeated(name for operation in firsts if operation.running for name in operation.durations):
        yield f"Two operations are running on {name}. A machine does one thing at a time."


def _job_problems(job: Job) -> Iterator[str]:
    if not job.operations:
        yield "has no operations"
    if not (math.isfinite(job.weight) and job.weight >= 0):
        yield f"has weight {job.weight}; it must be 0 or more"
    if not all(instant is None or _is_instant(instant) for instant in (job.release, job.due, job.ready)):
        yield f"has a release or due time that is not a whole number of ticks within {MAX_TICKS:,}"
    yield from (f"has step {step} twice" for step in _repeated(operation.step for operation in job.operations))


def _operation_problems(shop: Shop, operation: Operation, index: int) -> Iterator[str]:
    if not operation.durations:
        yield "has no machine"
    for name, duration in operation.durations.items():
        if name not in shop.machines_by_name:
            yield f"needs machine {name}, which the shop does not have"
        if not _is_span(duration):
            yield f"has duration {duration}; it must be a whole number of ticks, 0 or more"
    if not (_is_span(operation.setup) and _is_span(operation.lag)):
        yield "has a setup or lag that is not a whole number of ticks, 0 or more"
    if operation.running and not _is_span(operation.running.setup_left):
        yield "has a remaining setup that is not a whole number of ticks, 0 or more"
    if operation.running and index > 0:
        yield "is running, but an earlier step is not complete"
    if operation.running and len(operation.durations) > 1:
        yield "is running, so it needs exactly one machine"
    if operation.pin is not None and (operation.running or not _is_instant(operation.pin)):
        yield "is pinned, so it cannot be running, and its start must be a whole number of ticks"


def _horizon_problems(shop: Shop) -> Iterator[str]:
    """Keep every plan's times far from overflow, and calendars short enough to walk."""
    limit = MAX_YEARS * 365 * DAY if shop.clock.dated else MAX_TICKS
    beyond = f"more than {MAX_YEARS} years" if shop.clock.dated else f"more than {shop.clock.text(limit)}"
    share = {m.name: sum(end - start for start, end in m.calendar.shifts or [(0, WEEK)]) / WEEK for m in shop.machines}
    changeover = {machine.name: max(machine.changeovers.values(), default=0) for machine in shop.machines}
    load = dict.fromkeys(share, 0.0)
    for job in shop.jobs:
        length = shop.earliest_start(job) - shop.now
        for operation in job.operations:
            longest = 0.0
            for name, duration in operation.durations.items():
                span = (duration + operation.setup + changeover[name]) / share[name]
                load[name] += span / len(operation.durations)
                longest = max(longest, span)
            length = max(length, (operation.pin or shop.now) - shop.now) + int(longest) + operation.lag
        if length > limit:
            yield f"Job {job.name} would end {beyond} from now. Check its times and their unit."
    for machine in shop.machines:
        last_stop = max((end for _, end in machine.calendar.downtime), default=shop.now)
        if max(load[machine.name], last_stop - shop.now) > limit:
            yield f"Machine {machine.name} has work or downtime for {beyond}. Check the times and their unit."
    if not shop.clock.dated and sum(load.values()) > 64 * MAX_TICKS:
        yield "The shop's durations are too large to add up. Use a larger unit of time."
    if not _is_instant(shop.now):
        yield f"Now must be a whole number of ticks within {MAX_TICKS:,}."


def _is_instant(value: int) -> bool:
    return (type(value) is int or isinstance(value, Integral)) and -MAX_TICKS <= value <= MAX_TICKS


def _is_span(value: int) -> bool:
    return (type(value) is int or isinstance(value, Integral)) and 0 <= value <= MAX_TICKS


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
