"""Everything that is wrong with a shop, as sentences that name the place."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from typing import TYPE_CHECKING

from graphshop.runtime.messages import cut_short
from graphshop.shop.calendar import Calendar
from graphshop.shop.clock import DAY, WEEK
from graphshop.shop.limits import MAX_TICKS, MAX_YEARS, refuse_too_large

if TYPE_CHECKING:
    from graphshop.shop.model import Job, Operation, Progress, Shop

_MOST_NAMED = 3  # steps, where many share one cause


def problems_of(shop: Shop) -> list[str]:
    """A shop that is too large is refused at once, since checking the rest would take long."""
    options = sum(len(operation.durations) for job in shop.jobs for operation in job.operations)
    refuse_too_large(
        operations=shop.num_operations, options=options, machines=len(shop.machines), people=len(shop.people)
    )
    if not shop.jobs:
        return ["The shop has no operations left to plan."]
    checks = _resource_problems, _job_problems, _running_problems, _staffing_problems, _assembly_problems
    return [problem for check in checks for problem in check(shop)] or list(_horizon_problems(shop))


def _resource_problems(shop: Shop) -> Iterator[str]:
    for what, named in (("jobs", shop.jobs), ("machines", shop.machines), ("people", shop.people)):
        yield from (f"Two {what} are named {name}." for name in _repeated(each.name for each in named))
    changeover_tables = {id(machine.changeovers): machine for machine in reversed(shop.machines)}
    for machine in changeover_tables.values():
        if not all(map(_is_span, machine.changeovers.values())):
            yield f"Machine {machine.name}: a changeover must be a whole number of ticks, 0 or more."
    for machine in shop.machines:
        for what, value in (("efficiency", machine.efficiency), ("capacity", machine.capacity)):
            if value is not None and not 1e-9 < value < math.inf:
                yield f"Machine {machine.name} has {what} {value}; it must be above 0."
    for owner, calendar in _calendars(shop):
        if calendar.shifts and not shop.clock.dated:
            yield f"{owner} has weekly shifts, so the shop's times must be dates."
    for person in shop.people:
        if not person.name or ";" in person.name:
            yield f'A person is named "{person.name}". A name cannot be empty or hold a ";", which separates names.'
    for tool, copies in shop.tools.items():
        if not _is_span(copies):
            yield f"Tool {tool} has {copies} copies; it must be a whole number."
    users: dict[str, list[str]] = {}
    for job in shop.jobs:
        for operation in job.operations:
            if operation.tool is not None:
                users.setdefault(operation.tool, []).append(_step(job, operation))
    for tool, steps in users.items():
        if not shop.tools.get(tool):
            lack = "has no copies" if tool in shop.tools else "is not among the shop's tools"
            yield f"Tool {tool} {lack}, but is needed by {_some(steps)}."


def _job_problems(shop: Shop) -> Iterator[str]:
    for job in shop.jobs:
        if not job.operations:
            yield f"Job {job.name} has no operations."
        if not (math.isfinite(job.weight) and job.weight >= 0):
            yield f"Job {job.name} has weight {job.weight}; it must be 0 or more."
        if not all(instant is None or _is_instant(instant) for instant in (job.release, job.due, job.ready)):
            yield f"Job {job.name} has a release or due time that is not a whole number of ticks within {MAX_TICKS:,}."
        yield from (f"Job {job.name} has step {step} twice." for step in _repeated(op.step for op in job.operations))
        for index, operation in enumerate(job.operations):
            for problem in _operation_problems(shop, job, index):
                yield f"Job {job.name}, step {operation.step} {problem}."


def _operation_problems(shop: Shop, job: Job, index: int) -> Iterator[str]:
    operation = job.operations[index]
    if operation.outside:
        yield from _outside_problems(shop, operation)
    elif not operation.durations:
        yield "has no machine"
    for name, duration in operation.durations.items():
        if name not in shop.machines_by_name:
            yield f"needs machine {name}, which the shop does not have"
        if not _is_span(duration):
            yield f"has duration {duration}; it must be a whole number of ticks, 0 or more"
    if not (_is_span(operation.setup) and _is_span(operation.lag)):
        yield "has a setup or lag that is not a whole number of ticks, 0 or more"
    if operation.running:
        if not _is_span(operation.running.setup_left):
            yield "has a remaining setup that is not a whole number of ticks, 0 or more"
        yield from _progress_problems(shop, operation.running)
        if index > 0 if operation.after is None else operation.after:
            yield "is running, but an earlier step is not complete"
        if operation.components:
            yield f"is running, but its component {operation.components[0]} is not complete"
        if len(operation.durations) > 1:
            yield "is running, so it needs exactly one machine"
    if operation.pin is not None and (operation.running or not _is_instant(operation.pin)):
        yield "is pinned, so it cannot be running, and its start must be a whole number of ticks"
    if operation.release is not None and not _is_instant(operation.release):
        yield "has an earliest start that is not a whole number of ticks"
    if isinstance(operation.after, str) or isinstance(operation.components, str):
        yield "has one text for `after` or `components`; give a tuple of names"
    elif operation.after and (unknown := set(operation.after) - {earlier.step for earlier in job.operations[:index]}):
        yield f"follows step {min(unknown)}, which is not listed before it"
    if not (_is_span(operation.crew) and 0 <= operation.attention <= 1):
        yield f"has a crew of {operation.crew} at attention {operation.attention}; give a whole crew, and 0 to 1"
    if operation.size is not None and not 0 <= operation.size < math.inf:
        yield f"has size {operation.size}; it must be 0 or more"
    if operation.operators is not None:
        yield from _operator_problems(shop, operation)


def _progress_problems(shop: Shop, progress: Progress) -> Iterator[str]:
    starts, text = [start for start in (progress.setup_start, progress.start) if start is not None], shop.clock.text
    if not all(map(_is_instant, starts)):
        yield "is running since a time that is not a whole number of ticks"
    elif starts and max(starts) > shop.now:
        yield f"is running since {text(max(starts))}, which is after now ({text(shop.now)})"
    elif starts != sorted(starts):
        yield f"has a setup that began at {text(starts[0])}, after its run did ({text(starts[1])})"
    elif progress.start is not None and progress.setup_left:
        yield "has begun its run, so none of its setup can be left"


def _outside_problems(shop: Shop, operation: Operation) -> Iterator[str]:
    assert operation.outside
    if not shop.clock.dated:
        yield "is outside work, which counts working days, so the shop's times must be dates"
    if not (_is_span(operation.outside.days) and operation.outside.days <= 365 * MAX_YEARS // 7):
        yield f"is outside for {operation.outside.days} days; give a whole number of working days, 0 or more"
    if operation.durations or operation.setup or operation.tool or operation.operators:
        yield "is outside work, so it takes no machine, setup, tool or operator"


def _operator_problems(shop: Shop, operation: Operation) -> Iterator[str]:
    operators, people = operation.operators or {}, {person.name for person in shop.people}
    if operators.keys() != operation.durations.keys() or not all(operators.values()):
        yield "must list operators for each of its machines, and for no other"
    elif not all(_is_span(duration) for durations in operators.values() for duration in durations.values()):
        yield "has an operator's duration that is not a whole number of ticks, 0 or more"
    if unknown := {name for durations in operators.values() for name in durations} - people:
        yield f"needs operator {min(unknown)}, whom the shop does not have"
    if operation.crew != 1 or not operation.attended or operation.size is not None:
        yield "lists its operators, so it takes a crew of one, and cannot be unattended or share a load"


def _running_problems(shop: Shop) -> Iterator[str]:
    running = [operation for job in shop.jobs for operation in job.operations if operation.running]
    for name in _repeated(name for operation in running for name in operation.durations):
        load = [operation for operation in running if name in operation.durations]
        capacity = shop.machines_by_name[name].capacity if name in shop.machines_by_name else None
        if capacity is None or any(operation.size is None for operation in load):
            yield f"Two operations are running on {name}. A machine does one thing at a time."
        elif len({operation.family for operation in load}) > 1:
            yield f"The load that is running on {name} mixes families."
        elif (size := sum(operation.size or 0 for operation in load)) > capacity + 1e-6:
            yield (
                f"The load that is running on {name} is larger than its capacity of {capacity:g}: its {len(load)} "
                f"steps take {size:g}. Check that their sizes are in the capacity's unit."
            )
    for tool, count in Counter(operation.tool for operation in running if operation.tool).items():
        if 0 < shop.tools.get(tool, 0) < count:
            yield f"{count} running operations hold tool {tool}, of which there are only {shop.tools[tool]}."


def _staffing_problems(shop: Shop) -> Iterator[str]:
    """One sentence for each work centre and crew, however many steps it holds up."""
    unstaffed: dict[tuple[str, int, int], list[str]] = {}
    for job in shop.jobs if shop.people else ():
        for operation in job.operations:
            machines = [shop.machines_by_name[name] for name in operation.durations if name in shop.machines_by_name]
            if not machines or operation.operators is not None or not _is_span(operation.crew):
                continue
            setup = operation.running.setup_left if operation.running else operation.setup
            needed = operation.crew if operation.attended else int(bool(setup))
            if (most := max(len(shop.skilled[machine.name]) for machine in machines)) < needed:
                skill = " or ".join(dict.fromkeys(machine.work_centre or machine.name for machine in machines))
                unstaffed.setdefault((skill, most, needed if most else 1), []).append(_step(job, operation))
    for (skill, most, needed), steps in unstaffed.items():
        if most:
            have = "one person has" if most == 1 else f"{most} people have"
            yield f"Only {have} the skill {skill}, but a crew of {needed} is needed by {_some(steps)}."
        else:
            yield f"No one has the skill {skill}, which is needed by {_some(steps)}."


def _assembly_problems(shop: Shop) -> Iterator[str]:
    if not shop.components:
        return
    needs = {job.name: {name for op in job.operations for name in op.components} for job in shop.jobs}
    for name in sorted(shop.components - needs.keys()):
        parents = " and ".join(parent for parent, components in needs.items() if name in components)
        yield f"Job {parents} needs the component {name}, which the shop does not have."
    while True:
        try:
            TopologicalSorter(needs).prepare()
            return
        except CycleError as error:
            loop = error.args[1]
            yield f"These orders feed one another in a loop: {' feeds '.join(loop)}."
            needs[loop[1]].remove(loop[0])


def _horizon_problems(shop: Shop) -> Iterator[str]:
    """Keep every plan's times far from overflow, and calendars short enough to walk."""
    limit = MAX_YEARS * 365 * DAY if shop.clock.dated else MAX_TICKS
    beyond = f"more than {MAX_YEARS} years" if shop.clock.dated else f"more than {shop.clock.text(limit)}"
    share = {m.name: sum(end - start for start, end in m.calendar.shifts or [(0, WEEK)]) / WEEK for m in shop.machines}
    tables = {id(machine.changeovers): machine.changeovers for machine in shop.machines}
    longest_changeover = {key: max(table.values(), default=0) for key, table in tables.items()}
    load = dict.fromkeys(share, 0.0)
    for job in shop.jobs:
        length = shop.earliest_start(job) - shop.now
        for operation in job.operations:
            longest = 0.0
            for name in operation.durations:
                machine = shop.machines_by_name[name]
                setup = operation.setup + longest_changeover[id(machine.changeovers)]
                slowest = (
                    max(times := operation.operators[name], key=times.__getitem__) if operation.operators else None
                )
                span = (machine.run_time(operation, slowest) + setup) / share[name]
                load[name] += span / len(operation.durations)
                longest = max(longest, span)
            held = max(operation.pin or shop.now, operation.release or shop.now) - shop.now
            length = max(length, held) + int(longest) + operation.lag
        if length > limit:
            yield f"Job {job.name} would end {beyond} from now. Check its times and their unit."
    work = {f"Machine {name}": time for name, time in load.items()}
    for owner, calendar in _calendars(shop):
        if max(work.get(owner, 0), (calendar.last_exception or shop.now) - shop.now) > limit:
            yield f"{owner} has work or downtime for {beyond}. Check the times and their unit."
    if not shop.clock.dated and sum(load.values()) > 64 * MAX_TICKS:
        yield "The shop's durations are too large to add up. Use a larger unit of time."
    if not _is_instant(shop.now):
        yield f"Now must be a whole number of ticks within {MAX_TICKS:,}."


def _calendars(shop: Shop) -> Iterator[tuple[str, Calendar]]:
    yield from ((f"Machine {machine.name}", machine.calendar) for machine in shop.machines)
    yield from ((f"Person {person.name}", person.calendar) for person in shop.people)


def _step(job: Job, operation: Operation) -> str:
    return f"job {job.name}, step {operation.step}"


def _some(steps: list[str]) -> str:
    return cut_short(steps, _MOST_NAMED, separator="; ")


def _is_instant(value: int) -> bool:
    return (type(value) is int or isinstance(value, Integral)) and -MAX_TICKS <= value <= MAX_TICKS


def _is_span(value: int) -> bool:
    return (type(value) is int or isinstance(value, Integral)) and 0 <= value <= MAX_TICKS


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
