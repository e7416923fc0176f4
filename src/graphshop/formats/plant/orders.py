"""What is known of each order, from the orders table or from its operations' rows."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from graphshop.formats.plant.reading import Names, Reading, some
from graphshop.formats.plant.sheets import Record
from graphshop.formats.plant.steps import Step

_RANKS_THAT_DOUBLE = 5
_HELD_IN_OPERATIONS = ("release", "due", "priority", "weight", "quantity")


@dataclass
class Order:
    values: dict[str, Any] = field(default_factory=dict)  # by role
    extra: dict[str, str] = field(default_factory=dict)
    record: Record | None = None  # its row in the orders table


def read_orders(
    records: Sequence[Record],
    routes: Mapping[str, list[Step]],
    jobs: Names,
    reading: Reading,
    known: Container[str] = (),
) -> dict[str, Order]:
    """An order for each job of `routes`, and for each row of the orders table that names a known job."""
    orders = {job: _from_operations(job, steps, reading) for job, steps in routes.items()}
    strays = []
    for record in records:
        if "job" not in record:
            if not record.broken:
                reading.problem(f"{record.where('job')}: the order has no name.", kind="nameless order")
        elif (job := jobs.get(record["job"])) is None:
            strays.append(record)
        elif (order := orders.setdefault(job, Order())).record is None:
            order.record = record
            order.values |= record
            order.extra |= record.extra()
        elif {**order.record, "job": job} != {**record, "job": job}:
            reading.problem(
                f"{record.where('job')}: order {job} is listed already, in {order.record.where()}.", kind="two orders"
            )
    unlisted = [job for job in routes if orders[job].record is None and job not in known] if records else []
    _report_mismatches(strays, unlisted, reading)
    return orders


def rank_weights(ranks: Iterable[Decimal], reading: Reading) -> dict[Decimal, float]:
    """From the lowest priority up, the ranks weigh 1, 2, 4, 8, 16; more than five are spread over that range."""
    lowest_first = sorted(set(ranks), reverse=True)
    doublings = min(1.0, (_RANKS_THAT_DOUBLE - 1) / max(1, len(lowest_first) - 1))
    weights = {rank: 2 ** (place * doublings) for place, rank in enumerate(lowest_first)}
    if weights:
        listed = some((f"{rank} weighs {weights[rank]:.3g}" for rank in reversed(lowest_first)), 8)
        reading.note(f"Priority 1 is the highest: {listed}.")
    return weights


def _from_operations(job: str, steps: Sequence[Step], reading: Reading) -> Order:
    rows = [row for step in steps for row in step.rows if row.sheet.holds_orders]
    order = Order()
    for row in reversed(rows):
        order.extra |= row.extra(of_order=True)
    for role in _HELD_IN_OPERATIONS if rows else ():
        values = [row[role] for row in rows if role in row]
        if not values:
            continue
        order.values[role] = max(values) if role == "due" else min(values) if role == "release" else values[0]
        if len(set(values)) == 1 or role == "quantity":
            continue
        row = next(row for row in rows if row.get(role, values[0]) != values[0])
        if role in ("release", "due"):
            which = "latest" if role == "due" else "earliest"
            reading.note(f'Where the rows of a job differ in "{row.sheet.heading(role)}", the {which} counts.')
        else:
            reading.problem(f"{row.where(role)}: the rows of job {job} differ in {role}.", kind="job rows differ")
    return order


def _report_mismatches(strays: Sequence[Record], unlisted: Sequence[str], reading: Reading) -> None:
    """An order without operations is a slip of the pen if there are also operations without an order."""
    candidates = Names(unlisted)
    for record in strays if unlisted else ():
        hint = candidates.hint(record["job"]) or f" These jobs have no order: {some(unlisted, 3)}."
        reading.problem(f"{record.where()}: order {record['job']} has no operations.{hint}", kind="stray order")
    if strays:
        reading.note(f"These orders have no operations, and were left out: {some(row['job'] for row in strays)}.")
    if unlisted:
        reading.note(f"These jobs are not in the table of orders: {some(unlisted)}.")
