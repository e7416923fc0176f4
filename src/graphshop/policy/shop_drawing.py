"""Drawing the graph of a shop: its jobs, its resources, and the edges between them, which `SHOP` names."""

from typing import Any, NamedTuple

import numpy as np

from graphshop.engine.machines import setup_time
from graphshop.engine.problem import Problem, Resources
from graphshop.policy.features import columns
from graphshop.policy.graph_view import squash
from graphshop.policy.shop_estimates import estimate
from graphshop.policy.shop_features import SHOP
from graphshop.policy.shop_graph import NO_NODE, ShopGraph, add_edge, redraw
from graphshop.policy.shop_prices import RESOURCE, describe_prices
from graphshop.policy.shop_state import is_routing, machine_state
from graphshop.policy.shop_viewer import DEADLINES, KIND, ShopViewer
from graphshop.runtime.compiling import helper, subroutine

JOB, RELATION = columns("ShopJob", SHOP.kinds["job"]), columns("ShopRelation", SHOP.relations)
# A drawing costs as much as the operations that remain, so it serves a number of decisions in proportion to them.
_OPERATIONS_PER_DECISION, _LEAST_DECISIONS = 12, 12
_LEAST_WEIGHT = 0.05  # lighter edges to machines are left out


class _Visit(NamedTuple):
    """What one option of an operation means to each resource that it needs."""

    job: int  # its node
    weight: float
    deadline: int  # a place among DEADLINES
    soon: float  # 1 if it is there now, and less the later it comes
    mean_span: float


@redraw.register(ShopViewer)
@helper
def _redraw(viewer: ShopViewer, situation: Any, graph: ShopGraph) -> bool:
    if is_routing(situation):
        stale = viewer.state[0].horizon == 0
    else:
        viewer.state[0].decisions_left -= 1
        stale = viewer.state[0].decisions_left < 0 or _has_new_job(viewer, situation)
    if stale:
        _draw(viewer, situation, graph)
    return stale


@helper
def _has_new_job(viewer: ShopViewer, situation: Any) -> bool:
    problem, decision, found = situation.problem, situation.decision, False
    for candidate in range(decision.header[0].count):
        found |= viewer.jobs[problem.ops[problem.options[decision.options[candidate]].op].job].node == NO_NODE
    return found


@subroutine
def _draw(viewer: ShopViewer, situation: Any, graph: ShopGraph) -> None:
    problem, state = situation.problem, viewer.state[0]
    state.decisions_left = _LEAST_DECISIONS + estimate(viewer, situation, graph) // _OPERATIONS_PER_DECISION
    for edges in graph.relations:
        edges.count = 0
    for node in range(graph.kinds[KIND.machine].first, len(viewer.resources)):
        resource = viewer.resources[node]
        resource.load = resource.near = resource.changeovers = resource.visits = 0
        for due in viewer.due[node - graph.kinds[KIND.machine].first]:
            due.work = due.weight = 0
    for job in range(len(viewer.jobs)):
        if viewer.jobs[job].node != NO_NODE:
            _connect_job(viewer, situation, graph, job)
            _connect_assemblies(viewer, problem, problem.resources, graph, job)
    describe_prices(viewer, graph, situation.decision.header[0].mean_span)
    state.horizon = situation.decision.header[0].mean_span
    for node in range(graph.kinds[KIND.machine].first, graph.kinds[KIND.recipe].first):
        state.horizon = max(state.horizon, viewer.resources[node].load)
    for job in range(len(viewer.jobs)):
        if viewer.jobs[job].node != NO_NODE:
            _describe_job(viewer, situation, job, graph.nodes[viewer.jobs[job].node])
    _scale_edges(viewer, graph, situation.decision.header[0].mean_span)
    _describe_resources(viewer, situation, graph)


@helper
def _connect_job(viewer: ShopViewer, situation: Any, graph: ShopGraph, job: int) -> None:
    problem, header, known = situation.problem, situation.decision.header[0], viewer.jobs[job]
    for op in range(known.first_op, problem.jobs[job].end_op):
        arrives = viewer.ops[op].arrives
        soon = fading((arrives - header.now) / (2 * header.mean_span))
        next_up = fading((arrives - viewer.ops[known.first_op].ends) / (2 * header.mean_span)) * (op > known.first_op)
        slack = np.float32(max(1.0, (viewer.ops[op].latest - header.now) / header.mean_span))
        deadline = min(int(np.log(slack) / np.log(DEADLINES[0])), len(DEADLINES) - 1)
        for option in range(problem.ops[op].first_option, problem.ops[op].end_option):
            choice, needs = problem.options[option], viewer.options[option]
            if needs.outside or choice.share < _LEAST_WEIGHT / (
                problem.ops[op].end_option - problem.ops[op].first_option
            ):
                continue
            machine = viewer.resources[needs.machine]
            changeover = setup_time(problem, option, machine_state(situation, choice.machine).mounted)
            machine.changeovers += choice.share * (changeover - problem.ops[op].setup)
            machine.visits += choice.share
            work = choice.share * needs.work
            visit = _Visit(known.node, choice.share * known.price, deadline, soon, header.mean_span)
            _use(viewer, graph, RELATION.loads_machine, needs.machine, work, visit)
            _use(viewer, graph, RELATION.loads_team, needs.team, choice.share * needs.labour, visit)
            _use(viewer, graph, RELATION.loads_tool, needs.tool, work, visit)
            _use(viewer, graph, RELATION.fills, needs.recipe, work, visit)
            if choice.share * soon > _LEAST_WEIGHT:
                add_edge(graph, RELATION.nears, known.node, needs.machine, work * soon / machine.capacity)
            if choice.share * next_up > _LEAST_WEIGHT:
                add_edge(graph, RELATION.awaits, needs.machine, known.node, choice.share * next_up / 2)


@helper
def fading(distance: float) -> float:
    return 1 / (1 + distance * distance)


@helper
def _use(viewer: ShopViewer, graph: ShopGraph, relation: int, node: int, work: float, visit: _Visit) -> None:
    """Join a job and a resource both ways. The relation back to the job is the next one in the schema."""
    if node != NO_NODE:
        resource, due = viewer.resources[node], viewer.due[node - graph.kinds[KIND.machine].first, visit.deadline]
        time = work / resource.capacity
        resource.load, resource.near = resource.load + time, resource.near + visit.soon * time
        due.work, due.weight = due.work + time, due.weight + visit.weight
        add_edge(graph, relation, visit.job, node, time)
        add_edge(graph, relation + 1, node, visit.job, time / visit.mean_span / 5)


@helper
def _connect_assemblies(
    viewer: ShopViewer, problem: Problem, resources: Resources | None, graph: ShopGraph, job: int
) -> None:
    row = graph.nodes[viewer.jobs[job].node]
    row[JOB.is_component] = 0
    if resources is not None:
        for arc in range(resources.arcs.first_target[job], resources.arcs.first_target[job + 1]):
            op = resources.arcs.targets[arc]
            assembly, row[JOB.is_component] = viewer.jobs[problem.ops[op].job].node, 1
            if assembly != NO_NODE:
                components = resources.needs[op].end_arc - resources.needs[op].first_arc
                add_edge(graph, RELATION.feeds, viewer.jobs[job].node, assembly, 1 / components)
                targets = resources.arcs.first_target[job + 1] - resources.arcs.first_target[job]
                add_edge(graph, RELATION.needs, assembly, viewer.jobs[job].node, 1 / targets)


@helper
def _describe_job(viewer: ShopViewer, situation: Any, job: int, row: np.ndarray) -> None:
    problem, header, known = situation.problem, situation.decision.header[0], viewer.jobs[job]
    unit, horizon = header.mean_span, viewer.state[0].horizon
    times, operation = viewer.ops[known.first_op], problem.ops[known.first_op]
    slack, wait = float(times.latest - times.begins), float(times.arrives - header.now)
    row[JOB.price] = known.log_price
    row[JOB.work_left] = np.log((operation.span + operation.tail) / unit / 5 + 0.05)
    row[JOB.steps_left] = squash((problem.jobs[job].end_op - known.first_op) / 5) - 1
    row[JOB.slack] = squash(slack / unit / 4) / 2
    row[JOB.slack_coarse] = squash(slack / unit / 20) / 2
    row[JOB.slack_to_horizon] = squash(2 * slack / horizon) / 2
    row[JOB.urgency] = squash(known.price) * fading(max(0.0, slack) / unit / 8)
    row[JOB.urgency_coarse] = squash(known.price) * fading(4 * max(0.0, slack) / horizon)
    row[JOB.ready] = squash(wait / unit / 4) / 2
    row[JOB.ready_to_horizon] = squash(2 * wait / horizon)
    row[JOB.free_float] = squash((times.costless - times.begins) / unit / 4) / 2


@helper
def _scale_edges(viewer: ShopViewer, graph: ShopGraph, unit: float) -> None:
    """The weights into a resource come to add up to its share of the horizon; those of `nears`, to at most 1."""
    horizon = viewer.state[0].horizon
    for relation in (RELATION.loads_machine, RELATION.loads_team, RELATION.loads_tool, RELATION.fills):
        edges = graph.relations[relation]
        for edge in graph.edges[edges.first : edges.first + edges.count]:
            edge.weight /= horizon
    edges = graph.relations[RELATION.nears]
    for edge in graph.edges[edges.first : edges.first + edges.count]:
        edge.weight /= viewer.resources[edge.receiver].near + unit


@helper
def _describe_resources(viewer: ShopViewer, situation: Any, graph: ShopGraph) -> None:
    header, horizon = situation.decision.header[0], viewer.state[0].horizon
    log_horizon = np.log(horizon / header.mean_span / 40) / 2
    for kind in range(KIND.machine, len(graph.kinds)):
        for number in range(graph.kinds[kind].count):
            node = graph.kinds[kind].first + number
            resource, row = viewer.resources[node], graph.nodes[node]
            load = min(resource.load / horizon, 1.5)
            row[RESOURCE.load] = 3 * (load - 0.5)
            row[RESOURCE.pressure] = 2 * min(load, 1.0) ** 4
            row[RESOURCE.work_near] = np.log(resource.near / header.mean_span + 0.5) / 2 - 0.5
            row[RESOURCE.capacity] = np.log(resource.capacity + 0.02) + 0.7
            row[RESOURCE.horizon] = log_horizon
            if kind == KIND.machine:
                row[RESOURCE.free] = (
                    squash(max(0, machine_state(situation, number).free - header.now) / header.mean_span) / 2
                )
                row[RESOURCE.changeovers] = squash(
                    3 * resource.changeovers / (resource.visits + 0.1) / header.mean_duration
                )
                row[RESOURCE.takes_loads] = _takes_loads(situation.problem.resources, number)


@helper
def _takes_loads(resources: Resources | None, machine: int) -> bool:
    if resources is None:
        return False
    return resources.capacities[machine] > 0
