"""Calendars as lists of working windows, and how long an amount of work takes on one.

A calendar is listed in parts, so that a holiday in a far year costs no more than one next week. The last week of a part
repeats until the next part begins. Windows are numbered as if all were listed.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphshop.engine.problem import CALENDAR, NEVER, WINDOW
from graphshop.runtime.compiling import helper, subroutine
from graphshop.runtime.records import Record
from graphshop.shop.calendar import A_MONDAY, FOREVER, Calendar
from graphshop.shop.clock import WEEK

_WEEKS_LISTED = 26  # later weeks cost a division to look up
_LEAST_REPEATS = 3  # fewer weeks than this are listed

Listing = tuple[int, int, int]  # the fields of a CALENDAR


class Span(NamedTuple):
    """The time that one part of a calendar lists."""

    since: int
    until: int
    repeats: int  # how many weeks like its last one follow; FOREVER after the last part

    @property
    def borders(self) -> tuple[int, ...]:
        """Where windows are cut. None may reach into a week that repeats, or out of it."""
        return (self.since, self.until - WEEK, self.until) if self.repeats else (self.since, self.until)


class WindowList:
    """Collects the windows of all of a shop's calendars. Equal calendars are listed once."""

    def __init__(self, now: int) -> None:
        self.now = now
        self._rows: list[np.ndarray] = []
        self._count = 0
        self._listed: dict[tuple[Calendar, int], Listing] = {}

    def add(self, calendar: Calendar, since: int | None = None) -> Listing:
        """List the calendar from now, or from an earlier instant."""
        key = calendar, self.now if since is None else since
        if key not in self._listed:
            spans = self.spans([calendar], key[1])
            self._listed[key] = self.add_windows(windows_in(calendar, spans), spans)[0]
        return self._listed[key]

    def spans(self, calendars: Sequence[Calendar], since: int) -> list[Span]:
        """The first months, each week in which an exception begins or ends, and the week after that."""
        if not any(calendar.shifts for calendar in calendars):
            return [Span(since, FOREVER, 0)]
        spans, until = [], _monday_of(self.now) + _WEEKS_LISTED * WEEK
        for monday in map(_monday_of, exception_edges(calendars).tolist()):
            if monday >= until + _LEAST_REPEATS * WEEK:
                spans.append(Span(since, until, (monday - until) // WEEK))
                since = monday
            until = max(until, monday + 2 * WEEK)
        return [*spans, Span(since, until, FOREVER)]

    def add_windows(self, windows: np.ndarray, spans: Sequence[Span]) -> tuple[Listing, np.ndarray]:
        """Store all the windows of these spans. Also return the place in the listing at which each is stored.

        Two rows of counts follow each part: how many windows its repeats stand for, and the next part's `windows` and
        `weekly`. Windows that run out get a last one at NEVER, so that every search for working time ends.
        """
        ends, weeks = np.searchsorted(windows[:, 0], [(span.until, span.until - WEEK) for span in spans]).T.tolist()
        rows, first = np.where(windows == FOREVER, FOREVER, windows - self.now), 0
        sizes, counts, places = [], [], []
        for span, end, last_week in zip(spans, ends, weeks, strict=True):
            if span.repeats and end > last_week:  # where the last week has no work, the next part just continues
                sizes.append((end - first, end - last_week))
                counts.append((min(FOREVER, span.repeats * (end - last_week)), 0))
                places += [end, end]
                first = end
        if sizes:
            links = [row for pair in zip(counts, [*sizes[1:], (0, 0)], strict=True) for row in pair]
            rows = np.insert(rows, places, links, axis=0)
        elif not (len(rows) and rows[-1, 1] == FOREVER):
            rows = np.append(rows, [(NEVER, FOREVER)], axis=0)
        in_all, weekly = sizes[0] if sizes else (len(rows), 0)
        listing = self._count, in_all, weekly
        self._rows.append(rows)
        self._count += len(rows)
        numbers = np.arange(len(windows))
        return listing, numbers + np.searchsorted(places, numbers, side="right")

    def array(self) -> np.ndarray:
        self._rows = [np.concatenate(self._rows)]
        return self._rows[0].reshape(-1).view(WINDOW)


def windows_in(calendar: Calendar, spans: Sequence[Span]) -> np.ndarray:
    """A row for each window, with when it opens and closes."""
    pieces = (piece for span in spans for piece in pairwise(span.borders))
    return np.array([window for piece in pieces for window in calendar.windows(*piece)], np.int64).reshape(-1, 2)


def exception_edges(calendars: Iterable[Calendar]) -> np.ndarray:
    """The instants at which a downtime, overtime or holiday begins or ends, in order. Between two, weeks are alike."""
    dated = {each for calendar in calendars for each in (calendar.downtime, calendar.overtime, calendar.holidays)}
    return np.unique(np.array([interval for each in dated for interval in each], np.int64))


def _monday_of(instant: int) -> int:
    return instant - (instant - A_MONDAY) % WEEK


def calendar_table(listings: Iterable[Listing]) -> np.ndarray:
    return np.array(list(listings), CALENDAR)


@helper
def work(windows: np.ndarray, calendar: Record, since: int, amount: int, window: int) -> tuple[int, int, int]:
    """The first and last instants of an `amount` of working time, and the window of the last.

    `window` is any of the calendar's windows that is not after `since`. Passing the last one back in saves a search.
    """
    if since >= NEVER:
        return NEVER, NEVER, window
    opens, closes, window = open_window(windows, calendar, since, window)
    first = resumed = max(since, opens)
    while amount > closes - resumed:
        amount -= closes - resumed
        window += 1
        resumed, closes = window_of(windows, calendar, window)
    return first, resumed + amount, window


@helper
def open_window(windows: np.ndarray, calendar: Record, instant: int, window: int) -> tuple[int, int, int]:
    """From `window` on, the first that is not over at the instant: when it opens and closes, and its number."""
    opens, closes = window_of(windows, calendar, window)
    while closes <= instant:
        window += 1
        if window > calendar.windows and instant - closes > 2 * WEEK:
            window = _skip_weeks(windows, calendar, window, instant)
        opens, closes = window_of(windows, calendar, window)
    return opens, closes, window


@helper
def window_of(windows: np.ndarray, calendar: Record, number: int) -> tuple[int, int]:
    place, weeks = listed_place(windows, calendar, number)
    window = windows[calendar.first_window + place]
    return window.opens + weeks * WEEK, window.closes + weeks * WEEK


@helper
def listed_place(windows: np.ndarray, calendar: Record, number: int) -> tuple[int, int]:
    """The place of the listed window that a window repeats, and how many weeks later it comes."""
    if number < calendar.windows:
        return number, 0
    end, past_end, weekly = _part_of(windows, calendar, number)
    weeks = 0 if past_end < 0 else past_end // weekly + 1
    return end + past_end - weeks * weekly, weeks


@subroutine
def _part_of(windows: np.ndarray, calendar: Record, number: int) -> tuple[int, int, int]:
    """Of the part that holds a window: the place of its end, how far the window is past that, and its `weekly`."""
    end, past_end, weekly = calendar.windows, number - calendar.windows, calendar.weekly
    while True:
        repeated, following = windows[calendar.first_window + end].opens, windows[calendar.first_window + end + 1]
        if past_end < repeated:
            return end, past_end, weekly
        end, past_end, weekly = end + 2 + following.opens, past_end - repeated - following.opens, following.closes


@subroutine
def _skip_weeks(windows: np.ndarray, calendar: Record, number: int, instant: int) -> int:
    """The window's last repeat that is over by the instant; or the window itself."""
    end, past_end, weekly = _part_of(windows, calendar, number)
    repeats_left = 0 if past_end < 0 else (windows[calendar.first_window + end].opens - 1 - past_end) // weekly
    weeks = (instant - window_of(windows, calendar, number)[1]) // WEEK
    return number + weekly * max(0, min(weeks, repeats_left))
