"""A plan as rules and searches pass it around, and its way to and from a `Plan`."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphshop.runtime.compiling import kernel
from graphshop.runtime.records import record, table
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.calendar import Calendar
from graphshop.shop.model import Shop
from graphshop.shop.plan import Plan, Task
from graphshop.shop.timing import mounted_after, setup_time, timing

TIMES = record(setup_start="i8", start="i8", end="i8", setup="i8")
MACHINE_STATE = record(free="i8", mounted="i8", window="i8")


class Cost(NamedTuple):
    """Lower is better, field by field."""

    missed: int  # ticks by which pinned operations start late
    value: float  # the objective, in ticks
    finish: int


class Solution(NamedTuple):
    order: np.ndarray  # all operations, each after those before it in its job and on its machine
    choice: np.ndarray  # each operation's option
    times: np.ndarray
    cost: Cost

    def in_time_order(self) -> np.ndarray:
        """`order`, sorted by when work on each operation begins."""
        return self.order[np.argsort(self.times["setup_start"][self.order], kind="stable")]


def decode(shop: ShopArrays, order: np.ndarray, choice: np.ndarray) -> Solution:
    """Run each operation, in the given order, as early as it can."""
    order, choice = order.astype(np.int64), choice.astype(np.int64)
    times = table(TIMES, len(order))
    _decode(shop, order, choice, table(MACHINE_STATE, len(shop.machines), mounted=shop.machines["mounted"]), times)
    ends = times["end"][shop.jobs["end_op"] - 1]
    finish = int(ends.max())
    value = finish if shop.makespan else shop.jobs["price"] @ np.maximum(0, ends - shop.jobs["target"])
    missed = (times["start"] - shop.ops["hold"])[shop.ops["pinned"]].sum()
    return Solution(order, choice, times, Cost(int(missed), float(value), finish))


def best_of(solutions: Iterable[Solution]) -> Solution:
    return min(solutions, key=lambda solution: solution.cost)


@kernel
def _decode(shop: ShopArrays, order: np.ndarray, choice: np.ndarray, machines: np.ndarray, times: np.ndarray) -> None:
    for op in order:
        option, job, row = choice[op], shop.jobs[shop.ops[op].job], times[op]
        machine = machines[shop.options[option].machine]
        ready = job.ready if op == job.first_op else times[op - 1].end + shop.ops[op - 1].lag
        row.setup = setup_time(shop, option, machine.mounted)
        row.setup_start, row.start, row.end, machine.window = timing(
            shop, option, max(ready, machine.free), machine.mounted, machine.window
        )
        machine.free, machine.mounted = row.end, mounted_after(shop, option, machine.mounted)


def to_plan(shop: Shop, arrays: ShopArrays, solution: Solution) -> Plan:
    steps = [(job.name, operation) for job in shop.jobs for operation in job.operations]
    order = solution.in_time_order()
    machines = arrays.options["machine"][solution.choice[order]].tolist()
    held = (arrays.ops["hold"][order] > 0).tolist()
    tasks = []
    for op, number, is_held, times in zip(order.tolist(), machines, held, solution.times[order].tolist(), strict=True):
        (job, operation), machine = steps[op], shop.machines[number]
        setup_start, start, end, setup = times[0] + shop.now, times[1] + shop.now, times[2] + shop.now, times[3]
        if is_held and setup:
            setup_start = _just_in_time(machine.calendar, setup_start, start, setup)
        if past := operation.running:
            start = start if past.start is None else past.start
            setup_start = min(setup_start, start) if past.setup_start is None else past.setup_start
        tasks.append(Task(job, operation.step, machine.name, setup_start, start, end))
    return Plan(shop, tuple(tasks))


def _just_in_time(calendar: Calendar, earliest: int, start: int, setup: int) -> int:
    """Where an operation is held back, its setup waits with it."""
    for opens, closes in reversed(list(calendar.windows(earliest, start))):
        if setup <= closes - opens:
            return closes - setup
        setup -= closes - opens
    return earliest
