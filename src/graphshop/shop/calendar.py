"""When a machine or a person works."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import count

from graphshop.runtime.errors import InputError
from graphshop.shop.clock import DAY, WEEK

Interval = tuple[int, int]

FOREVER = 2**61
A_MONDAY = 4 * DAY  # 1970-01-05


@dataclass(frozen=True)
class Calendar:
    """Weekly shifts, less holidays, plus overtime, less downtime. An interval holds its start and not its end.

    `shifts` are in seconds from Monday 00:00 and may run over the end of the week. None means around the clock.
    The other intervals are in the shop's ticks. Shifts that are listed by date are `overtime`, with `shifts=()` if
    there are no others. A person's absences are `downtime`.
    """

    shifts: tuple[Interval, ...] | None = None
    downtime: tuple[Interval, ...] = ()
    overtime: tuple[Interval, ...] = ()
    holidays: tuple[Interval, ...] = ()
    name: str | None = field(default=None, compare=False, repr=False)  # as in the tables, so that news can name it

    def __post_init__(self) -> None:
        if any(end < start for start, end in (*(self.shifts or ()), *self.downtime, *self.overtime, *self.holidays)):
            raise InputError("A shift or a downtime ends before it starts.")
        for name in ("downtime", "overtime", "holidays"):
            object.__setattr__(self, name, _merged(getattr(self, name)))
        if self.shifts is not None:
            shifts = _merged(piece for shift in self.shifts for piece in _within_week(*shift))
            if not (shifts or self.overtime):
                raise InputError("A calendar has no working time. Give it a shift.")
            object.__setattr__(self, "shifts", None if shifts == ((0, WEEK),) else shifts)

    @property
    def always_open(self) -> bool:
        return self.shifts is None and not (self.downtime or self.holidays)

    @property
    def last_exception(self) -> int | None:
        """When the last downtime, overtime or holiday ends. From then on, every week is the same."""
        return max((dated[-1][1] for dated in (self.downtime, self.overtime, self.holidays) if dated), default=None)

    def windows(self, since: int, until: int = FOREVER) -> Iterator[Interval]:
        """The working intervals between two instants, in order."""
        opened = self._shifts_between(since, until)
        if self.holidays:
            opened = _without(opened, self.holidays, since)
        if self.overtime:
            overtime = ((max(start, since), min(end, until)) for start, end in self.overtime)
            opened = _joined(merge(opened, ((start, end) for start, end in overtime if start < end)))
        return _without(opened, self.downtime, since) if self.downtime else opened

    def working_time(self, since: int, until: int) -> int:
        """The ticks worked between two instants."""
        if self.always_open:
            return max(0, until - since)
        return sum(end - start for start, end in self.windows(since, until))

    def first_open(self, since: int) -> int:
        """The first working instant from `since` on; FOREVER after the last of a list of dated shifts."""
        return next(self.windows(since), (FOREVER,))[0]

    def finish(self, since: int, work: int) -> int:
        """When that much work is done, if it may begin at `since`; FOREVER if the dated shifts run out first."""
        if not work:
            return since
        for start, end in self.windows(since):
            if work <= end - start:
                return start + work
            work -= end - start
        return FOREVER

    def _shifts_between(self, since: int, until: int) -> Iterator[Interval]:
        if self.shifts is None and since < until:
            yield since, until
        for monday in count(since - (since - A_MONDAY) % WEEK, WEEK) if self.shifts else ():
            for start, end in self.shifts or ():
                if max(monday + start, since) >= until:
                    return
                if monday + end > since:
                    yield max(monday + start, since), min(monday + end, until)


def _without(intervals: Iterable[Interval], stops: tuple[Interval, ...], since: int) -> Iterator[Interval]:
    stop = bisect_right(stops, since, key=lambda interval: interval[1])
    for start, end in intervals:
        while start < end and stop < len(stops) and stops[stop][0] < end:
            closes, reopens = stops[stop]
            if start < closes:
                yield start, closes
            start = max(start, reopens)
            if reopens <= end:
                stop += 1
        if start < end:
            yield start, end


def _joined(in_order: Iterator[Interval]) -> Iterator[Interval]:
    """Join the intervals that overlap. Those that only touch stay apart, so that an endless list still yields."""
    if (first := next(in_order, None)) is None:
        return
    start, end = first
    for opens, closes in in_order:
        if opens >= end:
            yield start, end
            start = opens
        end = max(end, closes)
    yield start, end


def _within_week(start: int, end: int) -> list[Interval]:
    start, end = start % WEEK, start % WEEK + min(end - start, WEEK)
    return [(start, min(end, WEEK)), (0, max(0, end - WEEK))]


def _merged(intervals: Iterable[Interval]) -> tuple[Interval, ...]:
    merged: list[Interval] = []
    for start, end in sorted((start, end) for start, end in intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return tuple(merged)
