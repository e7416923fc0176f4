"""Jobs as they stand now: without the steps that are complete, and with those that are running."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from graphshop.formats.plant.machines import Fleet
from graphshop.formats.plant.orders import Order, rank_weights
from graphshop.formats.plant.reading import Names, Reading, natural_order, some
from graphshop.formats.plant.steps import FINISHED, Step, build_operation
from graphshop.shop.model import Job, Operation, Progress

Route = list[tuple[Step, Operation]]


def build_jobs(
    routes: Mapping[str, list[Step]], orders: Mapping[str, Order], fleet: Fleet, families: Names, reading: Reading
) -> list[Job]:
    names = sorted(routes, key=lambda name: (orders[name].values.get("sort_order", 0), natural_order(name)))
    if closed := {name for name in names if orders[name].values.get("status") in FINISHED}:
        reading.note(f"These orders are complete or cancelled, and were left out: {some(sorted(closed))}.")
    remaining: dict[str, Route] = {}
    for name in (name for name in names if name not in closed):
        steps = [step for step in routes[name] if step.status not in FINISHED]
        built = [(step, build_operation(step, fleet, families, orders[name].values.get("quantity"))) for step in steps]
        remaining[name] = [(step, operation) for step, operation in built if operation is not None]
    _mark_running(remaining, fleet, reading)
    _note_statuses(routes, reading)
    ranked = (order.values for order in orders.values() if "weight" not in order.values)
    weights = rank_weights((values["priority"] for values in ranked if "priority" in values), reading)
    return [
        Job(
            name,
            tuple(operation for _, operation in route),
            release=(values := orders[name].values).get("release"),
            due=values.get("due"),
            weight=float(values.get("weight", weights.get(values.get("priority"), 1))),  # type: ignore[arg-type]
            ready=values.get("held_until", _end_of_lag(routes[name], route[0][0], reading)),
            extra=orders[name].extra,
        )
        for name, route in remaining.items()
        if route
    ]


def _mark_running(routes: Mapping[str, Route], fleet: Fleet, reading: Reading) -> None:
    """A step that is only partly confirmed counts as running where it is clear on which machine; else it waits."""
    begun = []
    for route in routes.values():
        for index, (step, operation) in enumerate(route):
            if step.status in ("running", "partial"):
                machines = fleet.named(step.row_with("actual_machine"), "actual_machine") or list(operation.durations)
                begun.append((route, index, machines))
            if step.get("remaining"):
                route[index] = (
                    step,
                    replace(operation, durations=dict.fromkeys(operation.durations, step.get("remaining"))),
                )
    claims = Counter(machines[0] for _, index, machines in begun if len(machines) == 1 and index == 0)
    holders: dict[str, Step] = {}
    waiting, unmeasured = [], []
    for route, index, machines in begun:
        step, operation = route[index]
        name = f"{step.job} step {step.name}"
        if step.get("remaining") is None:
            unmeasured.append(name)
        if step.status == "partial" and (index or len(machines) > 1 or claims[machines[0]] > 1):
            waiting.append(name)
        elif problem := _why_not_running(step, route[0][0], machines, holders):
            place = step.row_with("status").where("status")
            reading.problem(f"{place}: job {step.job}, step {step.name} is running, but {problem}.", kind="running")
        else:
            holders[machines[0]] = step
            left = step.get("remaining", operation.durations.get(machines[0], max(operation.durations.values())))
            progress = Progress(step.get("setup_left", 0), step.get("setup_began"), step.get("run_began"))
            route[index] = step, replace(operation, durations={machines[0]: left}, running=progress, pin=None)
    if waiting:
        reading.note(f"Partly done, but not known to hold a machine, and planned like open work: {some(waiting)}.")
    if unmeasured:
        reading.note(f"Begun with no remaining time given, and planned at full length: {some(unmeasured)}.")


def _why_not_running(step: Step, first: Step, machines: Sequence[str], holders: Mapping[str, Step]) -> str | None:
    if step.broken:
        return None
    if step is not first:
        return f"step {first.name} before it is not complete"
    if len(machines) > 1:
        return f"on which of {some(machines)}? Say so in a column Actual Machine"
    if holder := holders.get(machines[0]):
        return f"so is job {holder.job}, step {holder.name} on {machines[0]}. A machine does one thing at a time"
    return None


def _end_of_lag(steps: Sequence[Step], first_open: Step, reading: Reading) -> int | None:
    done = steps[: next(at for at, step in enumerate(steps) if step is first_open)]
    if not done or not done[-1].get("lag") or done[-1].status != "complete":
        return None
    if done[-1].get("actual_end") is None:
        reading.note("The lag after a complete step counts as over, unless the step has an Actual End.")
        return None
    return done[-1].get("actual_end") + done[-1].get("lag")


def _note_statuses(routes: Mapping[str, list[Step]], reading: Reading) -> None:
    counts = Counter(step.status for steps in routes.values() for step in steps)
    if done := [f"{counts[status]:,} {status}" for status in FINISHED if counts[status]]:
        reading.note(f"Operations that are not planned: {' and '.join(done)}.")
    overtaken = [
        f"{step.job} step {step.name}"
        for steps in routes.values()
        for step, following in pairwise(steps)
        if step.status not in FINISHED and following.status == "complete"
    ]
    if overtaken:
        reading.note(f"Still planned, although the next step is complete: {some(overtaken)}.")
