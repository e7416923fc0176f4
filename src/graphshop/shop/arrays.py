"""A shop as the flat arrays that kernels read. Times count from the shop's now; an option is an operation's machine."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphshop.runtime.records import record, table
from graphshop.shop.calendar import FOREVER, Calendar
from graphshop.shop.clock import WEEK
from graphshop.shop.model import Machine, Shop

NO_FAMILY = -1
_NOTHING_MOUNTED, _UNLISTED = 0, 1  # the first rows of each machine's changeover table
_WEEKS_LISTED = 26  # later weeks cost a division to look up

JOB = record(
    first_op="i8",
    end_op="i8",
    ready="i8",
    due="i8",  # FOREVER if there is none
    weight="f8",
    target="i8",  # the objective charges `price` for each tick that the job ends after `target`
    price="f8",
)
OPERATION = record(
    job="i8",
    first_option="i8",
    end_option="i8",
    setup="i8",
    lag="i8",
    hold="i8",  # it does not start before this
    shortest="i8",
    span="f8",  # the elapsed time that it is expected to take
    tail="f8",  # the same for all that follows in its job, lags included
    running="?",
    pinned="?",
)
OPTION = record(op="i8", machine="i8", duration="i8", family="i8", share="f8")  # share: how likely it is to be used
MACHINE = record(
    mounted="i8",
    first_changeover="i8",
    families="i8",
    first_window="i8",
    windows="i8",
    weekly="i8",  # this many of its last windows repeat each week
    availability="f8",
)
WINDOW = record(opens="i8", closes="i8")


class ShopArrays(NamedTuple):
    jobs: np.ndarray
    ops: np.ndarray
    options: np.ndarray
    machines: np.ndarray
    windows: np.ndarray
    changeovers: np.ndarray
    makespan: bool  # the objective; otherwise it is the jobs' prices
    mean_duration: float
    mean_span: float
    mean_price: float
    has_changeovers: bool

    @property
    def flexible(self) -> bool:
        return len(self.options) > len(self.ops)

    @property
    def plain(self) -> bool:
        """Whether each option always takes the same elapsed time, and any order of the operations is allowed."""
        always_open = (self.windows["opens"] == 0).all() and (self.windows["closes"] == FOREVER).all()
        return bool(always_open and not (self.has_changeovers or self.ops["running"].any() or self.ops["pinned"].any()))


class FlatMachines(NamedTuple):
    machines: np.ndarray
    windows: np.ndarray
    changeovers: np.ndarray
    families: list[dict[str, int]]  # for each machine, the rows of its changeover table

    def family_row(self, machine: int, family: str) -> int:
        return self.families[machine].get(family, _UNLISTED)


def flatten(shop: Shop, objective: str, machines: FlatMachines | None = None) -> ShopArrays:
    """`machines` are the shop's own, where they have been flattened already."""
    machines = machines or flatten_machines(shop.machines, shop.now)
    return assemble(_jobs(shop, objective), *_operations(shop, machines.families), machines, objective)


def assemble(jobs: np.ndarray, ops: np.ndarray, options: np.ndarray, flat: FlatMachines, objective: str) -> ShopArrays:
    """Complete the tables with all that follows from what they were given."""
    ops["job"] = np.repeat(np.arange(len(jobs)), jobs["end_op"] - jobs["first_op"])
    ops["lag"][jobs["end_op"] - 1] = 0
    _estimate(jobs, ops, options, flat.machines)
    return ShopArrays(
        jobs,
        ops,
        options,
        *flat[:3],
        makespan=objective == "makespan",
        mean_duration=float(options["share"] @ options["duration"]) / len(ops) or 1.0,
        mean_span=float(ops["span"].mean()) or 1.0,
        mean_price=float(jobs["price"].mean()) or 1.0,
        has_changeovers=bool(flat.changeovers.any()),
    )


def without_jobs(flat: FlatMachines) -> ShopArrays:
    empty = table(JOB, 0), table(OPERATION, 0), table(OPTION, 0)
    return ShopArrays(*empty, *flat[:3], False, 1.0, 1.0, 1.0, bool(flat.changeovers.any()))


def _jobs(shop: Shop, objective: str) -> np.ndarray:
    lengths = np.array([len(job.operations) for job in shop.jobs])
    jobs = table(
        JOB,
        len(lengths),
        first_op=lengths.cumsum() - lengths,
        end_op=lengths.cumsum(),
        ready=[shop.earliest_start(job) - shop.now for job in shop.jobs],
        due=[FOREVER if job.due is None else job.due - shop.now for job in shop.jobs],
        weight=[job.weight for job in shop.jobs],
        target=FOREVER,
    )
    if objective == "tardiness":
        jobs["target"], jobs["price"] = jobs["due"], jobs["weight"] * (jobs["due"] < FOREVER)
    elif objective == "flowtime":
        # Up to a constant, flow time is tardiness against the instant from which each job can run.
        jobs["target"], jobs["price"] = jobs["ready"], 1.0
    return jobs


def _operations(shop: Shop, families: list[dict[str, int]]) -> tuple[np.ndarray, np.ndarray]:
    operations = [operation for job in shop.jobs for operation in job.operations]
    number = {machine.name: index for index, machine in enumerate(shop.machines)}
    counts = np.array([len(operation.durations) for operation in operations])
    ops = table(
        OPERATION,
        len(operations),
        first_option=counts.cumsum() - counts,
        end_option=counts.cumsum(),
        setup=[op.running.setup_left if op.running else op.setup for op in operations],
        lag=[op.lag for op in operations],
        hold=[0 if op.pin is None else op.pin - shop.now for op in operations],
        running=[op.running is not None for op in operations],
        pinned=[op.pin is not None for op in operations],
    )
    options = table(
        OPTION,
        counts.sum(),
        op=np.repeat(np.arange(len(ops)), counts),
        machine=[number[name] for op in operations for name in op.durations],
        duration=[duration for op in operations for duration in op.durations.values()],
        family=[
            NO_FAMILY if op.family is None else families[number[name]].get(op.family, _UNLISTED)
            for op in operations
            for name in op.durations
        ],
    )
    return ops, options


def _estimate(jobs: np.ndarray, ops: np.ndarray, options: np.ndarray, machines: np.ndarray) -> None:
    """Fill in what can be expected before any machine is chosen: good plans rarely use a much slower one."""
    op, firsts = options["op"], ops["first_option"]
    availability = machines["availability"][options["machine"]]
    ops["shortest"] = np.minimum.reduceat(options["duration"], firsts)
    speed = np.divide(ops["shortest"][op], options["duration"], out=np.ones(len(op)), where=options["duration"] > 0)
    appeal = speed**4 * availability
    options["share"] = appeal / np.add.reduceat(appeal, firsts)[op]
    ops["span"] = np.add.reduceat(options["share"] * (options["duration"] + ops["setup"][op]) / availability, firsts)
    done = np.cumsum(ops["span"] + ops["lag"])
    ops["tail"] = done[jobs["end_op"] - 1][ops["job"]] - done + ops["lag"]


def flatten_machines(given: Sequence[Machine], now: int) -> FlatMachines:
    """Machines that share a calendar or a changeover table share its arrays too."""
    machines = table(MACHINE, len(given))
    windows: list[tuple[int, int]] = []
    calendars: dict[Calendar, tuple[int, int]] = {}
    matrices: list[np.ndarray] = []
    tables: dict[int, tuple[int, dict[str, int]]] = {}
    families, cells = [], 0
    for row, machine in zip(machines, given, strict=True):
        if machine.calendar not in calendars:
            listed = _windows(machine.calendar, now)
            calendars[machine.calendar] = len(windows), len(listed)
            windows += listed
        if id(machine.changeovers) not in tables:
            numbers, matrix = _changeover_matrix(machine.changeovers)
            tables[id(machine.changeovers)] = cells, numbers
            matrices.append(matrix.ravel())
            cells += matrix.size
        row["first_window"], row["windows"] = calendars[machine.calendar]
        row["first_changeover"], numbers = tables[id(machine.changeovers)]
        row["families"] = len(numbers) + 2
        row["mounted"] = _NOTHING_MOUNTED if machine.family is None else numbers.get(machine.family, _UNLISTED)
        row["weekly"], row["availability"] = len(machine.calendar.shifts or ()), _availability(machine)
        families.append(numbers)
    return FlatMachines(machines, np.array(windows, WINDOW), np.concatenate(matrices), families)


def _availability(machine: Machine) -> float:
    return sum(end - start for start, end in machine.calendar.shifts or [(0, WEEK)]) / WEEK


def _windows(calendar: Calendar, now: int) -> list[tuple[int, int]]:
    """Working time from now until well past the last downtime, so that the last week listed is an ordinary one."""
    ordinary = max(now + _WEEKS_LISTED * WEEK, max((end for _, end in calendar.downtime), default=now) + 2 * WEEK)
    listed = []
    for opens, closes in calendar.windows(now):
        listed.append((opens - now, FOREVER if closes == FOREVER else closes - now))
        if opens > ordinary:
            break
    return listed


def _changeover_matrix(changeovers: Mapping[tuple[str | None, str], int]) -> tuple[dict[str, int], np.ndarray]:
    names = dict.fromkeys(family for pair in changeovers for family in pair if family is not None)
    numbers = {name: number for number, name in enumerate(names, start=_UNLISTED + 1)}
    matrix = np.zeros((len(numbers) + 2, len(numbers) + 2), np.int64)
    for (before, after), ticks in changeovers.items():
        matrix[_NOTHING_MOUNTED if before is None else numbers[before], numbers[after]] = ticks
    return numbers, matrix
