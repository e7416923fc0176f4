"""A lot's way through the fab: release, sampling, transport, queue, the end of a step, and rework.

Each lot draws from its own random numbers, in an order that no choice can change. So under every rule it takes the
same path, with the same times. Only a batch differs: it takes the time that one of its lots has drawn.
"""

import numpy as np

from graphshop.runtime.compiling import helper
from graphshop.runtime.randomness import uniform
from graphshop.runtime.records import Record
from graphshop.simulate.fab.events import draw, lot_owner, schedule, ticks
from graphshop.simulate.fab.state import MOVING, NONE, UNUSED, WAITING, FabState
from graphshop.simulate.fab.tools import call, count_time, count_wafers


@helper
def release(fab: FabState, index: int) -> int:
    """Release an order's next lot, and return it."""
    run_state, order = fab.run_state[0], fab.orders[index]
    new = run_state.first_unused
    lot = fab.lots[new]
    run_state.first_unused = lot.next
    order.released += 1
    lot.serial, lot.order, lot.number = run_state.released, index, order.released
    lot.step, lot.priority, lot.wafers, lot.weight = order.first_step, order.priority, order.wafers, order.weight
    lot.release, lot.due, lot.limit_to = run_state.now, run_state.now + ticks(draw(order.lead_time, order.random)), NONE
    fab.futures[new].random[0] = np.uint64(uniform(order.random) * 2.0**53)
    for column in range(fab.dedications.shape[1]):
        fab.dedications[new, column] = NONE
    run_state.released += 1
    run_state.in_process += 1
    if order.released < order.total:
        if order.released % order.lots == 0:
            order.next_release += draw(order.interval, order.random)
        schedule(fab, ticks(order.next_release), len(fab.outages) + index)
    return new


@helper
def end_step(fab: FabState, index: int) -> int:
    """Take the lot off its tool, and return the step that it goes to, or NONE after the last."""
    run_state, lot = fab.run_state[0], fab.lots[index]
    step, tool = fab.steps[lot.step], fab.tools[lot.tool]
    family = fab.families[step.family]
    count_time(fab, tool)
    _take_off_tool(fab, tool, index)
    count_wafers(fab, tool, lot.wafers)
    family.visits += 1
    family.time_waited += lot.taken - lot.ready
    if len(fab.visits):
        _trace(fab, lot)
    if lot.limit_to == lot.step:
        family.limits += 1
        family.limits_missed += lot.begin > lot.deadline
        lot.limit_to = NONE
    if step.limit_to != NONE:
        lot.limit_to, lot.deadline = step.limit_to, run_state.now + step.limit
    if step.rework and uniform(fab.futures[index].random) < step.rework:
        for again in range(step.rework_to, lot.step + 1):
            fab.steps[again].to_come += 1
        return step.rework_to
    return NONE if lot.step == step.last else lot.step + 1


@helper
def move_on(fab: FabState, index: int, target: int, location: int) -> None:
    """Send the lot from a location, if it has one, to the first step from `target` on that sampling lets it do."""
    run_state, lot, random = fab.run_state[0], fab.lots[index], fab.futures[index].random
    while target != NONE and fab.steps[target].sampling < 1 and uniform(random) >= fab.steps[target].sampling:
        if fab.steps[target].batch_max:
            _expect_one_less(fab, fab.steps[target])
        if lot.limit_to == target:
            lot.limit_to = NONE
        target = NONE if target == fab.steps[target].last else target + 1
    if target == NONE:
        _finish(fab, index)
        return
    lot.state, lot.step, trip = MOVING, target, 0
    if location != NONE:
        trip = ticks(draw(fab.trips[location, fab.families[fab.steps[target].family].location].time, random))
    schedule(fab, run_state.now + trip, lot_owner(fab, index))


@helper
def join_queue(fab: FabState, index: int) -> None:
    run_state, lot = fab.run_state[0], fab.lots[index]
    step = fab.steps[lot.step]
    family = fab.families[step.family]
    lot.state, lot.ready = WAITING, run_state.now
    lot.tool = NONE if step.dedication == NONE else fab.dedications[index, step.dedication]
    lot.duration = step.duration[0] + step.duration[1] * lot.wafers
    lot.work = lot.duration + step.tail[0] + step.tail[1] * lot.wafers
    if step.batch_max:
        step.queued_wafers += lot.wafers
        _expect_one_less(fab, step)
    # Of lots that arrive together, the older stands first, and so wins a tie.
    before, after = family.last_waiting, NONE
    while before != NONE and fab.lots[before].ready == lot.ready and fab.lots[before].serial > lot.serial:
        before, after = fab.lots[before].previous, before
    _link(fab, family, before, index)
    _link(fab, family, index, after)
    family.waiting += 1
    family.queued_work += lot.duration
    # After steps that take no time, a lot can arrive again while it is still on the list.
    if family.first_free != NONE and not lot.just_arrived:
        lot.just_arrived, lot.next_arrived = True, NONE
        if run_state.first_arrived == NONE:
            run_state.first_arrived = index
        else:
            fab.lots[run_state.last_arrived].next_arrived = index
        run_state.last_arrived = index


@helper
def leave_queue(fab: FabState, lot: Record) -> None:
    step = fab.steps[lot.step]
    family = fab.families[step.family]
    _link(fab, family, lot.previous, lot.next)
    family.waiting -= 1
    family.queued_work -= lot.duration
    if step.batch_max:
        step.queued_wafers -= lot.wafers


@helper
def _finish(fab: FabState, index: int) -> None:
    run_state, lot = fab.run_state[0], fab.lots[index]
    row = fab.results[run_state.results]
    row.order, row.number, row.release, row.due, row.end = lot.order, lot.number, lot.release, lot.due, run_state.now
    run_state.results += 1
    run_state.in_process -= 1
    lot.state, lot.next, run_state.first_unused = UNUSED, run_state.first_unused, index


@helper
def _link(fab: FabState, family: Record, before: int, after: int) -> None:
    if before == NONE:
        family.first_waiting = after
    else:
        fab.lots[before].next = after
    if after == NONE:
        family.last_waiting = before
    else:
        fab.lots[after].previous = before


@helper
def _expect_one_less(fab: FabState, step: Record) -> None:
    """Once no more lots can come to a batch step, those that wait there go without their minimum."""
    step.to_come -= 1
    free = NONE if step.to_come else fab.families[step.family].first_free
    while free != NONE:
        call(fab, free)
        free = fab.tools[free].next_free


@helper
def _take_off_tool(fab: FabState, tool: Record, index: int) -> None:
    tool.held -= 1
    if tool.first_held == index:
        tool.first_held = fab.lots[index].next
    else:
        before = fab.lots[tool.first_held]
        while before.next != index:
            before = fab.lots[before.next]
        before.next = fab.lots[index].next


@helper
def _trace(fab: FabState, lot: Record) -> None:
    row = fab.visits[fab.run_state[0].traced_visits]
    row.serial, row.order, row.number, row.step, row.tool = lot.serial, lot.order, lot.number, lot.step, lot.tool
    row.ready, row.taken, row.setup_start, row.setup_end = lot.ready, lot.taken, lot.setup_start, lot.setup_end
    row.begin, row.end = lot.begin, fab.run_state[0].now
    fab.run_state[0].traced_visits += 1
