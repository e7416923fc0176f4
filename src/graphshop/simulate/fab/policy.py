"""A trained network as the dispatcher of a fab, and what it sees of each candidate."""

import numpy as np

from graphshop.policy.fab_features import FAB
from graphshop.policy.policy_file import PolicyFile
from graphshop.policy.shop_graph import ShopGraph, describe_candidates
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.compiling import helper, subroutine, unsigned
from graphshop.runtime.records import Record
from graphshop.shop.fab import Fab
from graphshop.simulate.fab.process import FabSituation
from graphshop.simulate.fab.queues import setup_time
from graphshop.simulate.fab.state import MOVING, NONE, ON_TOOL, TICKS_A_DAY, TICKS_A_MINUTE, UNUSED, WAITING, FabView
from graphshop.simulate.fab.viewer import PRODUCTS, SEGMENTS, TICKS_AN_HOUR, FabViewer, open_viewer

_BATCH_HORIZON = 3.0  # hours: a batch never waits for a lot that is further away
_HOURS_BETWEEN_STEPS = 0.25  # a guess at a lot's transport and waiting
(
    _WAITED, _DURATION, _SETUP, _BEGINS_RUN, _LOTS_FOR_SETUP, _TOOLS_WITH_SETUP, _DEDICATED, _DEDICATES, _BATCH_ROOM,
    _LIMIT_URGENCY, _CRITICAL_RATIO, _LATENESS, _BOTTLENECK_WORK, _BATCH_GROWS, _BATCH_FOLLOWS,
    _SPARES_RUN, _BACKLOG, _FILLS_BATCH,
) = range(len(FAB.candidates))  # fmt: skip


class FabPolicy(ShopPolicy):
    def __init__(self, file: PolicyFile, fab: Fab) -> None:
        super().__init__(file)
        self._fab = fab

    def view(self, situation: FabSituation) -> tuple[FabViewer, ShopGraph]:
        return open_viewer(self._fab, situation.fab.steps, self.design.width)


@describe_candidates.register(FabViewer)
@helper
def _describe_candidates(viewer: FabViewer, situation: FabSituation, graph: ShopGraph) -> None:
    fab, header, options = situation.fab, situation.decision.header[0], situation.decision.options
    tool, may_wait = fab.tools[header.machine], options[header.count - 1] == NONE
    if fab.families[tool.family].has_setups:
        _count_setups(viewer, situation, header.count - may_wait)
    kept = _keep_one_for_each_step(viewer, situation, header.count - may_wait)
    for candidate in range(kept):
        lot, row = fab.lots[options[candidate]], graph.candidates[candidate]
        _describe_lot(viewer, fab, lot, row)
        _describe_setup(viewer, fab, tool, lot, row)
        graph.links[candidate, 0] = graph.kinds[SEGMENTS].first + viewer.places[lot.step].segment
        graph.links[candidate, 1] = graph.kinds[PRODUCTS].first + viewer.places[lot.step].product
    header.count = kept + (may_wait and _describe_waiting(viewer, situation, graph, kept))


@helper
def _keep_one_for_each_step(viewer: FabViewer, situation: FabSituation, lots: int) -> int:
    """Lots at one step differ little, so only the one that is due first is kept, with and without a dedication."""
    fab, options, clock, kept = situation.fab, situation.decision.options, viewer.clock[0], 0
    clock.decisions += 1
    for candidate in range(lots):
        lot = fab.lots[options[candidate]]
        listing = viewer.listings[lot.step, int(lot.tool != NONE)]
        if listing.decision != clock.decisions:
            listing.decision, listing.candidate, options[kept] = clock.decisions, kept, options[candidate]
            kept += 1
        elif lot.due < fab.lots[options[listing.candidate]].due:
            options[listing.candidate] = options[candidate]
    return kept


@helper
def _count_setups(viewer: FabViewer, situation: FabSituation, lots: int) -> None:
    fab, decision = situation.fab, situation.decision
    family = fab.families[fab.tools[decision.header[0].machine].family]
    for counts in viewer.setups:
        counts.lots = counts.tools = 0
    for candidate in range(lots):
        setup = fab.steps[fab.lots[decision.options[candidate]].step].setup
        if setup != NONE:
            viewer.setups[setup].lots += 1
    for index in range(family.first_tool, family.first_tool + family.tools):
        if fab.tools[index].setup != NONE and fab.tools[index].outage == NONE:
            viewer.setups[fab.tools[index].setup].tools += 1


@helper
def _describe_lot(viewer: FabViewer, fab: FabView, lot: Record, row: np.ndarray) -> None:
    now, step, place = fab.run_state[0].now, fab.steps[lot.step], viewer.places[lot.step]
    row[_WAITED] = (now - lot.ready) / TICKS_A_DAY
    row[_DURATION] = 4 * lot.duration / (lot.duration + TICKS_AN_HOUR)
    row[_DEDICATED], row[_DEDICATES] = lot.tool != NONE, lot.tool == NONE and step.dedicates != NONE
    row[_BATCH_ROOM] = min(max(step.batch_max - step.queued_wafers, 0) / lot.wafers, 4)
    row[_CRITICAL_RATIO] = min(max((lot.due - now) / (lot.work + TICKS_AN_HOUR), -1), 3)
    row[_BOTTLENECK_WORK] = place.bottleneck_work
    row[_LIMIT_URGENCY] = row[_LATENESS] = row[_BATCH_GROWS] = row[_BATCH_FOLLOWS] = 0
    row[_SPARES_RUN] = row[_BACKLOG] = row[_FILLS_BATCH] = 0
    if step.queued_wafers + lot.wafers <= step.batch_max and fab.run_state[0].filling == NONE:
        row[_BATCH_GROWS], row[_BATCH_FOLLOWS] = _lots_near_batch(viewer, fab, lot)
    if lot.order != NONE:  # an initial lot's age is unknown
        late = (now - lot.release) / (TICKS_AN_HOUR * viewer.clock[0].x_factor) - place.hours_before
        row[_LATENESS] = min(max(10 * late / viewer.products[place.product].hours, -5), 10)
    if lot.limit_to != NONE:
        last = fab.steps[lot.limit_to]
        from_last = last.duration[0] + last.tail[0] + (last.duration[1] + last.tail[1]) * lot.wafers
        slack = lot.deadline - now - (lot.work - from_last)
        if slack > 0:
            row[_LIMIT_URGENCY] = 2 * TICKS_AN_HOUR / (2 * TICKS_AN_HOUR + slack)


@helper
def _describe_setup(viewer: FabViewer, fab: FabView, tool: Record, lot: Record, row: np.ndarray) -> None:
    step = fab.steps[lot.step]
    row[_SETUP] = row[_BEGINS_RUN] = row[_LOTS_FOR_SETUP] = row[_TOOLS_WITH_SETUP] = 0
    if step.setup != NONE and step.setup != tool.setup:
        counts, time = viewer.setups[step.setup], setup_time(fab, tool, step)
        row[_BEGINS_RUN] = step.minimum_run > 1
        if time > 0:
            row[_SETUP] = 5 * np.log(np.float32(1 + time / (lot.duration + TICKS_A_MINUTE)))
            row[_LOTS_FOR_SETUP] = min(counts.lots / (1 + counts.tools), 7) / 3.5
            row[_TOOLS_WITH_SETUP] = min(counts.tools, 2)


@subroutine
def _lots_near_batch(viewer: FabViewer, fab: FabView, lot: Record) -> tuple[float, float]:
    """How soon the next lot joins this one's batch, from 0 to 1; and the share of a batch that is within reach."""
    step, place, now = fab.steps[lot.step], viewer.places[lot.step], fab.run_state[0].now
    soonest, wafers = _BATCH_HORIZON, 0
    first, reach = place.first_within_reach, unsigned(lot.step - place.first_within_reach)
    for other in fab.lots:
        # One comparison tests both ends of the range, since a negative number becomes huge when unsigned.
        if unsigned(other.step - first) > reach or other.state == UNUSED:
            continue
        if other.step < lot.step or other.state == MOVING:
            hours = float(place.hours_before - viewer.places[other.step].hours_before)
            if other.state == ON_TOOL:
                hours = max(hours - min(now - other.begin, other.duration) / TICKS_AN_HOUR, 0.0)
            hours += _HOURS_BETWEEN_STEPS * (lot.step - other.step + (other.state == WAITING))
            soonest, wafers = min(soonest, hours), wafers + other.wafers
    return 1 - soonest / _BATCH_HORIZON, min(wafers / max(step.batch_min, lot.wafers), 2.0)


@helper
def _describe_waiting(viewer: FabViewer, situation: FabSituation, graph: ShopGraph, lots: int) -> bool:
    """Its row is otherwise the first lot's, so that its own features decide between the two.

    Return whether it is a candidate at all: a tool does not wait for a batch to which no lot is near.
    """
    fab, options, row = situation.fab, situation.decision.options, graph.candidates[lots]
    for column in range(len(row)):
        row[column] = graph.candidates[0, column] if column < _BATCH_GROWS else 0
    graph.links[lots, 0], graph.links[lots, 1] = graph.links[0, 0], graph.links[0, 1]
    for candidate in range(lots):
        step = fab.steps[fab.lots[options[candidate]].step]
        if not step.batch_max:
            counts = viewer.setups[step.setup]
            row[_SPARES_RUN], row[_BACKLOG] = 3, max(row[_BACKLOG], counts.lots / counts.tools / 2)
        elif graph.candidates[candidate, _BATCH_GROWS] > 0:
            row[_FILLS_BATCH] = 1
        else:
            return False
    options[lots] = NONE
    return True
