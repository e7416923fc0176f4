"""What the network sees in planning: the next few operations of the disjunctive graph, around the decision."""

import numpy as np

from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.dispatch.queues import soonest_option
from graphshop.engine.machines import setup_time
from graphshop.engine.problem import NONE, Problem
from graphshop.policy.graph_view import MAX_CANDIDATES, MAX_MACHINES, observe
from graphshop.policy.planning_features import describe_job, describe_machine, describe_option
from graphshop.policy.workload import STEPS_IN_VIEW, Workload, empty_workload, refresh
from graphshop.runtime.compiling import helper, kernel, signed
from graphshop.runtime.records import Record
from graphshop.runtime.references import by_reference

_OPS_WITH_CONTEXT = 60  # other jobs join the view only while it is smaller than this


def planning_viewer(problem: Problem) -> Workload:
    return empty_workload(problem)


@observe.register(Workload)
@kernel
def _observe(viewer: Workload, situation: PartialPlan, views: np.ndarray, index: int) -> None:
    workload, plan = by_reference(viewer), by_reference(situation)
    problem = plan.problem
    view, header = views[index], plan.decision.header[0]
    refresh(plan, workload)
    if header.count > MAX_CANDIDATES:
        _shortlist(plan, workload)
    view.num_candidates = view.num_ops = header.count
    view.num_machines = 0
    machines = workload.in_view
    _machine_node(workload, view, header.machine)
    _machine_node(workload, view, workload.shop[0].bottleneck)
    for node in range(header.count):
        _machine_node(workload, view, problem.options[plan.decision.options[node]].machine)
    # One loop serves the candidates' jobs, then those that come first to each machine in view.
    node = near = arrival = 0
    while node < header.count or (near < view.num_machines and view.num_ops + STEPS_IN_VIEW <= _OPS_WITH_CONTEXT):
        if node < header.count:
            _add_job(plan, workload, view, plan.decision.options[node], node)
            node += 1
        elif arrival == workload.machines[machines[near]].arrivals:
            near, arrival = near + 1, 0
        else:
            job = workload.machines[machines[near]].arriving[arrival]
            arrival += 1
            if (
                workload.seen[job] != plan.status[0].placed
                and plan.bookings.jobs[job].next_op < problem.jobs[job].end_op
            ):
                _add_job(plan, workload, view, soonest_option(plan, plan.bookings.jobs[job].next_op, NONE), NONE)
    for node in range(view.num_machines):
        describe_machine(plan, workload, machines[node], view.machines[node])
        workload.machines[machines[node]].node = 0


@helper
def _add_job(plan: PartialPlan, workload: Workload, view: Record, option: int, candidate: int) -> None:
    """A job's next steps, from the ready `option` on; and for a candidate, its best other machine."""
    problem = plan.problem
    first = problem.options[option].op
    job = problem.ops[first].job
    workload.seen[job] = plan.status[0].placed
    steps = min(STEPS_IN_VIEW, problem.jobs[job].end_op - first)
    alternative = soonest_option(plan, first, option) if candidate != NONE else NONE
    ready, before, first_node = plan.bookings.jobs[job].ready, NONE, NONE
    for step in range(steps + (alternative != NONE)):
        if step == steps:
            option, ready, before = alternative, plan.bookings.jobs[job].ready, candidate
        elif step > 0:
            option = _likely_option(plan, first + step, ready)
        machine_node = _machine_node(workload, view, problem.options[option].machine)
        if machine_node == NONE:
            return
        node = candidate if step == 0 and candidate != NONE else signed(view.num_ops)
        view.num_ops = max(view.num_ops, node + 1)
        view.machine_of[node], view.informs[node], workload.options[node] = machine_node, before, option
        if step == 0:
            first_node = node
            describe_job(plan, workload, job, view.ops[node])
        else:
            for column in range(view.ops.shape[1]):
                view.ops[node, column] = view.ops[first_node, column]
        end, view.setups[node] = describe_option(
            plan, workload, option, ready, node == candidate, step == steps, view.ops[node]
        )
        ready, before = end + problem.ops[problem.options[option].op].lag, node


@helper
def _machine_node(workload: Workload, view: Record, machine: int) -> int:
    """The machine's node, added if it is new; NONE if the view is full."""
    summary = workload.machines[machine]
    if summary.node == 0 and view.num_machines < MAX_MACHINES:
        workload.in_view[view.num_machines] = machine
        view.num_machines += 1
        summary.node = view.num_machines
    return summary.node - 1


@helper
def _likely_option(plan: PartialPlan, op: int, ready: int) -> int:
    problem = plan.problem
    best, lowest = NONE, np.inf
    for option in range(problem.ops[op].first_option, problem.ops[op].end_option):
        choice = problem.options[option]
        cost = max(ready, plan.bookings.machines[choice.machine].free) + 2.0 * choice.duration
        if cost < lowest:
            best, lowest = option, cost
    return best


@helper
def _shortlist(plan: PartialPlan, workload: Workload) -> None:
    """Keep the most pressing candidates, and the one that set the decision."""
    header, candidates, urgencies = plan.decision.header[0], plan.decision.options, workload.urgencies
    for index in range(1, header.count):
        option = candidates[index]
        value, place = _urgency(plan, option), min(index, MAX_CANDIDATES)
        if place == MAX_CANDIDATES:
            if value <= urgencies[place - 1]:
                continue
            place -= 1
        while place > 1 and urgencies[place - 1] < value:
            candidates[place], urgencies[place] = candidates[place - 1], urgencies[place - 1]
            place -= 1
        candidates[place], urgencies[place] = option, value
    header.count = MAX_CANDIDATES


@helper
def _urgency(plan: PartialPlan, option: int) -> float:
    problem = plan.problem
    choice, offer = problem.options[option], plan.offers[option]
    operation = problem.ops[choice.op]
    job = problem.jobs[operation.job]
    setup = setup_time(problem, option, plan.bookings.machines[choice.machine].mounted)
    lost = (offer.setup_start - plan.decision.header[0].now) / problem.mean_span
    lost += 2 * (setup - operation.setup + choice.duration - operation.shortest) / problem.mean_duration
    if problem.makespan:
        return (operation.tail - operation.span) / problem.mean_span / 4 - lost
    slack = min(max(0.0, job.target - offer.end - operation.tail) / problem.mean_span, 1e3)
    return (
        np.log(job.price / problem.mean_price / ((choice.duration + setup) / problem.mean_duration + 0.01) + 1e-3)
        - slack / 6
        - lost
    )
