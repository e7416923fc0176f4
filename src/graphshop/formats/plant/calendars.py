"""When each machine works: the shifts and downtime tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphshop.formats.plant.machines import Fleet, split_names
from graphshop.formats.plant.reading import Names, Reading, some
from graphshop.formats.plant.sheets import Record
from graphshop.formats.plant.vocabulary import means
from graphshop.shop.calendar import Calendar, Interval
from graphshop.shop.clock import DAY, Clock


def add_shifts(fleet: Fleet, shifts: Sequence[Record], listed: Mapping[str, Record], reading: Reading) -> None:
    """A machine has the shifts of its calendar; failing that its own, its work centre's, or the plant's."""
    names = Names()
    calendars: dict[str, list[Interval]] = {}
    direct: dict[str, dict[int, list[Interval]]] = {name: {} for name in fleet.machines}
    in_use = any("calendar" in record for record in listed.values())
    for record in shifts:
        intervals, label = _intervals(record, reading), record.get("calendar")
        if label is not None:
            calendars.setdefault(names.add(label), []).extend(intervals)
        if label is not None and not record.keys() & {"machine", "work_centre"}:
            if members := fleet.lookup(label):
                level = 2 if len(members) == 1 else 1
            elif means(label, "all") or (not in_use and _all_for_the_plant(record, shifts)):
                level, members = 0, list(fleet.machines)
            elif not in_use:
                reading.problem(
                    f'{record.where("calendar")}: no machine has calendar "{label}". '
                    "Give the machines table a Calendar column.",
                    kind="unused calendar",
                )
                continue
            else:
                continue
        else:
            level, members = fleet.scope(record)
        for name in members:
            direct[name].setdefault(level, []).extend(intervals)

    unbroken = not any(record.broken for record in shifts)
    for name, machine in fleet.machines.items():
        row = listed.get(name)
        week = direct[name][max(direct[name])] if direct[name] else None
        if row is not None and "calendar" in row:
            week = _named_week(row, name, names, calendars, reading)
        elif week is None and shifts:
            continue
        if week:
            fleet.machines[name] = replace(machine, calendar=Calendar(tuple(week)))
        elif week is not None and unbroken:
            reading.problem(f"{shifts[0].sheet.table.source}: machine {name} never works; its shifts are all empty.")
    idle = [name for name in fleet.machines if not direct[name] and "calendar" not in listed.get(name, ())]
    if shifts and idle:
        reading.note(f"These machines have no shifts, and work around the clock: {some(idle)}.")


def add_downtime(fleet: Fleet, records: Sequence[Record], clock: Clock, reading: Reading) -> None:
    stops: dict[str, list[Interval]] = {}
    for record in records:
        _, members = fleet.scope(record)
        if record.broken:
            continue
        start, end = record.get("start"), record.get("end")
        if start is not None and end is None and "duration" in record:
            end = start + record["duration"]
        elif start is not None and clock.dated and start % DAY == 0 and end in (None, start):
            end = start + DAY
            reading.note(f"{record.sheet.table.source}: a stop with only a date lasts that whole day.")
        if start is None or end is None:
            place = record.where("start" if start is None else "end")
            reading.problem(f"{place}: a downtime needs a start and an end; estimate it if need be.", kind="open stop")
        elif end < start:
            reading.problem(f"{record.where('end')}: the downtime ends before it starts.", kind="reversed stop")
        else:
            for name in members:
                stops.setdefault(name, []).append((start, end))
    for name, added in stops.items():
        calendar = fleet.machines[name].calendar
        calendar = replace(calendar, downtime=(*calendar.downtime, *added))
        fleet.machines[name] = replace(fleet.machines[name], calendar=calendar)


def _intervals(record: Record, reading: Reading) -> list[Interval]:
    if record.broken or not record.keys() & {"start", "end"}:  # a day off
        return []
    if missing := [role for role in ("days", "start", "end") if role not in record]:
        problem = f"{record.where(missing[0])}: a shift needs days, a start and an end."
    elif record["start"] == record["end"]:
        problem = f"{record.where('end')}: the shift ends when it starts. A whole day is 00:00 to 24:00."
    else:
        length = (record["end"] - record["start"]) % DAY or DAY
        return [(day * DAY + record["start"], day * DAY + record["start"] + length) for day in record["days"]]
    record.broken = True
    reading.problem(problem, kind="shift")
    return []


def _all_for_the_plant(record: Record, shifts: Sequence[Record]) -> bool:
    """Where no machine names a calendar: the labels are those of shifts (Early, Late), or there is only one."""
    of_shifts = record.sheet.heading("calendar").lower() in ("shift", "shift name", "schicht")
    return of_shifts or all(other.get("calendar") == record["calendar"] for other in shifts)


def _named_week(
    record: Record, machine: str, names: Names, calendars: Mapping[str, list[Interval]], reading: Reading
) -> list[Interval] | None:
    labels = [record["calendar"]] if names.get(record["calendar"]) else split_names(record["calendar"])
    week = []
    for label in labels:
        if (name := names.get(label)) is not None:
            week += calendars[name]
            continue
        if not means(label, "always"):
            reading.problem(
                f'{record.where("calendar")}: machine {machine} never works, as calendar "{label}" has no shifts.'
                f"{names.hint(label) or ' List them in a table of shifts.'}",
                kind="unknown calendar",
            )
        return None
    return week
