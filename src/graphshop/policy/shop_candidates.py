"""The features and links of a decision's candidates in the graph of a shop, which `SHOP` names."""

from typing import Any

import numpy as np

from graphshop.dispatch.partial_plan import PartialPlan, widen_choice
from graphshop.engine.machines import setup_time
from graphshop.engine.problem import NONE
from graphshop.engine.working_time import open_window
from graphshop.policy.features import columns
from graphshop.policy.graph_view import MAX_CANDIDATES, squash
from graphshop.policy.shop_drawing import fading
from graphshop.policy.shop_features import SHOP
from graphshop.policy.shop_graph import NO_NODE, ShopGraph, describe_candidates
from graphshop.policy.shop_state import expected_end, is_routing, machine_state, queue_length, setup_start
from graphshop.policy.shop_viewer import ShopViewer, shop_view
from graphshop.runtime.compiling import helper, subroutine
from graphshop.shop.calendar import FOREVER

CANDIDATE, LINK = columns("ShopCandidate", SHOP.candidates), columns("ShopLink", SHOP.links)
_LONGEST_WAIT = 1.5  # for an operation that is about to arrive, in mean operations


def open_shop_view(situation: Any, width: int) -> tuple[ShopViewer, ShopGraph]:
    if isinstance(situation, PartialPlan):
        widen_choice(situation, int(_LONGEST_WAIT * situation.problem.mean_duration))
    return shop_view(situation.problem, width)


@describe_candidates.register(ShopViewer)
@subroutine
def _describe_candidates(viewer: ShopViewer, situation: Any, graph: ShopGraph) -> None:
    header, options = situation.decision.header[0], situation.decision.options
    for candidate in range(header.count):  # the tallies of other groups are stale, but not read
        group = viewer.options[options[candidate]].group
        if group != NONE:
            viewer.tallies[group].count = viewer.tallies[group].urgency = viewer.tallies[group].fill = 0
    soonest_end = FOREVER
    for candidate in range(header.count):
        option = options[candidate]
        needs = viewer.options[option]
        if needs.group != NONE:
            tally = viewer.tallies[needs.group]
            tally.count, tally.fill = tally.count + 1, tally.fill + needs.fill
            tally.urgency += _urgency(viewer, situation, option)
        if is_routing(situation):
            soonest_end = min(soonest_end, expected_end(situation, option))
    if header.count > MAX_CANDIDATES:
        _shortlist(viewer, situation, graph, soonest_end)
    for candidate in range(header.count):
        row, links = graph.candidates[candidate], graph.links[candidate]
        end = _describe(viewer, situation, options[candidate], soonest_end, row, links)
        _describe_next_step(viewer, situation, options[candidate], end, row, links)


@helper
def _slack(viewer: ShopViewer, situation: Any, option: int) -> float:
    """In mean operations."""
    latest = viewer.ops[situation.problem.options[option].op].latest
    return (latest - setup_start(situation, option)) / situation.decision.header[0].mean_span


@helper
def _urgency(viewer: ShopViewer, situation: Any, option: int) -> float:
    problem = situation.problem
    price = viewer.jobs[problem.ops[problem.options[option].op].job].price
    return squash(price) * fading(max(0.0, _slack(viewer, situation, option)) / 8)


@helper
def _rule_index(viewer: ShopViewer, situation: Any, option: int, soonest_end: int) -> float:
    problem, header = situation.problem, situation.decision.header[0]
    if is_routing(situation):
        return -squash(2 * (expected_end(situation, option) - soonest_end) / header.mean_span)
    choice, slack = problem.options[option], max(0.0, _slack(viewer, situation, option))
    operation = problem.ops[choice.op]
    changeover = setup_time(problem, option, machine_state(situation, choice.machine).mounted) - operation.setup
    lost = (3 * changeover + 4 * (setup_start(situation, option) - header.now)) / header.mean_duration
    return (
        3
        + viewer.jobs[operation.job].log_price
        - _log_duration(viewer, situation, option) / 2
        - 6 * slack / (slack + 40)
        - lost
    )


@helper
def _log_duration(viewer: ShopViewer, situation: Any, option: int) -> float:
    return np.log(np.float32(viewer.options[option].work / situation.decision.header[0].mean_duration + 0.05))


@helper
def _shortlist(viewer: ShopViewer, situation: Any, graph: ShopGraph, soonest_end: int) -> None:
    """Keep the candidates that rank highest by the rule and their job's priority together."""
    problem, header, options = situation.problem, situation.decision.header[0], situation.decision.options
    for index in range(header.count):
        option, place = options[index], min(index, MAX_CANDIDATES)
        node = viewer.jobs[problem.ops[problem.options[option].op].job].node
        rank = _rule_index(viewer, situation, option, soonest_end) + graph.priorities[node, 0]
        if place == MAX_CANDIDATES:
            if rank <= viewer.ranks[place - 1]:
                continue
            place -= 1
        while place > 0 and viewer.ranks[place - 1] < rank:
            options[place], viewer.ranks[place] = options[place - 1], viewer.ranks[place - 1]
            place -= 1
        options[place], viewer.ranks[place] = option, rank
    header.count = MAX_CANDIDATES


@helper
def _describe(
    viewer: ShopViewer, situation: Any, option: int, soonest_end: int, row: np.ndarray, links: np.ndarray
) -> int:
    """Return when it is expected to end."""
    problem, header = situation.problem, situation.decision.header[0]
    choice, needs, unit = problem.options[option], viewer.options[option], header.mean_span
    operation, machine = problem.ops[choice.op], machine_state(situation, choice.machine)
    known, slack = viewer.jobs[operation.job], _slack(viewer, situation, option)
    begins, end = setup_start(situation, option), expected_end(situation, option)
    setup, work_left = setup_time(problem, option, machine.mounted), (operation.span + operation.tail) / unit
    opens, closes, _ = open_window(problem.windows, problem.machines[choice.machine], begins, machine.window)
    links[LINK.job], links[LINK.machine], links[LINK.team] = known.node, needs.machine, needs.team
    links[LINK.tool], links[LINK.recipe] = needs.tool, needs.recipe
    row[CANDIDATE.rule_index] = _rule_index(viewer, situation, option, soonest_end)
    row[CANDIDATE.is_sequencing], row[CANDIDATE.is_routing] = not is_routing(situation), is_routing(situation)
    row[CANDIDATE.price] = known.log_price
    row[CANDIDATE.duration] = _log_duration(viewer, situation, option)
    row[CANDIDATE.work_left] = np.log(np.float32(work_left / 5 + 0.05))
    row[CANDIDATE.slack] = squash(slack / 2) / 2
    row[CANDIDATE.slack_coarse] = squash(slack / 12) / 2
    row[CANDIDATE.slack_to_horizon] = squash(2 * slack * unit / viewer.state[0].horizon) / 2
    row[CANDIDATE.slack_ratio] = squash(slack / (work_left + 0.2) / 2) / 2
    row[CANDIDATE.urgency] = urgency = _urgency(viewer, situation, option)
    row[CANDIDATE.free_float] = squash(max(0, viewer.ops[choice.op].costless - begins) / unit / 2) / 2
    row[CANDIDATE.changeover] = squash(3 * (setup - operation.setup) / header.mean_duration)
    row[CANDIDATE.idle] = squash(3 * max(0, begins - max(opens, machine.free, header.now)) / header.mean_duration)
    row[CANDIDATE.delay] = squash(3 * (begins - header.now) / unit)
    row[CANDIDATE.same_family] = row[CANDIDATE.same_family_urgency] = row[CANDIDATE.load_filled] = 0
    if needs.group != NONE:
        tally = viewer.tallies[needs.group]
        row[CANDIDATE.same_family] = np.log(tally.count)
        row[CANDIDATE.same_family_urgency] = squash(tally.urgency - urgency)
        row[CANDIDATE.load_filled] = 2 * min(tally.fill, 1.0)
    row[CANDIDATE.queue] = np.log(np.float32(1 + queue_length(situation, choice.machine))) - 1.5
    row[CANDIDATE.pause] = squash(max(0, end - begins - setup - choice.duration) / unit) / 2
    row[CANDIDATE.shift_ends] = 2 * fading((closes - begins) / header.mean_duration)
    row[CANDIDATE.flexibility] = 2 * (1 - choice.share)
    row[CANDIDATE.end_behind] = squash(max(0, end - soonest_end) / unit / 4)
    row[CANDIDATE.labour] = squash(needs.labour / header.mean_duration)
    row[CANDIDATE.is_unattended] = needs.unattended
    return end


@helper
def _describe_next_step(
    viewer: ShopViewer, situation: Any, option: int, end: int, row: np.ndarray, links: np.ndarray
) -> None:
    """On the machine where that step could begin first."""
    problem, header = situation.problem, situation.decision.header[0]
    op = problem.options[option].op + 1
    row[CANDIDATE.is_last] = is_last = op == problem.jobs[problem.ops[op - 1].job].end_op
    row[CANDIDATE.leaves_next] = leaves = not is_last and viewer.options[problem.ops[op].first_option].outside
    if is_last or leaves:
        links[LINK.next_machine] = NO_NODE
        row[CANDIDATE.next_wait] = row[CANDIDATE.next_idle] = row[CANDIDATE.next_queue] = 0
        row[CANDIDATE.next_duration] = row[CANDIDATE.next_changeover] = 0
        return
    ready, best, begins = end + problem.ops[op - 1].lag, problem.ops[op].first_option, FOREVER
    for other in range(problem.ops[op].first_option, problem.ops[op].end_option):
        number = problem.options[other].machine
        machine = machine_state(situation, number)
        free = max(ready, machine.free)
        opens = max(free, open_window(problem.windows, problem.machines[number], free, machine.window)[0])
        if opens < begins:
            best, begins = other, opens
    choice = problem.options[best]
    machine = machine_state(situation, choice.machine)
    changeover = setup_time(problem, best, machine.mounted) - problem.ops[op].setup
    links[LINK.next_machine] = viewer.options[best].machine
    row[CANDIDATE.next_wait] = squash((begins - ready) / header.mean_span) / 2
    row[CANDIDATE.next_idle] = squash(max(0, ready - max(machine.free, header.now)) / header.mean_span)
    row[CANDIDATE.next_queue] = np.log(np.float32(1 + queue_length(situation, choice.machine))) - 1.5
    row[CANDIDATE.next_duration] = squash(choice.duration / header.mean_duration) - 1
    row[CANDIDATE.next_changeover] = squash(3 * changeover / header.mean_duration)
