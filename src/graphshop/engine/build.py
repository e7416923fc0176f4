"""From a `Shop` to a `Problem`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from graphshop.engine.loads import recipes
from graphshop.engine.machines import MachineTables, machine_tables
from graphshop.engine.outside import working_days
from graphshop.engine.precedence import Chain, arc_tables, chains_of, successors, tails_of
from graphshop.engine.problem import JOB, NEEDS, NONE, OPERATION, OPTION, Problem, Resources
from graphshop.engine.rosters import people_tables, slots_taken
from graphshop.engine.tools import tool_tables
from graphshop.engine.working_time import WindowList, calendar_table, exception_edges
from graphshop.runtime.records import table
from graphshop.shop.calendar import FOREVER, Calendar
from graphshop.shop.clock import DAY
from graphshop.shop.model import Machine, Operation, Progress, Shop
from graphshop.shop.traits import has_resources

NamedOption = tuple[
    str | None, str | None
]  # an option's machine (None for outside work), and its operator if it names one


def build_problem(shop: Shop, objective: str, machines: MachineTables | None = None) -> Problem:
    """`machines` are the tables of the shop's own machines, where those exist already."""
    chains, windows = chains_of(shop), WindowList(shop.now)
    operations = [operation for chain in chains for operation in chain.operations]
    if resourced := has_resources(shop):
        operations = _with_running_loads_alike(operations)
        machines = machine_tables([*shop.machines, Machine("")], windows)
    machines = machines or machine_tables(shop.machines, windows)
    ops, options = _operations(shop, operations, machines)
    resources = _resources(shop, chains, operations, ops, options, windows) if resourced else None
    if resources:
        machines = machines._replace(windows=windows.array())
    return assemble(_jobs(shop, chains, objective), ops, options, machines, objective, resources)


def assemble(
    jobs: np.ndarray,
    ops: np.ndarray,
    options: np.ndarray,
    machines: MachineTables,
    objective: str,
    resources: Resources | None = None,
) -> Problem:
    """Complete the tables with all that follows from what they were given."""
    ops["job"] = np.repeat(np.arange(len(jobs)), jobs["end_op"] - jobs["first_op"])
    problem = without_jobs(machines)._replace(jobs=jobs, ops=ops, options=options, resources=resources)
    _estimate(problem)
    if resources and objective == "tardiness":
        _pass_urgency_to_components(problem, resources)
    return problem._replace(
        makespan=objective == "makespan",
        mean_duration=float(options["share"] @ options["duration"]) / len(ops) or 1.0,
        mean_span=float(ops["span"].mean()) or 1.0,
        mean_price=float(jobs["price"].mean()) or 1.0,
    )


def without_jobs(machines: MachineTables) -> Problem:
    empty = table(JOB, 0), table(OPERATION, 0), table(OPTION, 0)
    return Problem(*empty, *machines[:3], False, 1.0, 1.0, 1.0, machines.has_changeovers)


def _jobs(shop: Shop, chains: Sequence[Chain], objective: str) -> np.ndarray:
    lengths = np.array([len(chain.operations) for chain in chains])
    is_last = np.array([*(a.job is not b.job for a, b in pairwise(chains)), True])
    chain_counts = Counter(chain.job.name for chain in chains)
    dues = (shop.due_date(job) for job, _ in chains)
    jobs = table(
        JOB,
        len(lengths),
        first_op=lengths.cumsum() - lengths,
        end_op=lengths.cumsum(),
        ready=[0 if steps[0].running else shop.earliest_start(job) - shop.now for job, steps in chains],
        due=[FOREVER if due is None else due - shop.now for due in dues],
        weight=[job.weight for job, _ in chains],
        target=FOREVER,
        charged=is_last,
        other_chains=is_last * np.array([chain_counts[job.name] - 1 for job, _ in chains]),
    )
    if objective == "tardiness":
        jobs["target"], jobs["price"] = jobs["due"], jobs["weight"] * (jobs["due"] < FOREVER)
        jobs["charged"] &= np.array([job.name not in shop.components for job, _ in chains])
    elif objective == "flowtime":
        # Up to a constant, flow time is tardiness against the instant from which each job can run.
        jobs["target"], jobs["price"] = [shop.earliest_start(job) - shop.now for job, _ in chains], 1.0
    return jobs


def _options_of(operation: Operation) -> list[NamedOption]:
    if operation.operators:
        return [(machine, operator) for machine in operation.durations for operator in operation.operators[machine]]
    return [(machine, None) for machine in operation.durations] or [(None, None)]


def _operations(shop: Shop, operations: Sequence[Operation], tables: MachineTables) -> tuple[np.ndarray, np.ndarray]:
    numbers: dict[str | None, int] = {machine.name: number for number, machine in enumerate(shop.machines)}
    machines, counts, durations, families = list[int](), [], list[int](), []
    as_given = all(machine.efficiency == 1 and machine.capacity is None for machine in shop.machines)
    for operation in operations:
        if as_given and operation.durations and not operation.operators:  # the usual case, and much the quicker
            used = [numbers[name] for name in operation.durations]
            durations += operation.durations.values()
        else:
            named = _options_of(operation)
            used = [numbers.get(name, len(numbers)) for name, _ in named]
            durations += (
                shop.machines_by_name[name].run_time(operation, who) if name is not None else 0 for name, who in named
            )
        machines += used
        counts.append(len(used))
        families += (
            [NONE] * len(used) if operation.family is None else [tables.family_row(m, operation.family) for m in used]
        )
    ends = np.cumsum(counts)
    ops = table(
        OPERATION,
        len(operations),
        first_option=ends - counts,
        end_option=ends,
        setup=[op.running.setup_left if op.running else op.setup for op in operations],
        lag=[op.lag for op in operations],
        hold=[0 if op.pin is None else op.pin - shop.now for op in operations],
        running=[op.running is not None for op in operations],
        pinned=[op.pin is not None for op in operations],
    )
    owners = np.repeat(np.arange(len(ops)), counts)
    return ops, table(OPTION, len(machines), op=owners, machine=machines, duration=durations, family=families)


def _with_running_loads_alike(operations: list[Operation]) -> list[Operation]:
    """Each member of a running load takes the longest times and the largest crew among them."""
    loads = defaultdict(list)
    for op, operation in enumerate(operations):
        if operation.running and operation.durations:
            loads[next(iter(operation.durations))].append(op)
    for machine, members in loads.items():
        load = [operations[op] for op in members]
        if len(load) > 1:
            running = Progress(max(member.running.setup_left for member in load if member.running))
            durations = {machine: max(member.durations[machine] for member in load)}
            crew, attention = max((member.crew, member.attention) if member.attended else (0, 0.0) for member in load)
            for op in members:
                operations[op] = replace(
                    operations[op], running=running, durations=durations, crew=crew, attention=attention
                )
    return operations


def _resources(
    shop: Shop,
    chains: Sequence[Chain],
    operations: Sequence[Operation],
    ops: np.ndarray,
    options: np.ndarray,
    windows: WindowList,
) -> Resources:
    now = shop.now
    arcs, first_arcs = arc_tables(chains)
    tools, first_copy = tool_tables(shop.tools, operations)
    attended = np.array([operation.attended for operation in operations])
    shares = np.array([operation.attention for operation in operations], float)
    people = people_tables(shop, (option for op in operations for option in _options_of(op)), shares[attended], windows)
    needs = table(
        NEEDS,
        len(operations),
        release=[0 if op.release is None or op.running else op.release - now for op in operations],
        size=[op.size or 0 for op in operations],
        sent=[op.running.start - now if op.running and op.running.start is not None else 0 for op in operations],
        first_arc=first_arcs[:-1],
        end_arc=first_arcs[1:],
        crew=np.array([op.crew for op in operations]) * attended * bool(shop.people),
        slots=slots_taken(shares, people.slots),
        person=NONE,
        tool=tools,
        recipe=recipes(operations),
        days_outside=[op.outside.days if op.outside else NONE for op in operations],
        unattended=~attended,
    )
    calendars = [
        calendar
        for machine in (*shop.machines, Machine(""))
        for calendar in (
            machine.calendar,
            Calendar(downtime=machine.calendar.downtime) if machine.lights_out else machine.calendar,
        )
    ]
    # These may begin with none of the machine's usual people: joining a load takes no one, and operators are named.
    varies = (needs["recipe"] != NONE) | np.array([op.operators is not None for op in operations])
    run_slots = (
        needs["slots"] * (needs["crew"] > 0) * (np.minimum.reduceat(options["duration"], ops["first_option"]) > 0)
    )
    to_begin = np.where(ops["setup"] > 0, people.slots * bool(shop.people), run_slots) * ~varies
    least_slots = np.full(len(shop.machines) + 1, people.slots)
    np.minimum.at(least_slots, options["machine"], to_begin[options["op"]])
    outside = needs["days_outside"] != NONE
    days = working_days(shop) if outside.any() else Calendar()
    edges = exception_edges([*calendars, *(person.calendar for person in shop.people)])
    return Resources(
        needs=needs,
        arcs=arcs,
        people=people,
        first_copy=first_copy,
        capacities=np.array([*(machine.capacity or 0 for machine in shop.machines), 0], float),
        least_slots=least_slots,
        calendars=calendar_table(map(windows.add, calendars)),
        working_days=calendar_table([windows.add(days, now + int(needs["sent"][outside].min(initial=0)))]),
        exception_edges=np.append(edges - now, FOREVER),
        midnight=-(now % DAY),
    )


def _estimate(problem: Problem) -> None:
    """Fill in what can be expected before any machine is chosen: good plans rarely use a much slower one."""
    ops, options = problem.ops, problem.options
    op, firsts = options["op"], ops["first_option"]
    availability = problem.machines["availability"][options["machine"]]
    ops["shortest"] = np.minimum.reduceat(options["duration"], firsts)
    speed = np.divide(ops["shortest"][op], options["duration"], out=np.ones(len(op)), where=options["duration"] > 0)
    preference = speed**4 * availability
    options["share"] = preference / np.add.reduceat(preference, firsts)[op]
    elapsed = options["share"] * (options["duration"] + ops["setup"][op]) / availability
    away = np.zeros(len(ops))
    if resources := problem.resources:
        calendars, days = resources.calendars["first_window"], resources.needs["days_outside"]
        lights_out = (calendars[::2] != calendars[1::2])[options["machine"]] & resources.needs["unattended"][op]
        elapsed -= lights_out * options["share"] * options["duration"] * (1 / availability - 1)
        away = np.where(days == NONE, 0, (days * 7 / 5 + 0.5) * DAY)
    ops["span"] = np.add.reduceat(elapsed, firsts)
    # Time outside counts in the tails, but not as work: it would make the suppliers look like a bottleneck.
    ops["tail"] = tails_of(problem, ops["span"] + away)


def _pass_urgency_to_components(problem: Problem, resources: Resources) -> None:
    jobs, ops = problem.jobs, problem.ops
    for chain in resources.arcs.chains[::-1].tolist():
        waiting = successors(resources.arcs, chain)
        if len(waiting) and jobs["due"][chain] == FOREVER:
            parents = ops["job"][waiting]
            most_urgent = parents[(jobs["target"][parents] - ops["span"][waiting] - ops["tail"][waiting]).argmin()]
            for field in ("due", "weight", "target", "price"):
                jobs[field][chain] = jobs[field][most_urgent]
