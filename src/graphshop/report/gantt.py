"""The Gantt chart as a picture."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from graphshop.report.lists import Lists
from graphshop.report.pages import PALETTE, render
from graphshop.report.rows import machines_in_flow_order
from graphshop.shop.calendar import Calendar, Interval
from graphshop.shop.clock import DAY, HOUR, WEEK, Clock
from graphshop.shop.critical import critical_path
from graphshop.shop.plan import Plan

_WIDTH, _TOP, _RIGHT = 1500, 84, 24
_LETTER = 6.2  # the mean width of a character, in pixels
_MOST_TICKS = 16
_MOST_WEEKS_WITH_SHIFTS = 20
_DATED_STEPS = (60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, WEEK, 2 * WEEK)
_A_MONDAY = 4 * DAY


class Box(NamedTuple):
    x: float
    width: float


class Bar(NamedTuple):
    setup: Box | None
    run: Box
    colour: str
    label: str
    title: str
    critical: bool
    late: bool


def gantt_svg(plan: Plan) -> str:
    shop, lists = plan.shop, Lists(plan)
    machines = machines_in_flow_order(shop)
    height = max(4, min(30, 2400 // len(machines)))
    left = 20 + _LETTER * 1.15 * min(30, max(len(machine.name) for machine in machines))
    first, last = shop.now, max(shop.now + 1, *plan.completions.values())

    def box(start: int, end: int) -> Box:
        scale = (_WIDTH - left - _RIGHT) / (last - first)
        start, end = max(start, first), max(end, first)
        return Box(round(left + (start - first) * scale, 2), round(max(0.3, (end - start) * scale), 2))

    colours = {job.name: PALETTE[at % len(PALETTE)] for at, job in enumerate(shop.jobs)}
    due = {job.name: job.due for job in shop.jobs if job.due is not None}
    critical = set(critical_path(plan))
    rows = []
    for machine in machines:
        bars = [
            Bar(
                box(task.setup_start, task.start) if max(task.setup_start, first) < task.start else None,
                run := box(task.start, task.end),
                colours[task.job],
                _fitted(task.job, run.width) if height > 13 else "",
                f"{task.job}, step {task.step}: {lists.when(task.start)} to {lists.when(task.end)}",
                task in critical,
                task.end > due.get(task.job, last),
            )
            for task in plan.by_machine[machine.name]
        ]
        closed = [box(*gap) for gap in _closed(machine.calendar, first, last)]
        rows.append({"name": machine.name[:30], "bars": bars, "closed": closed})
    return render(
        "gantt.svg",
        title=shop.name,
        facts=lists.summary(),
        rows=rows,
        ticks=[(box(tick, tick).x, _tick_label(shop.clock, tick)) for tick in _ticks(shop.clock, first, last)],
        frame={"width": _WIDTH, "top": _TOP, "left": left, "right": _WIDTH - _RIGHT, "row": height},
        has_setups=any(task.setup_start < task.start for task in plan.tasks),
        has_closed=any(row["closed"] for row in rows),
        has_late=bool(lists.late),
    )


def _fitted(name: str, width: float) -> str:
    """The name, or its end, which tells orders apart best."""
    room = int((width - 2) / _LETTER)
    return name if len(name) <= room else name[-min(room, 3) :] if room >= 3 else ""


def _closed(calendar: Calendar, first: int, last: int) -> Iterator[Interval]:
    if last - first > _MOST_WEEKS_WITH_SHIFTS * WEEK:
        calendar = Calendar(downtime=calendar.downtime)
    since = first
    for start, end in (*calendar.windows(first, last), (last, last)):
        if since < start:
            yield since, start
        since = end


def _ticks(clock: Clock, first: int, last: int) -> range:
    base = 4 * WEEK if clock.dated else 1
    larger = (base * factor * 10**power for power in count() for factor in (1, 2, 5))
    fitting = [step for step in _DATED_STEPS if clock.dated and (last - first) / step <= _MOST_TICKS]
    step = fitting[0] if fitting else next(step for step in larger if (last - first) / step <= _MOST_TICKS)
    return range(first + ((_A_MONDAY if clock.dated else 0) - first) % step, last + 1, step)


def _tick_label(clock: Clock, tick: int) -> str:
    if not clock.dated:
        return clock.text(tick)
    return format(clock.instant(tick), "%H:%M" if tick % DAY else "%a %d %b")
