"""Why a late order is late."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from graphshop.shop.alone import Alone
from graphshop.shop.calendar import Interval
from graphshop.shop.clock import DAY, Clock
from graphshop.shop.model import Job, Shop
from graphshop.shop.plan import Plan
from graphshop.shop.timelines import QUEUES, Share, Timeline, timelines
from graphshop.shop.waiting import Kind

_AVOIDABLE = QUEUES | {Kind.SETUP, Kind.PIN, Kind.DOWNTIME, Kind.HOLIDAY}
# What can make an order late even with the shop to itself, from the most particular to the most general.
_UNAVOIDABLE = (Kind.MATERIAL, Kind.RELEASE, Kind.DOWNTIME, Kind.HOLIDAY, Kind.OUTSIDE, Kind.COMPONENT, Kind.OFF_SHIFT)
_PHRASES = {
    Kind.OVERDUE: "already overdue",
    Kind.WORK: "more work than time",
    Kind.RELEASE: "released too late",
    Kind.MATERIAL: "waiting for material",
    Kind.OUTSIDE: "outside at {}",
    Kind.COMPONENT: "waiting for component {}",
    Kind.MACHINE: "waiting for {}",
    Kind.PEOPLE: "no one free for {}",
    Kind.TOOL: "waiting for tool {}",
    Kind.LOAD: "waiting for a load on {}",
    Kind.SETUP: "setup",
    Kind.PIN: "pinned start",
    Kind.OFF_SHIFT: "off shift",
    Kind.HOLIDAY: "holiday",
    Kind.DOWNTIME: "downtime of {}",
    Kind.RUN: "planned on a slower machine",
}


class Cause(NamedTuple):
    """The main reason why an order is late. `Timeline.shares` has all the others."""

    kind: Kind
    resource: str = ""
    time: int = 0  # the ticks that went to it
    intervals: tuple[Interval, ...] = ()
    component: str | None = None  # the component that was held up, if it was not the order itself
    earliest: int | None = None  # its end with the shop to itself, if even that is late
    also: "Cause | None" = None  # a long wait beside an unavoidable cause, or late material beside an avoidable one

    def text(self, shop: Shop) -> str:
        text = phrase(self.kind, self.resource)
        if self.component is not None:
            text = f"component {self.component}: {text}"
        if self.earliest is not None:
            text += f": {_deadline_text(shop.clock, self.earliest)} at the earliest"
        return f"{text}; also {self.also.text(shop)}" if self.also else text


class LateOrder(NamedTuple):
    timeline: Timeline
    cause: Cause


def phrase(kind: Kind, resource: str) -> str:
    return _PHRASES[kind].format(resource)


def late_jobs(plan: Plan) -> list[Job]:
    """The jobs that end after the due date that they are charged for, the costliest first."""
    dated = ((job, due) for job in plan.shop.jobs if (due := plan.shop.due_date(job)) is not None)
    late = [(job, lateness) for job, due in dated if (lateness := plan.completions[job.name] - due) > 0]
    return [job for job, _ in sorted(late, key=lambda entry: -entry[0].weight * entry[1])]


def late_orders(plan: Plan, most: int | None = None) -> list[LateOrder]:
    """The late orders, the costliest first, each with where its time went and the main cause."""
    jobs, alone = late_jobs(plan)[:most], Alone(plan.shop)
    return [LateOrder(line, main_cause(line, alone)) for line in timelines(plan, jobs)] if jobs else []


def main_cause(timeline: Timeline, alone: Alone) -> Cause:
    """Of a late order. Queues and setups are blamed only if it could be on time with the shop to itself."""
    shop = alone.shop
    job, due = timeline.job, timeline.due
    assert due is not None
    if (earliest := min(alone.end(job), timeline.end)) <= due:
        return (_longest_avoidable(timeline) or Cause(Kind.RUN))._replace(also=_late_material(timeline))
    cause = Cause(Kind.OVERDUE) if due <= shop.now else _unavoidable(shop, timeline, due, alone)
    worse = timeline.end - earliest > earliest - due
    also = _longest_avoidable(timeline, besides=cause) if worse else None
    return cause._replace(earliest=None if due <= shop.now else earliest, also=also)


def _deadline_text(clock: Clock, ticks: int) -> str:
    """Midnight is the end of the day before, and is written as that day, like a due date."""
    if not clock.dated:
        return clock.text(ticks)
    return clock.text(ticks)[:16] if ticks % DAY else clock.text(ticks - 1)[:10]


def _late_material(timeline: Timeline) -> Cause | None:
    """Material that comes just in time for an empty shop still matters, if it took longer than all other waits."""
    share = next((share for share in timeline.shares if share.kind == Kind.MATERIAL), None)
    return _from_share(timeline.job, share) if share and share.time > timeline.time(*_AVOIDABLE) else None


def _longest_avoidable(timeline: Timeline, besides: Cause | None = None) -> Cause | None:
    """A component's waits are left out if the order's own, after the component was made, explain its lateness."""
    own = replace(timeline, spans=tuple(span for span in timeline.spans if span.task.job == timeline.job.name))
    shares = own.shares if own.time(*_AVOIDABLE) >= timeline.lateness else timeline.shares
    named = besides and (besides.kind, besides.resource)
    others = (share for share in shares if share.kind in _AVOIDABLE and (share.kind, share.resource) != named)
    return next((_from_share(timeline.job, share) for share in others), None)


def _unavoidable(shop: Shop, timeline: Timeline, due: int, alone: Alone) -> Cause:
    """The first obstacle without which the order could be on time."""
    job = timeline.job
    found = {span.kind for span in timeline.spans}
    first = timeline.spans[0]
    if first.kind in (Kind.MATERIAL, Kind.RELEASE) and first.end >= due:
        return _from_share(job, Share(first.kind, "", first.end - first.start, (first,)))
    components = [span for span in timeline.spans if span.task.job != job.name]
    for kind in _UNAVOIDABLE:
        if kind == Kind.COMPONENT and components and alone.end(job, kind) <= due:
            until = components[-1].end
            return Cause(kind, components[-1].task.job, until - shop.now, ((shop.now, until),))
        if kind in found and alone.end(job, kind) <= due:
            share = next(share for share in timeline.shares if share.kind == kind)
            return _from_share(job, share)
    return Cause(Kind.WORK, time=timeline.time(Kind.RUN))


def _from_share(job: Job, share: Share) -> Cause:
    by_job: Counter[str] = Counter()
    for span in share.spans:
        by_job[span.task.job] += span.end - span.start
    ((held, _),) = by_job.most_common(1)
    return Cause(share.kind, share.resource, share.time, tuple(share.intervals), None if held == job.name else held)
