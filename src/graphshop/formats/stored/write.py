"""A plan and its shop as a JSON document. Times are written as a planner reads them."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from graphshop.shop.clock import Clock
from graphshop.shop.model import Job, Machine, Operation, Shop
from graphshop.shop.plan import Changes, Plan, Task

FORMAT = "graphshop plan"
VERSION = 1

Document = dict[str, Any]


def plan_json(plan: Plan) -> str:
    """One line for each task, machine and job, so that the file can be read and compared."""
    document = plan_document(plan)
    shop = document.pop("shop")

    def entries(mapping: Document, indent: str) -> list[str]:
        return [f'{indent}"{key}": {value_text(value, indent)}' for key, value in mapping.items()]

    def value_text(value: Any, indent: str) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value, ensure_ascii=False)
        return "[\n" + ",\n".join(f"{indent} {json.dumps(item, ensure_ascii=False)}" for item in value) + f"\n{indent}]"

    return (
        "{\n" + ",\n".join(entries(document, " ")) + ',\n "shop": {\n' + ",\n".join(entries(shop, "  ")) + "\n }\n}\n"
    )


def plan_document(plan: Plan) -> Document:
    clock = plan.shop.clock
    document: Document = {"format": FORMAT, "version": VERSION, "result": plan.result and asdict(plan.result)}
    if plan.changes is not None:
        document["changes"] = changes_document(plan.changes, clock)
    tasks = [_task_document(task, clock) for task in plan.tasks]
    return document | {"tasks": tasks, "shop": shop_document(plan.shop)}


def changes_document(changes: Changes, clock: Clock) -> Document:
    return {
        "moved": [
            {"before": _task_document(before, clock), "after": _task_document(after, clock)}
            for before, after in changes.moves
            if before is not None
        ],
        "added": [_task_document(after, clock) for before, after in changes.moves if before is None],
        "orders": [
            {"job": order.job} | {key: _instant(getattr(order, key), clock) for key in ("due", "before", "after")}
            for order in changes.orders
        ],
    }


def _instant(ticks: int | None, clock: Clock) -> str | float | None:
    return None if ticks is None else clock.text(ticks) if clock.dated else _span(ticks, clock)


def _span(ticks: int, clock: Clock) -> float:
    return int(ticks) / clock.unit if clock.decimals else int(ticks)


def _given(**fields: Any) -> Document:
    return {key: value for key, value in fields.items() if value is not None}


def _task_document(task: Task, clock: Clock) -> Document:
    return dict(zip(Task._fields, (*task[:3], *(_instant(time, clock) for time in task[3:])), strict=True))


def shop_document(shop: Shop) -> Document:
    return {"name": shop.name, **contents_document(shop.jobs, shop.machines, shop.clock, shop.now)}


def contents_document(jobs: Iterable[Job], machines: Iterable[Machine], clock: Clock, now: int) -> Document:
    machine_documents = [
        _given(
            name=machine.name,
            work_centre=machine.work_centre,
            family=machine.family,
            shifts=machine.calendar.shifts and [list(map(int, shift)) for shift in machine.calendar.shifts],
            downtime=[[_instant(time, clock) for time in stop] for stop in machine.calendar.downtime] or None,
            changeovers=[[*pair, _span(time, clock)] for pair, time in machine.changeovers.items()] or None,
        )
        for machine in machines
    ]
    job_documents = [
        _given(
            name=job.name,
            **{key: _instant(getattr(job, key), clock) for key in ("release", "due", "ready")},
            weight=float(job.weight),
            extra=dict(job.extra) or None,
            operations=[_operation_document(operation, clock) for operation in job.operations],
        )
        for job in jobs
    ]
    return {"clock": asdict(clock), "now": _instant(now, clock), "machines": machine_documents, "jobs": job_documents}


def _operation_document(operation: Operation, clock: Clock) -> Document:
    running = operation.running and _given(
        setup_left=_span(operation.running.setup_left, clock),
        setup_start=_instant(operation.running.setup_start, clock),
        start=_instant(operation.running.start, clock),
    )
    return _given(
        step=operation.step,
        durations={machine: _span(time, clock) for machine, time in operation.durations.items()},
        family=operation.family,
        setup=_span(operation.setup, clock) or None,
        lag=_span(operation.lag, clock) or None,
        running=running,
        pin=_instant(operation.pin, clock),
        extra=dict(operation.extra) or None,
    )
