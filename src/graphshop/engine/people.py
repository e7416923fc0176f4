"""People: work goes on only while its machine is open and its crew is there, and may be handed over.

For each period, a person has a few slots of attention, each with the time from which it is free. Only the latest
periods are kept, in a ring. A period whose place has gone to a later one looks fully booked, which is always safe.
"""

from typing import NamedTuple

from graphshop.engine.bookings import Bookings
from graphshop.engine.problem import NEVER, NONE, People, Problem, Resources
from graphshop.engine.tools import occupy
from graphshop.engine.working_time import listed_place, open_window
from graphshop.runtime.compiling import helper, signed, subroutine, unsigned
from graphshop.shop.calendar import FOREVER
from graphshop.shop.clock import WEEK

_SEARCH_SPAN = 2 * WEEK  # while weeks are alike, work that finds no time in two of them finds none in the rest


class Demand(NamedTuple):
    """A setup or a run."""

    option: int
    is_run: bool
    amount: int  # of working time
    crew: int
    slots: int  # of each crew member


class Worked(NamedTuple):
    start: int
    end: int
    resumed: int  # after its last pause
    window: int  # the machine's, at the end
    person: int  # the first of its last crew


@helper
def work_with_crew(
    problem: Problem,
    resources: Resources,
    bookings: Bookings,
    demand: Demand,
    since: int,
    window: int,
    person: int,
    book: bool,
) -> Worked:
    """Do the work as early as it can be, with whoever is free first. `person` keeps it where that costs no time."""
    people, choice = resources.people, problem.options[demand.option]
    machine, periods = problem.machines[choice.machine], people.calendar[0]
    left, start, end, resumed, first_window = demand.amount, NONE, since, since, window
    period = signed(people.period_at[min(since >> people.resolution, len(people.period_at) - 1)])
    while True:
        since = next_chance(resources, bookings, end, since)
        if since >= NEVER:
            break
        opens, closes, window = open_window(problem.windows, machine, since, window)
        since = max(since, opens)
        if since >= NEVER:
            break
        arrive, leave, period = open_window(problem.windows, periods, since, period)
        since, limit = max(since, arrive), min(closes, leave)
        if since >= limit:
            continue
        row = (period & (people.periods_kept - 1)) * people.headcount
        team = people.rosters[listed_place(problem.windows, periods, period)[0]] * people.team_count
        team += people.teams[demand.option]
        begins = _choose_crew(people, bookings, demand, team, row, since, person)
        if begins < limit:
            resumed = begins if start == NONE or begins > end else resumed
            start, end = begins if start == NONE else start, min(limit, begins + left)
            if book:
                _book_crew(people, bookings, demand, choice.op, row, begins, end)
                bookings.totals[0].changes += person != NONE and person != bookings.crew[0]
            left, person = left - (end - begins), bookings.crew[0]
            if left == 0:
                return Worked(start, end, resumed, window, person)
        since = limit
    return Worked(NEVER, NEVER, NEVER, first_window, NONE)


@helper
def next_chance(resources: Resources, bookings: Bookings, began: int, since: int) -> int:
    """Where to go on with a search for working time that has found none from `began` to `since`; or NEVER."""
    if since <= max(began, bookings.totals[0].latest) + _SEARCH_SPAN:
        return since
    return _near_an_exception(resources, since)


@subroutine
def _near_an_exception(resources: Resources, since: int) -> int:
    edges = resources.exception_edges
    low, high = 0, len(edges) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edges[middle] < since - _SEARCH_SPAN else (low, middle)
    return max(since, edges[low] - _SEARCH_SPAN)


@helper
def _choose_crew(
    people: People, bookings: Bookings, demand: Demand, team: int, row: int, since: int, person: int
) -> int:
    """Write the crew into `bookings.crew`, and return when all of them are free.

    Of those who are free equally soon, `person` comes first. Then comes anyone who is partly busy already, which
    leaves others wholly free; and then those with the fewest skills.
    """
    begins = since
    for place in range(demand.crew):
        best, best_free, best_rank = NONE, FOREVER, 0
        for member in range(people.first_member[team], people.first_member[team + 1]):
            candidate = signed(people.members[unsigned(member)])
            first = (row + candidate) * people.slots
            free = max(since, bookings.people[unsigned(first + demand.slots - 1)])
            if free > best_free:
                continue
            rank = 2 * (candidate == person) + (bookings.people[unsigned(first + people.slots - 1)] > free)
            taken = False
            for other in range(place):
                taken |= bookings.crew[other] == candidate
            if (free < best_free or rank > best_rank) and not taken:
                best, best_free, best_rank = candidate, free, rank
        bookings.crew[place], begins = best, max(begins, best_free)
    return begins


@helper
def _book_crew(people: People, bookings: Bookings, demand: Demand, op: int, row: int, start: int, end: int) -> None:
    for place in range(demand.crew):
        first = (row + bookings.crew[place]) * people.slots
        for _ in range(demand.slots):
            occupy(bookings.people, first, first + people.slots, start, end)
        log_work(bookings, op, demand.is_run, start, end, bookings.crew[place])


@helper
def log_work(bookings: Bookings, op: int, is_run: bool, start: int, end: int, person: int) -> None:
    """Entries are counted even where there is no room for them, so that a second pass can make room."""
    totals = bookings.totals[0]
    if totals.logged < len(bookings.log):
        entry = bookings.log[totals.logged]
        entry.op, entry.is_run, entry.start, entry.end, entry.person = op, is_run, start, end, person
    totals.logged += 1
