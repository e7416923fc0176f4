"""A running fab as kernels see it. Times are in ticks of a millisecond, and records refer to each other by position."""

from typing import NamedTuple

import numpy as np

from graphshop.dispatch.decision import Decision
from graphshop.runtime.records import record
from graphshop.shop.fab import MINUTES_A_DAY

TICKS_A_MINUTE = 60_000
TICKS_A_DAY = MINUTES_A_DAY * TICKS_A_MINUTE
NONE = -1

RANKS = ("priority", "setup", "fifo", "cr", "qtcr")
BY_PRIORITY, BY_SETUP, BY_FIFO, BY_CR, BY_QTCR = range(len(RANKS))
OUTAGE_KINDS = ("breakdown", "calendar", "wafers")
BREAKDOWN, BY_CALENDAR, BY_WAFERS = range(len(OUTAGE_KINDS))
MOVING, WAITING, ON_TOOL, UNUSED = range(4)  # the states of a lot's record

DRAW = ("f8", (3,))  # a distribution: its mean, its half-width, and 1 if it is exponential
RANDOM = ("u8", (1,))

STEP = record(
    family="i4",
    last="i4",  # the last step of its route
    time=DRAW,
    per_wafer="?",
    interval="f8",  # NONE unless it cascades
    sampling="f8",
    rework="f8",
    rework_to="i4",
    limit_to="i4",
    limit="i8",
    # Mean times of this step, and of those after it, as a part for the lot and a part for each wafer.
    duration=("f8", (2,)),
    tail=("f8", (2,)),
    setup="i4",
    own_setup_time="i8",  # NONE where the table of setups gives it
    first_change="i4",  # the rows of that table that lead to its setup
    end_change="i4",
    minimum_run="i4",
    # Columns of a lot's row of dedications: the one that this step obeys, and the one that it sets.
    dedication="i4",
    dedicates="i4",
    batch_min="i4",
    batch_max="i4",  # 0 unless it is done in batches
    queued_wafers="i8",  # this and `to_come` are kept for batch steps only
    to_come="i8",  # the lots that have yet to reach it, released or not
)
CHANGE = record(before="i4", time="i8")  # `before` is NONE for any setup; that row comes last
TRIP = record(time=DRAW)
FAMILY = record(
    first_waiting="i4",  # its queue, in order of arrival
    last_waiting="i4",
    waiting="i4",
    first_free="i4",  # its tools that could take a lot, longest free first
    last_free="i4",
    location="i4",
    capacity="i4",
    wake_least_setup="?",
    restricted="?",  # whether batches, dedication or minimum runs can keep a tool from taking a lot
    has_changes="?",
    has_setups="?",
    may_wait="?",  # whether the dispatcher may leave a tool idle, to fill a batch or to spare a minimum run
    ranks=("i1", (len(RANKS),)),
    shortlist_ranks="i4",  # how many of them narrow the candidates before the rule sees them
    load="i8",
    unload="i8",
    queued_work="f8",  # the mean times of its waiting lots
    first_tool="i4",
    tools="i4",
    visits="i8",
    time_waited="f8",  # by those visits
    time_cascading="f8",  # for which its tools' lots kept a next lot from beginning
    limits="i8",  # the queue-time limits that have ended here
    limits_missed="i8",
)
TOOL = record(
    family="i4",
    previous_free="i4",
    next_free="i4",
    is_free="?",
    called="?",  # whether it is about to look at its queue
    first_held="i4",
    held="i4",
    setup="i4",
    run_left="i4",  # of a minimum run
    setup_end="i8",
    last_begin="i8",  # of a cascading tool: when processing begins for the lot that it took last
    next_begin="i8",  # and the soonest that it can for another
    wafers="i8",  # done so far
    wafers_due="i8",  # the count at which its next maintenance is due
    first_outage="i4",
    end_outage="i4",
    outage="i4",  # the one under way
    outages_due="i4",
    counted_until="i8",
    time_held="i8",  # with lots in hand and not down; this includes `time_setup`
    time_setup="i8",
    time_down="i8",
    time_maintenance="i8",
)
OUTAGE = record(tool="i4", kind="i4", is_due="?", due="i8", start="i8", between=DRAW, duration=DRAW, random=RANDOM)
ORDER = record(
    first_step="i4",
    priority="i4",
    wafers="i4",
    weight="f8",
    lots="i8",  # at each release
    total="i8",
    released="i8",
    next_release="f8",
    interval=DRAW,
    lead_time=DRAW,
    random=RANDOM,
)
LOT = record(
    # What ranking a queue reads comes first, to share a cache line.
    next="i4",  # in its queue, among the lots that its tool holds, or among the unused records
    step="i4",
    priority="i4",
    tool="i4",  # while it waits, the tool that it is dedicated to, if any
    ready="i8",
    due="i8",
    duration="f8",
    work="f8",  # the mean time of this step and those after it
    previous="i4",
    wafers="i4",
    state="i4",
    limit_to="i4",  # the step that ends its open queue-time limit
    deadline="i8",  # of that limit
    weight="f8",
    serial="i8",  # initial lots come first
    order="i4",  # NONE for an initial lot
    number="i8",  # within its order
    release="i8",
    just_arrived="?",  # whether it is on the list of lots that joined a queue at this instant
    next_arrived="i4",  # on that list
    taken="i8",
    setup_start="i8",
    setup_end="i8",
    begin="i8",
)
# What scorers must not know of a lot: its random numbers, and when its work on a tool will end.
LOT_FUTURE = record(random=RANDOM, end="i8")
RESULT = record(order="i4", number="i8", release="i8", due="i8", end="i8")
VISIT = record(
    serial="i8", order="i4", number="i8", step="i4", tool="i4",
    ready="i8", taken="i8", setup_start="i8", setup_end="i8", begin="i8", end="i8",
)  # fmt: skip
STOPPAGE = record(outage="i4", start="i8", end="i8")
# The clock and the counters of a run.
RUN_STATE = record(
    now="i8",
    until="i8",  # no event after this is handled yet
    events_left="i8",  # before Python gets a turn
    heap_size="i4",
    first_unused="i4",
    released="i8",
    in_process="i8",
    lot_time="f8",  # the integral of `in_process`
    first_arrived="i4",  # the lots that joined a queue at this instant, and may wake a free tool
    last_arrived="i4",
    next_called="i8",  # this and the next are positions in the ring `called`
    end_called="i8",
    filling="i4",  # the tool whose batch is being put together
    room="i8",  # the wafers that it can still take
    results="i4",  # this and the next two count the rows that Python has yet to collect
    traced_visits="i4",
    traced_stoppages="i4",
)


class FabView(NamedTuple):
    """The arrays of a FabState that scorers may read. They leave out coming releases, outages and ends of work."""

    steps: np.ndarray
    changes: np.ndarray
    families: np.ndarray
    tools: np.ndarray
    lots: np.ndarray
    run_state: np.ndarray


class FabState(NamedTuple):
    steps: np.ndarray  # of all products, one route after another
    changes: np.ndarray
    trips: np.ndarray  # from each location to each
    families: np.ndarray
    tools: np.ndarray
    outages: np.ndarray
    orders: np.ndarray
    lots: np.ndarray  # a finished lot's record is used again
    futures: np.ndarray  # one for each lot
    dedications: np.ndarray  # a row of tools for each lot
    heap: np.ndarray
    called: np.ndarray  # a ring of the tools that became free at this instant
    results: np.ndarray  # of finished lots
    visits: np.ndarray  # this and `stoppages` are empty unless the run is traced
    stoppages: np.ndarray
    run_state: np.ndarray  # one record
    decision: Decision
