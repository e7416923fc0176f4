"""When a machine works."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from graphshop.runtime.errors import InputError
from graphshop.shop.clock import DAY, WEEK

Interval = tuple[int, int]

FOREVER = 2**61
_A_MONDAY = 4 * DAY  # 1970-01-05


@dataclass(frozen=True)
class Calendar:
    """Weekly shifts, less downtime. Intervals hold their start and not their end; overlaps are merged.

    `shifts` are in seconds from Monday 00:00 and may run over the end of the week. None means around the clock.
    `downtime` is in the shop's ticks.
    """

    shifts: tuple[Interval, ...] | None = None
    downtime: tuple[Interval, ...] = ()

    def __post_init__(self) -> None:
        if any(end < start for start, end in (*(self.shifts or ()), *self.downtime)):
            raise InputError("A shift or a downtime ends before it starts.")
        object.__setattr__(self, "downtime", _merged(self.downtime))
        if self.shifts is not None:
            shifts = _merged(piece for shift in self.shifts for piece in _within_week(*shift))
            if not shifts:
                raise InputError("A calendar has no working time. Give it a shift.")
            object.__setattr__(self, "shifts", None if shifts == ((0, WEEK),) else shifts)

    @property
    def always_open(self) -> bool:
        return self.shifts is None and not self.downtime

    def windows(self, since: int, until: int = FOREVER) -> Iterator[Interval]:
        """The working intervals between two instants, in order."""
        stop = bisect_right(self.downtime, since, key=lambda interval: interval[1])
        for start, end in self._shifts_from(since):
            if start >= until:
                return
            start, end = max(start, since), min(end, until)
            while start < end and stop < len(self.downtime) and self.downtime[stop][0] < end:
                down, up = self.downtime[stop]
                if start < down:
                    yield start, down
                start = max(start, up)
                if up <= end:
                    stop += 1
            if start < end:
                yield start, end

    def working_time(self, since: int, until: int) -> int:
        """The ticks worked between two instants."""
        if self.always_open:
            return max(0, until - since)
        return sum(end - start for start, end in self.windows(since, until))

    def first_open(self, since: int) -> int:
        """The first working instant from `since` on."""
        return next(self.windows(since))[0]

    def finish(self, since: int, work: int) -> int:
        """When that much work is done, if it may begin at `since`."""
        for start, end in self.windows(since) if work else ():
            if work <= end - start:
                return start + work
            work -= end - start
        return since

    def _shifts_from(self, since: int) -> Iterator[Interval]:
        if self.shifts is None:
            yield since, FOREVER
            return
        for monday in count(since - (since - _A_MONDAY) % WEEK, WEEK):
            for start, end in self.shifts:
                yield monday + start, monday + end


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
