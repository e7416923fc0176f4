"""The remaining operations' earliest and latest times, as in the critical path method, with shifts and assemblies."""

from typing import Any

import numpy as np

from graphshop.engine.machines import time_on_machine
from graphshop.engine.outside import time_outside
from graphshop.engine.problem import NEVER, Problem, Resources
from graphshop.policy.shop_graph import NO_NODE, ShopGraph
from graphshop.policy.shop_state import job_state, machine_state
from graphshop.policy.shop_viewer import KIND, ShopViewer
from graphshop.runtime.compiling import helper, signed, subroutine

# In mean operations. A job with more slack than this, or one that is ready later, is not traced through the calendars.
_NEAR = 40


@subroutine
def estimate(viewer: ShopViewer, situation: Any, graph: ShopGraph) -> int:
    """Also give each unfinished job its node and its price. Return the number of operations that remain."""
    problem, nodes = situation.problem, graph.kinds[KIND.job]
    nodes.count, remaining, prices, last = 0, 0, 1e-9, 0
    for index in viewer.order:
        job, known, state = problem.jobs[index], viewer.jobs[index], job_state(situation, index)
        known.node, known.first_op, known.finish = NO_NODE, state.next_op, state.ready
        if state.next_op < job.end_op:
            known.node, known.price = nodes.first + nodes.count, job.price + problem.makespan
            nodes.count += 1
            _forwards(viewer, situation, index)
            remaining, prices, last = (
                remaining + job.end_op - state.next_op,
                prices + known.price,
                max(last, known.finish),
            )
    for place in range(len(viewer.order) - 1, -1, -1):
        index = viewer.order[place]
        known = viewer.jobs[index]
        if known.node != NO_NODE:
            known.price *= nodes.count / prices
            known.log_price = np.log(known.price + 0.02)
            _backwards(viewer, problem, index, last if problem.makespan else min(problem.jobs[index].target, NEVER))
    return remaining


@helper
def _forwards(viewer: ShopViewer, situation: Any, index: int) -> None:
    problem, header = situation.problem, situation.decision.header[0]
    job, known, near = problem.jobs[index], viewer.jobs[index], _NEAR * header.mean_span
    ready = max(known.finish, header.now)
    has_time = job.target - ready - problem.ops[known.first_op].tail > near
    for op in range(known.first_op, job.end_op):
        operation, times = problem.ops[op], viewer.ops[op]
        ready = max(ready, operation.hold, _held_until(viewer, problem.resources, op))
        times.arrives, times.begins, times.ends = ready, ready, ready + signed(operation.span)
        needs = viewer.options[operation.first_option]
        if needs.outside:
            times.ends = _back_from_outside(problem, problem.resources, op, ready)
        elif not (has_time or needs.unattended or ready - header.now > near):
            times.ends = NEVER
            for option in range(operation.first_option, operation.end_option):
                machine = machine_state(situation, problem.options[option].machine)
                begins, _, ends, _ = time_on_machine(
                    problem, option, max(ready, machine.free), machine.mounted, machine.window
                )
                if ends < times.ends:
                    times.begins, times.ends = begins, ends
        times.ends = ready = min(times.ends + operation.lag, NEVER)
    known.finish = ready


@helper
def _backwards(viewer: ShopViewer, problem: Problem, index: int, target: int) -> None:
    known = viewer.jobs[index]
    costless, latest = _needed_by(viewer, problem, problem.resources, index)
    if problem.jobs[index].charged or costless == NEVER:
        costless, latest = known.finish, min(latest, target)
    for op in range(problem.jobs[index].end_op - 1, known.first_op - 1, -1):
        times = viewer.ops[op]
        times.costless = costless = costless - (times.ends - times.begins)
        times.latest = latest - (times.ends - times.begins)
        latest -= times.ends - times.arrives  # a later start would meet other closed shifts, so these count too


@helper
def _held_until(viewer: ShopViewer, resources: Resources | None, op: int) -> int:
    if resources is None:
        return 0
    needs = resources.needs[op]
    ready = needs.release
    for arc in range(needs.first_arc, needs.end_arc):
        ready = max(ready, viewer.jobs[resources.arcs.sources[arc]].finish)
    return ready


@helper
def _back_from_outside(problem: Problem, resources: Resources | None, op: int, ready: int) -> int:
    if resources is None:
        return ready
    return time_outside(problem, resources, op, ready)[1]


@helper
def _needed_by(viewer: ShopViewer, problem: Problem, resources: Resources | None, chain: int) -> tuple[int, int]:
    """The least costless and latest starts among the operations that wait for the chain; NEVER if there are none."""
    costless = latest = NEVER
    if resources is not None:
        for arc in range(resources.arcs.first_target[chain], resources.arcs.first_target[chain + 1]):
            op = resources.arcs.targets[arc]
            if viewer.jobs[problem.ops[op].job].node != NO_NODE:
                costless, latest = min(costless, viewer.ops[op].costless), min(latest, viewer.ops[op].latest)
    return costless, latest
