"""What every benchmark layout comes down to: numbered machines and durations, job by job."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TypeVar

from graphshop.runtime.errors import InputError
from graphshop.shop.clock import MAX_DECIMALS, Clock, count_decimals
from graphshop.shop.limits import MAX_TICKS, refuse_too_large
from graphshop.shop.model import Job, Machine, Operation, Shop

Duration = int | Decimal
Route = list[dict[int, Duration]]  # for each step, the duration on each eligible machine
Matrix = list[list[Duration]]
Instance = TypeVar("Instance")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)


class LayoutError(ValueError):
    """A problem whose file and line the caller knows."""


def duration(token: str) -> Duration:
    if token.isdecimal() and len(token) < 16:
        return int(token)
    if not _NUMBER.fullmatch(token):
        raise LayoutError(f'"{token[:40]}" is not a number')
    value = Decimal(token)
    if not 0 <= value <= MAX_TICKS:
        raise LayoutError(f"{token[:40]} is {'negative' if value < 0 else f'too large; the limit is {MAX_TICKS:,}'}")
    if count_decimals(value) > MAX_DECIMALS:
        raise LayoutError(f"{token[:40]} has more than {MAX_DECIMALS} decimals; round it")
    return int(value) if value == int(value) else value


def whole(token: str, what: str) -> int:
    value = duration(token)
    if not isinstance(value, int):
        raise LayoutError(f"{token} is not a whole number, as {what} must be")
    return value


def options(pairs: Iterable[tuple[str, str]]) -> dict[int, Duration]:
    """One step's durations from (machine, duration) pairs."""
    step: dict[int, Duration] = {}
    for machine, time in pairs:
        number, value = whole(machine, "a machine"), duration(time)
        if step.setdefault(number, value) != value:
            raise LayoutError(f"an operation has two durations on machine {machine}")
    if not step:
        raise LayoutError("an operation has no machine")
    return step


def clock_for(times: Iterable[Duration]) -> Clock:
    """The coarsest clock on which all these times are whole ticks."""
    return Clock(decimals=max((count_decimals(time) for time in times if type(time) is not int), default=0))


def build_shop(name: str, routes: Sequence[Route], machines: Sequence[int], setups: Sequence[Matrix] = ()) -> Shop:
    """`setups` has a matrix for each machine, over all operations: each operation is then a family of its own."""
    pairs = sum(len(step) for route in routes for step in route)
    refuse_too_large(operations=sum(map(len, routes)), options=pairs, machines=len(machines))
    times = [time for route in routes for step in route for time in step.values()]
    times += [time for matrix in setups for row in matrix for time in row]
    clock = clock_for(times)
    unit, names = clock.unit, {machine: str(machine) for machine in machines}
    jobs = tuple(
        Job(
            str(job),
            tuple(
                Operation(
                    str(index),
                    {names[machine]: int(time * unit) for machine, time in step.items()},
                    family=f"{job}.{index}" if setups else None,
                )
                for index, step in enumerate(route)
            ),
        )
        for job, route in enumerate(routes)
    )
    if not setups:
        return Shop(jobs, tuple(map(Machine, names.values())), name=name, clock=clock)
    operations = [operation for job in jobs for operation in job.operations]
    equipped = (
        Machine(machine, changeovers=_changeovers(machine, operations, matrix, unit))
        for machine, matrix in zip(names.values(), setups, strict=True)
    )
    return Shop(jobs, tuple(equipped), name=name, clock=clock)


def pick_instance(file: str, instances: Mapping[str, Instance], wanted: str | int | None) -> tuple[str, Instance]:
    """One of a file's instances, by name or by position from 1."""
    names = list(instances)
    known = {str(position): name for position, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
    if wanted is None and len(names) == 1:
        wanted = 1
    if name := known.get(str(wanted).casefold()):
        return name, instances[name]
    problem = f"holds {len(names)} instances" if wanted is None else f'has no instance "{wanted}"'
    raise InputError(f"{file} {problem}. Pick one with --instance, by name or position from 1: {', '.join(names)}.")


def _changeovers(
    machine: str, operations: list[Operation], matrix: Matrix, unit: int
) -> dict[tuple[str | None, str], int]:
    eligible = [(index, str(step.family)) for index, step in enumerate(operations) if machine in step.durations]
    return {
        (before, after): int(matrix[row][column] * unit)
        for row, before in eligible
        for column, after in eligible
        if row != column
    }
