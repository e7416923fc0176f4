"""Which lots a tool may take, how the fab's tables rank them, and which tool an arriving lot wakes."""

import numpy as np

from graphshop.runtime.compiling import helper, unsigned
from graphshop.runtime.records import Record
from graphshop.simulate.fab.state import BY_CR, BY_FIFO, BY_PRIORITY, BY_SETUP, NONE, FabState, FabView


@helper
def setup_time(fab: FabState | FabView, tool: Record, step: Record) -> int:
    if step.own_setup_time != NONE and step.setup != tool.setup:
        return step.own_setup_time
    return _tabled_setup_time(fab, tool, step)


@helper
def start_times(fab: FabState | FabView, tool: Record, step: Record) -> tuple[int, int, int]:
    """If the tool took a lot now: when its setup would start and end, and its processing begin."""
    now, setup = fab.run_state[0].now, setup_time(fab, tool, step)
    # On a cascading tool, setup and load overlap the processing of the lot before.
    setup_start = max(now, tool.last_begin) if setup else now
    begin = max(setup_start + setup + fab.families[tool.family].load, tool.next_begin)
    return setup_start, setup_start + setup, begin


@helper
def _tabled_setup_time(fab: FabState | FabView, tool: Record, step: Record) -> int:
    """A step with a setup time of its own has no rows in the table, so here it takes none."""
    if step.setup != tool.setup:
        for index in range(step.first_change, step.end_change):
            if fab.changes[index].before == tool.setup or fab.changes[index].before == NONE:
                return fab.changes[index].time
    return 0


@helper
def _may_take(fab: FabState, index: int, lot: Record) -> bool:
    step, tool = fab.steps[lot.step], fab.tools[index]
    if lot.tool != NONE and lot.tool != index:
        return False
    if tool.run_left and step.setup != NONE and step.setup != tool.setup:
        return False
    return step.queued_wafers >= step.batch_min or not step.to_come


@helper
def tool_to_wake(fab: FabState, lot: Record) -> int:
    """The free tool with the shortest setup, if the family asks for that; then an empty one; then the longest free."""
    step = fab.steps[lot.step]
    family = fab.families[step.family]
    best, least, index = NONE, 0, family.first_free
    while index != NONE:
        tool = fab.tools[index]
        if not family.restricted or _may_take(fab, index, lot):
            # Doubling the setup time leaves the lowest bit for breaking ties in favour of an empty tool.
            cost = (2 * setup_time(fab, tool, step) if family.wake_least_setup else 0) + (tool.held > 0)
            if cost == 0:
                return index
            if best == NONE or cost < least:
                best, least = index, cost
        index = tool.next_free
    return best


@helper
def list_candidates(fab: FabState, index: int) -> int:
    """Put the lots that the tool may take, or add to its batch, in the decision's options. Return how many.

    Where the tool may also stay idle, the last option is NONE.
    """
    tool, run_state, options = fab.tools[index], fab.run_state[0], fab.decision.options
    family = fab.families[tool.family]
    batch = fab.lots[tool.first_held].step if run_state.filling != NONE else NONE
    count, waiting = 0, family.first_waiting
    while waiting != NONE:
        lot = fab.lots[unsigned(waiting)]
        options[unsigned(count)] = waiting
        if batch != NONE:
            count += lot.step == batch and lot.wafers <= run_state.room
        else:
            count += not family.restricted or _may_take(fab, index, lot)
        waiting = lot.next
    for place in range(family.shortlist_ranks):
        if count > 1 and (family.ranks[place] != BY_SETUP or family.has_changes):
            count = _keep_best(fab, tool, family.ranks[place], count)
    if family.may_wait and count and batch == NONE and _can_all_wait(fab, tool, count):
        options[count] = NONE
        count += 1
    return count


@helper
def _can_all_wait(fab: FabState, tool: Record, count: int) -> bool:
    """Whether each candidate is a regular lot that a coming event will bring before a tool again.

    That is the arrival of another lot for its batch, or the end of the work on a tool that has its setup already.
    """
    for place in range(count):
        lot = fab.lots[fab.decision.options[place]]
        step = fab.steps[lot.step]
        batch_can_grow = step.to_come > 0 and step.queued_wafers + lot.wafers <= step.batch_max
        begins_run = step.minimum_run > 1 and step.setup != tool.setup and lot.tool == NONE and not step.batch_max
        if lot.weight > 1 or not (batch_can_grow or (begins_run and _a_busy_tool_has_setup(fab, step))):
            return False
    return True


@helper
def _a_busy_tool_has_setup(fab: FabState, step: Record) -> bool:
    family = fab.families[step.family]
    for index in range(family.first_tool, family.first_tool + family.tools):
        tool = fab.tools[index]
        if tool.setup == step.setup and tool.held and tool.outage == NONE and not tool.outages_due:
            return True
    return False


@helper
def _keep_best(fab: FabState, tool: Record, rank: int, count: int) -> int:
    options, kept, highest = fab.decision.options, 0, -np.inf
    for place in range(count):
        option = options[place]
        score = rank_score(fab, tool, rank, fab.lots[unsigned(option)])
        if score >= highest:
            kept = kept if score == highest else 0
            options[unsigned(kept)], highest = option, score
            kept += 1
    return kept


@helper
def rank_score(fab: FabState | FabView, tool: Record, rank: int, lot: Record) -> float:
    """Higher goes first."""
    if rank == BY_PRIORITY:
        return float(lot.priority)
    if rank == BY_SETUP:
        return -float(_tabled_setup_time(fab, tool, fab.steps[lot.step]))
    if rank == BY_FIFO:
        return -float(lot.ready)
    now = fab.run_state[0].now
    if rank == BY_CR:
        return (now - lot.due) / max(lot.work, 1.0)
    # What remains is QTCR, the critical ratio of the queue-time limit (Kopp et al. 2020).
    if lot.limit_to == NONE:
        return -np.inf
    beyond = fab.steps[lot.limit_to].tail
    work, late = max(lot.work - beyond[0] - beyond[1] * lot.wafers, 1.0), now - lot.deadline
    return late * work if late > 0 else late / work
