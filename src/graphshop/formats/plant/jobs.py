"""Jobs as they stand now: without the steps that are complete, and with those that are running."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from graphshop.formats.plant.amounts import is_outside, machines_of
from graphshop.formats.plant.orders import Order, rank_weights
from graphshop.formats.plant.reading import Reading, natural_order, some
from graphshop.formats.plant.routes import BEGUN, FINISHED, Step
from graphshop.formats.plant.steps import Plant, build_operation
from graphshop.shop.limits import refuse_too_large
from graphshop.shop.model import Job, Operation, Progress

Route = list[tuple[Step, Operation]]


def leave_out(routes: Mapping[str, list[Step]], orders: Mapping[str, Order], reading: Reading) -> dict[str, str]:
    """Settle each step's status. Returns the orders that are not to be planned, each with its status."""
    unplanned = {name: status for name, order in orders.items() if (status := order.left_out_as)}
    for name, steps in ((name, steps) for name, steps in routes.items() if name not in unplanned):
        for step in steps:
            step.settle_status(step.get("quantity", orders[name].values.get("quantity")))
            if step.status == "held":
                unplanned.setdefault(name, "On Hold" if step.get("hold") else step.row_with("status").text("status"))
        _complete_those_before(steps, reading)
    for status in dict.fromkeys(unplanned.values()):
        names = [name for name in unplanned if unplanned[name] == status]
        reading.note(f'Not planned, with the status "{status}": {some(names)}.')
    return {name: unplanned[name] for name in sorted(unplanned, key=natural_order)}


def build_jobs(routes: Mapping[str, list[Step]], orders: Mapping[str, Order], plant: Plant, now: int) -> list[Job]:
    """`routes` are those of the orders that are to be planned."""
    reading = plant.reading
    names = sorted(routes, key=lambda name: (orders[name].values.get("sort_order", 0), natural_order(name)))
    open_steps = {name: [step for step in routes[name] if step.status not in FINISHED] for name in names}
    _refuse_too_much([step for steps in open_steps.values() for step in steps], plant)
    remaining: dict[str, Route] = {}
    for name, steps in open_steps.items():
        built = [(step, build_operation(step, plant, orders[name].values.get("quantity"))) for step in steps]
        remaining[name] = [(step, operation) for step, operation in built if operation is not None]
    _mark_running(remaining, plant, now)
    _note_statuses(routes, reading)
    ranked = (order.values for order in orders.values() if "weight" not in order.values)
    weights = rank_weights((values.get("priority") for values in ranked), reading)
    return [
        Job(
            name,
            tuple(operation for _, operation in route),
            release=(values := orders[name].values).get("release"),
            due=values.get("due"),
            weight=float(values.get("weight", weights.get(values.get("priority"), 1))),
            ready=values.get("held_until", _ready(routes[name], route[0][0], reading)),
            extra=orders[name].extra,
        )
        for name, route in remaining.items()
        if route
    ]


def _refuse_too_much(steps: Sequence[Step], plant: Plant) -> None:
    pairs = sum(len(machines_of(step, row, plant.fleet)) for step in steps if not is_outside(step) for row in step.rows)
    refuse_too_large(operations=len(steps), options=pairs)


def _complete_those_before(steps: Sequence[Step], reading: Reading) -> None:
    """A table of work in progress may list only the step at which each order stands."""
    reported = [at for at, step in enumerate(steps) if any(row.sheet.kind == "progress" for row in step.joined)]
    if len(reported) != 1 or not reported[0] or any(step.has_column("predecessor") for step in steps):
        return
    current, earlier = steps[reported[0]], steps[: reported[0]]
    if any(step.status for step in earlier):
        return
    if current.status in (*BEGUN, "complete"):
        reading.note("Where only one step of an order is reported as begun or done, those before it count as complete.")
        for step in earlier:
            step.status = "complete"
    elif current.status == "open" and current.get("pin_start") is None and current.get("pin_machine") is None:
        reading.warn(
            f"{current.row_with('status').sheet.table.source} lists orders only at a later step that has not begun. "
            "Their earlier steps are planned too. If those are done, list the last of them as complete instead."
        )


def _mark_running(routes: Mapping[str, Route], plant: Plant, now: int) -> None:
    """A step that is only partly confirmed counts as running where it is clear on which machine; else it waits."""
    begun, reading = [], plant.reading
    for route in routes.values():
        for index, (step, operation) in enumerate(route):
            if step.status in BEGUN:
                named = (
                    [] if operation.outside else plant.fleet.named(step.row_with("actual_machine"), "actual_machine")
                )
                begun.append((route, index, named or list(operation.durations)))
            if step.get("remaining") and not operation.operators:
                left = dict.fromkeys(operation.durations, step.get("remaining"))
                route[index] = step, replace(operation, durations=left)
    claims = Counter(machines[0] for _, index, machines in begun if len(machines) == 1 and index == 0)
    holders: dict[str, Step] = {}
    waiting, unmeasured = [], []
    for route, index, machines in begun:
        step, operation = route[index]
        shares = operation.size is not None and plant.fleet.takes_loads(machines)
        is_free = index == 0 or step.has_column("after") or step.has_column("predecessor")
        if not operation.outside and not _is_measured(step, shares):
            unmeasured.append(f"{step.job} step {step.name}")
        if step.status == "partial" and (
            index or len(machines) > 1 or (machines and claims[machines[0]] > 1 and not shares)
        ):
            waiting.append(f"{step.job} step {step.name}")
        elif step.broken:
            continue
        elif problem := _why_not_running(None if is_free else route[0][0], machines, {} if shares else holders):
            message = f"job {step.job}, step {step.name} is running, but {problem}."
            reading.problem(message, kind="running", place=step.row_with("status").where("status"))
        elif operation.outside:
            route[index] = step, _at_the_vendor(step, operation, reading)
        else:
            holders[machines[0]] = step
            route[index] = step, _running_on(machines[0], step, operation, plant, now)
    if waiting:
        reading.note(f"Partly done, but not known to hold a machine, and planned like open work: {some(waiting)}.")
    if unmeasured:
        reading.note(f"Begun with no remaining time given, and planned at full length: {some(unmeasured)}.")


def _is_measured(step: Step, is_load: bool) -> bool:
    roles = ("remaining", "actual_start") if is_load else ("remaining", "quantity_done", "quantity_left", "share_done")
    return any(step.get(role) is not None for role in roles)


def _running_on(name: str, step: Step, operation: Operation, plant: Plant, now: int) -> Operation:
    """Its duration becomes the real time that is left on that machine."""
    machine, left = plant.fleet.machines[name], step.get("remaining")
    operators = {name: operation.operators[name]} if operation.operators and name in operation.operators else None
    if left is None:
        nominal = operation.durations.get(name, max(operation.durations.values()))
        left = machine.run_time(replace(operation, durations={name: nominal}, operators=None))
        if operation.size is not None and machine.capacity and step.get("actual_start") is not None:
            left = max(0, left - max(0, now - step.get("actual_start")))
    progress = Progress(step.get("setup_left", 0), step.get("setup_began"), step.get("run_began"))
    return replace(operation, durations={name: left}, operators=operators, running=progress, pin=None)


def _at_the_vendor(step: Step, operation: Operation, reading: Reading) -> Operation:
    left = step.get("run_began", step.get("actual_start"))
    if left is None:
        reading.note("Work that is at a vendor with no Actual Start counts as having left now.")
    return replace(operation, running=Progress(0, step.get("setup_began"), left), pin=None)


def _why_not_running(before: Step | None, machines: Sequence[str], holders: Mapping[str, Step]) -> str | None:
    if before is not None:
        return f"step {before.name} before it is not complete"
    if len(machines) > 1:
        return f"on which of {some(machines)}? Say so in a column Actual Machine"
    if machines and (holder := holders.get(machines[0])):
        return f"so is job {holder.job}, step {holder.name} on {machines[0]}. A machine does one thing at a time"
    return None


def _ready(steps: Sequence[Step], first_open: Step, reading: Reading) -> int | None:
    """The end of the lag after the last complete step."""
    done = steps[: next(at for at, step in enumerate(steps) if step is first_open)]
    if not done or not done[-1].get("lag") or done[-1].status != "complete":
        return None
    if done[-1].get("actual_end") is None:
        reading.note("The lag after a complete step counts as over, unless the step has an Actual End.")
        return None
    return done[-1].get("actual_end") + done[-1].get("lag")


def _note_statuses(routes: Mapping[str, list[Step]], reading: Reading) -> None:
    every = [step for steps in routes.values() for step in steps]
    counts = Counter(step.status for step in every)
    if done := [f"{counts[status]:,} {status}" for status in FINISHED if counts[status]]:
        reading.note(f"Operations that are not planned: {' and '.join(done)}.")
    if ended := [step for step in every if step.status not in FINISHED and step.get("actual_end") is not None]:
        place = ended[0].row_with("actual_end").sheet.place("actual_end")
        names = some(f"{step.job} step {step.name}" for step in ended)
        reading.warn(f"{place}: these steps have ended, but their status says otherwise, so they are planned: {names}.")
    overtaken = [
        f"{step.job} step {step.name}"
        for steps in routes.values()
        for step, following in pairwise(steps)
        if step.status not in FINISHED and following.status == "complete"
    ]
    if overtaken:
        reading.warn(f"Still planned, although the next step is complete: {some(overtaken)}.")
