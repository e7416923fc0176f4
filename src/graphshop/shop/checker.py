"""Whether a plan keeps every rule. Plain code that shares nothing with the solvers, so that it can catch them."""

from collections.abc import Iterator
from numbers import Integral

from graphshop.shop.calendar import Calendar
from graphshop.shop.model import Job, Machine, Operation, Shop
from graphshop.shop.plan import Plan, Task

Key = tuple[str, str]


def check(plan: Plan) -> list[str]:
    """Each violation as a sentence; an empty list for a valid plan. Waiting is allowed anywhere."""
    shop = plan.shop
    operations = {(job.name, operation.step): operation for job in shop.jobs for operation in job.operations}
    tasks: dict[Key, Task] = {}
    violations = []
    for task in plan.tasks:
        key = task.job, task.step
        if key not in operations:
            violations.append(f"{_name(task)} is not an open operation of this shop.")
        elif key in tasks:
            violations.append(f"{_name(task)} is planned more than once.")
        else:
            tasks[key] = task
    for job in shop.jobs:
        violations += _job_violations(shop, job, tasks)

    queues: dict[str, list[Task]] = {machine.name: [] for machine in shop.machines}
    for key, task in tasks.items():
        if task.machine not in operations[key].durations:
            eligible = " or ".join(operations[key].durations)
            violations.append(f"{_name(task)} is on machine {task.machine}, but can only run on {eligible}.")
        elif not _in_order(task):
            violations.append(f"{_name(task)} needs whole times in the order setup start, start, end.")
        else:
            queues[task.machine].append(task)
    for machine in shop.machines:
        queue = sorted(queues[machine.name], key=lambda task: (task.setup_start, task.end))
        violations += _machine_violations(shop, machine, queue, operations)
    return violations


def _job_violations(shop: Shop, job: Job, tasks: dict[Key, Task]) -> Iterator[str]:
    at = shop.clock.text
    previous, lag = None, 0
    for operation in job.operations:
        task = tasks.get((job.name, operation.step))
        if task is None:
            yield f"Job {job.name}, step {operation.step} is missing from the plan."
            continue
        if operation.pin is not None and task.start != operation.pin:
            yield f"{_name(task)} is pinned to {at(operation.pin)}, but starts at {at(task.start)}."
        if previous is None:
            yield from _early_violations(shop, job, operation, task)
        elif task.setup_start < previous.end:
            yield f"{_begins(shop, task)}, before step {previous.step} ends at {at(previous.end)}."
        elif task.setup_start < previous.end + lag:
            yield f"{_begins(shop, task)}, before the lag after step {previous.step} ends at {at(previous.end + lag)}."
        previous, lag = task, operation.lag


def _early_violations(shop: Shop, job: Job, operation: Operation, task: Task) -> Iterator[str]:
    """Of a job's first task: it keeps the starts that are past, and begins nothing else too soon."""
    at = shop.clock.text
    if progress := operation.running:
        began = progress.start if progress.setup_start is None else progress.setup_start
        for what, past, planned in (("setup", began, task.setup_start), ("run", progress.start, task.start)):
            if past is not None and planned != past:
                yield f"{_name(task)}: its {what} began at {at(past)}, but the plan says {at(planned)}."
            elif past is None and planned < shop.now:
                yield f"{_name(task)}: its {what} is planned for {at(planned)}, before now ({at(shop.now)})."
        return
    for limit, what in ((job.release, "the job's release"), (job.ready, "the end of its lag"), (shop.now, "now")):
        if limit is not None and task.setup_start < limit:
            yield f"{_begins(shop, task)}, before {what} ({at(limit)})."
            return


def _machine_violations(
    shop: Shop, machine: Machine, queue: list[Task], operations: dict[Key, Operation]
) -> Iterator[str]:
    family, holder = machine.family, None
    for task in queue:
        operation = operations[task.job, task.step]
        if holder is not None and task.setup_start < holder.end:
            yield (
                f"{_begins(shop, task)} on {machine.name}, which is busy with job {holder.job}, "
                f"step {holder.step} until {shop.clock.text(holder.end)}."
            )
        elif holder is not None and operation.running:
            yield f"{_name(task)} is running on {machine.name}, so it goes before job {holder.job}, step {holder.step}."
        if operation.running:
            setup = operation.running.setup_left
        elif operation.family is None:
            setup = operation.setup
        else:
            setup = operation.setup + machine.changeovers.get((family, operation.family), 0)
        yield from _work_violations(shop, machine, task, operation, setup)
        if operation.family is not None:
            family = operation.family
        if holder is None or task.end >= holder.end:
            holder = task


def _work_violations(shop: Shop, machine: Machine, task: Task, operation: Operation, setup: int) -> Iterator[str]:
    calendar, span, duration = machine.calendar, shop.clock.span_text, operation.durations[machine.name]
    setup_start, start = task.setup_start, task.start
    if operation.running:  # what remains counts from now
        setup_start, start = max(setup_start, shop.now), max(start, shop.now)
        if task.end < shop.now:
            yield f"{_name(task)} is running, but ends before now ({shop.clock.text(shop.now)})."
            return
    if setup and (given := calendar.working_time(setup_start, start)) < setup:
        yield f"{_name(task)} needs a setup of {span(setup)} on {machine.name}, but has {span(given)} of working time."
    if (given := calendar.working_time(start, task.end)) != duration:
        yield f"{_name(task)} takes {span(duration)} on {machine.name}, but has {span(given)} of working time."
    if not calendar.always_open:
        for what, instant, work in (("setup", task.setup_start, setup), ("run", task.start, duration)):
            if work and instant >= shop.now and _closed(calendar, instant):
                yield f"{_name(task)}: its {what} starts at {shop.clock.text(instant)}, when {machine.name} is closed."


def _closed(calendar: Calendar, instant: int) -> bool:
    return calendar.working_time(instant, instant + 1) == 0


def _in_order(task: Task) -> bool:
    plain = type(task.setup_start) is type(task.start) is type(task.end) is int
    return (
        plain or all(isinstance(time, Integral) for time in task[3:])
    ) and task.setup_start <= task.start <= task.end


def _name(task: Task) -> str:
    return f"Job {task.job}, step {task.step}"


def _begins(shop: Shop, task: Task) -> str:
    return f"{_name(task)} begins at {shop.clock.text(task.setup_start)}"
