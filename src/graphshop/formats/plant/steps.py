"""The operations table: its rows grouped into the steps of each job."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from graphshop.formats.plant.machines import Fleet
from graphshop.formats.plant.reading import Names, Reading, identity, natural_order
from graphshop.formats.plant.sheets import Record
from graphshop.shop.model import Operation

FINISHED = ("complete", "cancelled")

_NUMBERED = re.compile(r"(\D*)\d.*")
_SHARED_ROLES = ("family", "setup", "lag", "status", "remaining", "actual_machine", "pin_machine", "pin_start")


@dataclass
class Step:
    """The rows of one operation: several where each gives another machine."""

    job: str
    name: str
    rows: list[Record]

    def get(self, role: str, default: Any = None) -> Any:
        for row in self.rows:
            if role in row:
                return row[role]
        return default

    def row_with(self, role: str) -> Record:
        return next((row for row in self.rows if role in row), self.rows[0])

    @property
    def broken(self) -> bool:
        return any(row.broken for row in self.rows)

    @property
    def status(self) -> str | None:
        if "status" not in self.rows[0].sheet.columns:
            if self.get("remaining") == 0 != self.get("duration") or self.get("actual_end") is not None:
                return "complete"
            if self.get("remaining") and self.get("actual_machine"):
                return "running"
        return self.get("status")


def group_steps(records: Sequence[Record], jobs: Names, reading: Reading) -> dict[str, list[Step]]:
    """Each job's steps, in the order in which they run."""
    routes: dict[str, dict[str, Step]] = {}
    for record in records:
        numbered = "step" in record.sheet.columns
        if missing := [role for role in ("job", "step")[: 1 + numbered] if role not in record]:
            if not record.broken:
                reading.problem(f"{record.where(missing[0])}: the {missing[0]} is missing.", kind="nameless step")
            continue
        job = jobs.add(record["job"])
        route = routes.setdefault(job, {})
        name = record["step"] if numbered else str(len(route))
        step = route.setdefault(identity(name), Step(job, name, []))
        if step.rows and not _NUMBERED.fullmatch(name) and step is not next(reversed(route.values())):
            reading.problem(
                f'{record.where("step")}: job {job} has step "{name}" twice. If it is done twice, number the steps; '
                "if this is another machine for it, put the rows together.",
                kind="repeated step",
            )
        step.rows.append(record)
        if not numbered:
            reading.note(f"{record.sheet.table.source} has no step column: each job's rows run from the top down.")
    ordered = {}
    for job, route in routes.items():
        steps = list(route.values())
        if not are_numbered([step.name for step in steps]) and steps[0].get("sort_order") is None:
            reading.note("Steps that have names instead of numbers run in the order of their rows.")
        names = {name: at for at, name in enumerate(in_step_order([step.name for step in steps]))}
        ordered[job] = sorted(steps, key=lambda step: (step.get("sort_order", 0), names[step.name]))
    return ordered


def are_numbered(names: Sequence[str]) -> bool:
    prefixes = {match and match[1].lower().strip() for match in map(_NUMBERED.fullmatch, names)}
    return len(names) == 1 or (len(prefixes) == 1 and None not in prefixes)


def in_step_order(names: Sequence[str]) -> list[str]:
    """By number (10, 20, 100; OP5, OP10); names without numbers stay as they are listed."""
    if all(re.fullmatch(r"\d+([.,]\d+)?", name) for name in names):
        return sorted(names, key=lambda name: Decimal(name.replace(",", ".")))
    return sorted(names, key=natural_order) if are_numbered(names) else list(names)


def build_operation(
    step: Step, fleet: Fleet, families: Names, quantity: Decimal | None, earlier: Operation | None = None
) -> Operation | None:
    """The step as if it had not begun; None if a problem was reported. What it leaves blank stays as `earlier`."""
    reading = fleet.reading
    for role in _SHARED_ROLES if len(step.rows) > 1 else ():
        if len({identity(str(row[role])) for row in step.rows if role in row}) > 1:
            step.rows[-1].broken = True
            reading.problem(
                f"{step.rows[-1].where(role)}: job {step.job}, step {step.name} has several rows, one for each "
                f"machine, but they differ in {role.replace('_', ' ')}.",
                kind="rows differ",
            )
    durations = _pinned(step, _durations(step, fleet, quantity, earlier), fleet)
    if step.broken:
        return None
    extra = {heading: text for row in reversed(step.rows) for heading, text in row.extra(of_order=False).items()}
    base = earlier or Operation(step.name, durations)
    return replace(
        base,
        durations=durations,
        family=base.family if step.get("family") is None else families.add(step.get("family")),
        setup=step.get("setup", base.setup),
        lag=step.get("lag", base.lag),
        pin=step.get("pin_start", None if "pin_start" in step.rows[0].sheet.columns else base.pin),
        extra={**base.extra, **extra},
    )


def _durations(step: Step, fleet: Fleet, quantity: Decimal | None, earlier: Operation | None) -> dict[str, int]:
    durations: dict[str, int] = {}
    rows: dict[str, Record] = {}
    before = earlier.durations if earlier else {}
    for row in step.rows:
        machines = fleet.named(row, "machine") + fleet.named(row, "alternatives")
        machines = machines or fleet.named(row, "work_centre") or list(before) or fleet.named(row, "actual_machine")
        time = _time(row, step.get("quantity", quantity), fleet.reading)
        if row.broken:
            continue
        if time is None and before:
            times = {machine: before.get(machine, max(before.values())) for machine in machines}
        elif time is not None and machines:
            times = dict.fromkeys(machines, time)
        else:
            role = "duration" if machines else "machine" if "machine" in row.sheet.columns else "work_centre"
            row.broken = True
            problem = f"job {step.job}, step {step.name} has no {'duration' if machines else 'machine'}"
            fleet.reading.problem(f"{row.where(role)}: {problem}.", kind=("blank", role))
            continue
        for machine in times:
            if (first := rows.setdefault(machine, row)) is not row and not row.broken:
                row.broken = True
                fleet.reading.problem(
                    f"{row.where()}: job {step.job}, step {step.name} on {machine} is listed already, "
                    f"in {first.where()}.",
                    kind="repeated row",
                )
        durations |= times
    return {machine: durations[machine] for machine in sorted(durations, key=fleet.positions.__getitem__)}


def _time(row: Record, quantity: Decimal | None, reading: Reading) -> int | None:
    if "duration" in row or "time_per_piece" not in row:
        return row.get("duration", row.get("remaining") or None if row.get("status") == "running" else None)
    if quantity is None:
        row.broken = True
        reading.problem(f"{row.where('time_per_piece')}: a time per piece needs the order's quantity.", kind="quantity")
        return None
    reading.note(f'{row.sheet.table.source}: durations are "{row.sheet.heading("time_per_piece")}" x the quantity.')
    return round(row["time_per_piece"] * quantity / (row.get("base_quantity") or 1))


def _pinned(step: Step, durations: Mapping[str, int], fleet: Fleet) -> Mapping[str, int]:
    row = step.row_with("pin_machine")
    machines = fleet.named(row, "pin_machine")
    if not machines or step.broken:
        return durations
    if not durations.keys() & machines:
        row.broken = True
        fleet.reading.problem(
            f"{row.where('pin_machine')}: job {step.job}, step {step.name} is pinned to {row['pin_machine']}, "
            f"but can only run on {' or '.join(durations)}.",
            kind="pin",
        )
    return {machine: time for machine, time in durations.items() if machine in machines}
