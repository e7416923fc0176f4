"""What is known of each order, from the orders table or from its operations' rows."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from graphshop.formats.plant.reading import Names, Reading, some
from graphshop.formats.plant.routes import FINISHED, Step
from graphshop.formats.plant.sheets import ORDER_ROLES, Record
from graphshop.formats.plant.vocabulary import is_named
from graphshop.shop.limits import refuse_too_large

_RANKS_THAT_DOUBLE = 5


@dataclass
class Order:
    values: dict[str, Any] = field(default_factory=dict)  # by role
    extra: dict[str, str] = field(default_factory=dict)
    rows: dict[str, Record] = field(default_factory=dict)  # where each value stands, by role
    listed: list[Record] = field(default_factory=list)  # its row in each table of orders

    @property
    def is_complete(self) -> bool:
        return self.values.get("status") == "complete" or bool(self.values.get("complete"))

    @property
    def left_out_as(self) -> str | None:
        """Its status as the tables spell it, if that keeps it out of the plan."""
        if self.values.get("status") in (*FINISHED, "held"):
            row = self.rows["status"]
            return row.text("order_status" if "order_status" in row else "status")
        if self.values.get("complete"):
            return "Cancelled" if is_named(self.rows["complete"].sheet.heading("complete"), "cancelled") else "Complete"
        return "On Hold" if self.values.get("hold") else self.values.get("left_out")


def read_orders(
    records: Sequence[Record],
    routes: dict[str, list[Step]],
    jobs: Names,
    reading: Reading,
    *,
    routings: Mapping[str, list[Step]] | None = None,
    known: Container[str] = (),
) -> dict[str, Order]:
    """An order for each job of `routes` and each row of the orders table. `routes` gains those that have a routing.

    The jobs that are `known` are in the shop already, and need no steps.
    """
    orders = {job: _from_operations(job, steps, reading) for job, steps in routes.items()}
    for record in records:
        if "job" in record:
            _add_row(orders.setdefault(jobs.add(record["job"]), Order()), record, reading)
        elif not record.broken:
            reading.refuse(record, "job", "the order has no name.")
    unlisted = [job for job in routes if not orders[job].listed and job not in known] if records else []
    items, strays = Names(routings or ()), []
    if routings:
        planned = (order for job, order in orders.items() if job not in routes and not order.left_out_as)
        routed = filter(None, (items.get(order.values.get("item", "")) for order in planned))
        refuse_too_large(operations=sum(len(routings[item]) for item in routed))
    for job, order in orders.items():
        if job in routes or job in known:
            continue
        if routings and (item := items.get(order.values.get("item", ""))):
            routes[job] = [Step(job, step.name, step.rows, list(step.joined)) for step in routings[item]]
        elif order.left_out_as or any(row.broken for row in order.listed):
            continue
        elif routings and "item" in order.values:
            item = order.values["item"]
            reading.refuse(order.rows["item"], "item", f"item {item} has no routing.{items.hint(item)}", kind="routing")
        elif routings and not any("item" in row.sheet.columns for row in order.listed):
            reading.problem(
                f"{order.listed[0].sheet.table.source} has no column for the item, by which the routings go. "
                'Name it with --map "HEADING=item".'
            )
        elif routings:
            reading.refuse(order.listed[0], "item", "the order has no item, and no operations of its own.")
        else:
            strays.append(order.listed[0])
    _report_mismatches(strays, unlisted, reading)
    return orders


def rank_weights(ranks: Iterable[Decimal | None], reading: Reading) -> dict[Decimal | None, float]:
    """From the lowest priority up, the ranks weigh 1, 2, 4, 8, 16; more than five are spread over that range.

    None stands for a blank, which weighs 1. Where only the urgent orders are marked, it is the lower rank.
    """
    ranks = set(ranks)
    lowest_first = sorted((rank for rank in ranks if rank is not None), reverse=True)
    doublings = min(1.0, (_RANKS_THAT_DOUBLE - 1) / max(1, len(lowest_first) - 1))
    first = int(ranks == {None, 1})
    weights: dict[Decimal | None, float] = {rank: 2 ** (at * doublings) for at, rank in enumerate(lowest_first, first)}
    if weights:
        listed = some((f"{rank} weighs {weights[rank]:.3g}" for rank in reversed(lowest_first)), 8)
        reading.note(f"Priority 1 is the highest: {listed}.")
    return weights


def _add_row(order: Order, record: Record, reading: Reading) -> None:
    """Several tables may tell of one order, as long as they agree."""
    for first in order.listed:
        roles = (first.keys() | record.keys() if first.sheet is record.sheet else first.keys() & record.keys()) - {
            "job"
        }
        if any(first.get(role) != record.get(role) for role in roles):
            message = f"order {record['job']} is listed already, in {first.where()}."
            reading.refuse(record, "job", message, kind="two orders")
            return
    order.listed.append(record)
    order.values |= record
    order.rows |= dict.fromkeys(record, record)
    order.extra |= record.extra()


def _from_operations(job: str, steps: Sequence[Step], reading: Reading) -> Order:
    rows = [row for step in steps for row in step.rows if row.sheet.holds_orders]
    order = Order()
    for row in reversed(rows):
        order.extra |= row.extra(of_order=True)
    for role in ORDER_ROLES if rows else ():
        values = [row[role] for row in rows if role in row]
        if not values:
            continue
        first = next(row for row in rows if role in row)
        if role == "release" and (len(set(values)) > 1 or first not in steps[0].rows):
            _hold_single_steps(steps, reading)
            if "release" not in steps[0].rows[0]:
                continue
        key = "status" if role == "order_status" else role
        order.values[key], order.rows[key] = max(values) if role == "due" else values[0], first
        if len(set(values)) == 1 or role in ("quantity", "release"):
            continue
        row = next(row for row in rows if row.get(role, values[0]) != values[0])
        if role == "due":
            reading.note(f'Where the rows of a job differ in "{row.sheet.heading(role)}", the latest counts.')
        else:
            message = f"the rows of job {job} differ in {role.replace('_', ' ')}."
            reading.problem(message, kind="job rows differ", place=row.where(role))
    return order


def _hold_single_steps(steps: Sequence[Step], reading: Reading) -> None:
    for row in (row for step in steps[1:] for row in step.rows if "release" in row):
        row["step_release"] = max(row["release"], row.get("step_release", row["release"]))
        reading.note(f"{row.sheet.place('release')} differs within an order, so each date holds its own step.")


def _report_mismatches(strays: Sequence[Record], unlisted: Sequence[str], reading: Reading) -> None:
    """An order without operations is a slip of the pen if there are also operations without an order."""
    candidates = Names(unlisted)
    for record in strays if unlisted else ():
        hint = candidates.hint(record["job"]) or f" These jobs have no order: {some(unlisted, 3)}."
        reading.refuse(record, None, f"order {record['job']} has no operations.{hint}", kind="stray order")
    if strays:
        reading.warn(f"These orders have no operations, and were left out: {some(row['job'] for row in strays)}.")
    if unlisted:
        reading.warn(f"These jobs are not in the table of orders, but are planned: {some(unlisted)}.")
