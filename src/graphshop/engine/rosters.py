"""The tables of people: who is present in each period, and who can do each option."""

from collections.abc import Iterable, Sequence

import numpy as np

from graphshop.engine.problem import People
from graphshop.engine.working_time import Span, WindowList, calendar_table, windows_in
from graphshop.shop.calendar import Calendar
from graphshop.shop.clock import WEEK
from graphshop.shop.model import Shop

_MOST_SLOTS = 10
_INDEX_BITS = 13  # `period_at` has up to 2 ** 13 entries
_WEEKS_KEPT, _LEAST_KEPT, _MOST_KEPT = 1.5, 16, 1024  # how far back the bookings reach; in periods


def people_tables(
    shop: Shop, options: Iterable[tuple[str | None, str | None]], shares: Iterable[float], windows: WindowList
) -> People:
    """`options` are pairs of machine and operator, and `shares` the attention that each attended run takes."""
    numbers = {person.name: number for number, person in enumerate(shop.people)}
    fewest_skills_first = {
        machine: tuple(numbers[person.name] for person in sorted(people, key=lambda person: len(person.skills)))
        for machine, people in shop.skilled.items()
    }
    teams: dict[tuple[int, ...], int] = {}
    team_of_option = [
        teams.setdefault((numbers[operator],) if operator else fewest_skills_first.get(machine or "", ()), len(teams))
        for machine, operator in options
    ]
    calendars = list(dict.fromkeys(person.calendar for person in shop.people))
    spans = windows.spans(calendars, windows.now)
    periods, open_calendars = _periods(calendars, spans)
    listing, places = windows.add_windows(periods, spans)
    # One more row, with no one present, serves a period that the list of windows adds at its end.
    distinct, roster_numbers = np.unique(np.pad(open_calendars, ((0, 1), (0, 0))), axis=0, return_inverse=True)
    rosters = np.full(places.max(initial=-1) + 2, roster_numbers.ravel()[-1], np.int32)
    rosters[places] = roster_numbers.ravel()[:-1]
    opens, closes = (periods - windows.now).T
    present = distinct[:, [calendars.index(person.calendar) for person in shop.people]].tolist()
    members = [[person for person in team if row[person]] for row in present for team in teams]
    last_indexed = int(opens[: listing[1]].max(initial=0))  # the index covers the calendar's first part
    resolution = max(0, last_indexed.bit_length() - _INDEX_BITS)
    instants = np.arange((last_indexed >> resolution) + 1) << resolution
    busiest = (np.searchsorted(opens, opens + int(_WEEKS_KEPT * WEEK)) - np.arange(len(opens))).max(initial=1)
    kept = min(max(busiest, _LEAST_KEPT), _MOST_KEPT, max(1, len(opens)))
    return People(
        calendar=calendar_table([listing]),
        period_at=np.searchsorted(closes, instants, side="right").astype(np.int32),
        rosters=rosters,
        first_member=np.cumsum([0, *map(len, members)], dtype=np.int32),
        members=np.array([person for team in members for person in team], np.int32),
        teams=np.array(team_of_option, np.int32),
        resolution=resolution,
        team_count=len(teams),
        headcount=len(shop.people),
        slots=_slots_for(list(shares)),
        periods_kept=1 << (int(kept) - 1).bit_length(),
    )


def slots_taken(share: float | np.ndarray, slots: int) -> np.ndarray:
    """A share that falls between two numbers of slots takes the larger, so that no one is ever overbooked."""
    return np.maximum(1, np.ceil(share * slots - 1e-9))


def _slots_for(shares: list[float]) -> int:
    """The number of slots that rounds these shares up least; few slots are faster to book."""
    values = np.array(shares or [1.0])
    return min(
        range(1, _MOST_SLOTS + 1), key=lambda slots: (slots_taken(values, slots) / slots - values).mean() + 1e-4 * slots
    )


def _periods(calendars: Sequence[Calendar], spans: Sequence[Span]) -> tuple[np.ndarray, np.ndarray]:
    """When each period opens and closes, and which calendars are open in it."""
    listed = [windows_in(calendar, spans).ravel() for calendar in calendars]
    edges = np.unique(np.concatenate([*(span.borders for span in spans), *listed]))
    # An instant is inside a calendar's window if an odd number of that calendar's edges are not after it.
    is_open = np.array([np.searchsorted(own, edges[:-1], side="right") % 2 for own in listed], bool)
    is_open = is_open.reshape(len(calendars), len(edges) - 1).T
    staffed = is_open.any(axis=1)
    return np.column_stack([edges[:-1], edges[1:]])[staffed], is_open[staffed]
