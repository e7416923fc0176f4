"""A shop as the read-only arrays that kernels take. Times count from the shop's now.

An option is one way to do an operation: a machine and, where the operation lists its operators, one of them. A row of
`jobs` is a chain of operations. A job whose steps branch takes several rows, which are joined by arcs.
"""

from typing import NamedTuple

import numpy as np

from graphshop.runtime.records import record
from graphshop.shop.calendar import FOREVER

NONE = -1
NEVER = FOREVER // 2  # the time of an operation for which no working time can be found

JOB = record(
    first_op="i8",
    end_op="i8",
    ready="i8",
    # A component has the due date, weight, target and price of its assembly, so that it is ranked as urgently.
    due="i8",  # FOREVER if there is none
    weight="f8",
    target="i8",  # the objective charges `price` for each tick that the job is complete after `target`
    price="f8",
    charged="?",  # False for a component, and for all but the last chain of a job
    other_chains="i4",  # on a job's last chain, how many rows before it belong to the same job
)
OPERATION = record(
    job="i8",
    first_option="i8",
    end_option="i8",
    setup="i8",
    lag="i8",
    hold="i8",  # its run does not start before this
    shortest="i8",
    span="f8",  # the elapsed time that it is expected to take
    tail="f8",  # the same for all that must follow it, lags included
    running="?",
    pinned="?",
)
OPTION = record(op="i8", machine="i8", duration="i8", family="i8", share="f8")  # share: how likely it is to be used
WINDOW = record(opens="i8", closes="i8")
# The first part of a calendar: a run of windows, the last `weekly` of which repeat every week until the next part.
CALENDAR_FIELDS = {"first_window": "i8", "windows": "i8", "weekly": "i8"}
CALENDAR = record(**CALENDAR_FIELDS)
MACHINE = record(mounted="i8", first_changeover="i8", families="i8", **CALENDAR_FIELDS, availability="f8")
# What an operation needs besides its machine.
NEEDS = record(
    release="i8",
    size="f8",
    sent="i8",  # when outside work that is at its supplier was sent there
    first_arc="i4",  # the range of `Arcs.sources` that it waits for
    end_arc="i4",
    crew="i4",  # 0 if its run takes no one
    slots="i4",  # of each crew member's attention
    person="i4",  # who begins it where that costs no time, as in a replan; or NONE
    tool="i4",
    recipe="i4",  # operations with the same one may share a load; NONE if it cannot
    days_outside="i4",  # NONE for work on a machine
    unattended="?",
)


class Arcs(NamedTuple):
    """Precedence beyond a chain's own order. An arc leads from the end of one chain to an operation of another."""

    sources: np.ndarray  # chains, grouped by the operation that waits for them
    targets: np.ndarray  # operations, grouped by the chain that they wait for
    first_target: np.ndarray  # for each chain, and one more
    chains: np.ndarray  # all, each after those that it waits for


class People(NamedTuple):
    """Time is cut into periods in which no one comes or goes. A team is the people who can do an option."""

    calendar: np.ndarray  # one record; its windows are the periods
    period_at: np.ndarray  # for every 2 ** `resolution` ticks, the first period that is not over
    rosters: np.ndarray  # for each period, the number of its roster, which is the set of people present
    first_member: np.ndarray  # for each roster and team, and one more
    members: np.ndarray  # those of the team who are present, fewest skills first
    teams: np.ndarray  # for each option
    resolution: int
    team_count: int
    headcount: int
    slots: int  # the equal parts into which a person's attention is divided
    periods_kept: int  # in the bookings; a power of two


class Resources(NamedTuple):
    """All that a shop has besides machines and chains of operations."""

    needs: np.ndarray
    arcs: Arcs
    people: People
    first_copy: np.ndarray  # for each tool, and one more
    capacities: np.ndarray  # for each machine; 0 if it takes no loads
    least_slots: np.ndarray  # for each machine, the least attention with which any work on it can begin
    calendars: np.ndarray  # two for each machine: its own, and that of its unattended runs
    working_days: np.ndarray  # one calendar, whose windows are whole days
    exception_edges: np.ndarray  # when any downtime, overtime or holiday begins or ends; then FOREVER
    midnight: int  # the last one before now


class Problem(NamedTuple):
    jobs: np.ndarray
    ops: np.ndarray
    options: np.ndarray
    machines: np.ndarray  # where there is outside work, the last one stands for all suppliers
    windows: np.ndarray
    changeovers: np.ndarray
    makespan: bool  # the objective; otherwise it is the jobs' prices
    mean_duration: float
    mean_span: float
    mean_price: float
    has_changeovers: bool
    resources: Resources | None = None  # with None, the code for them is not even compiled

    @property
    def flexible(self) -> bool:
        return len(self.options) > len(self.ops)

    @property
    def plain(self) -> bool:
        """Whether the shop has only machines that never close, no changeovers, and nothing running or pinned."""
        if self.resources or self.has_changeovers or self.ops["running"].any() or self.ops["pinned"].any():
            return False
        return bool((self.windows["opens"] == 0).all() and (self.windows["closes"] == FOREVER).all())
