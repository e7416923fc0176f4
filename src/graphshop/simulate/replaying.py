"""Run a shop with each job unknown until its release, and give back what happened as a plan."""

import time
from collections import defaultdict
from dataclasses import replace

from graphshop.dispatch.own_rule import described, for_warm_up
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.plans import starts_of_running
from graphshop.runtime.errors import InputError
from graphshop.shop.checker import check
from graphshop.shop.model import Job, Machine, Operation, Progress, Shop
from graphshop.shop.plan import Plan, Result, Task, choose_objective
from graphshop.shop.traits import has_resources
from graphshop.simulate.describer import LiveDescriber
from graphshop.simulate.disturbances import Disturbances, with_breakdowns
from graphshop.simulate.methods import Method, Policy, method_name, open_scorer
from graphshop.simulate.resourced import ResourcedSimulation
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.streams import in_order_of_release, shop_stream


def replay(
    shop: Shop,
    *,
    method: Method = "policy",
    policy: Policy = None,
    disturbances: Disturbances | None = None,
    seed: int = 0,
) -> Plan:
    """`method` is "policy", "search", "rule:NAME", or a function that scores a `Candidate`. The plan has been checked.

    With disturbances, the plan's shop is the one that turned out: true durations, breakdowns as downtime, and
    cancelled jobs cut short and without their due dates.
    """
    scorer = open_scorer(method, policy, resourced=(resourced := has_resources(shop)))
    step = Operation("0", {"a": 1}, release=1 if resourced else None)
    jobs = Job("a", (replace(step, running=Progress()),)), Job("b", (step,)), Job("c", (step,))
    _run(Shop(jobs, (Machine("a"),)), for_warm_up(scorer), Disturbances(), 0)  # so that compiling is not timed
    began = time.perf_counter()
    plan, notes = _run(in_order_of_release(shop), scorer, disturbances or Disturbances(), seed)
    if violations := check(plan):
        raise RuntimeError("graphshop simulated an invalid plan; please report this.\n" + "\n".join(violations[:10]))
    objective = choose_objective(shop, None)
    places = {job.name: place for place, job in enumerate(shop.jobs)}
    plan = replace(plan, shop=replace(plan.shop, jobs=tuple(sorted(plan.shop.jobs, key=lambda job: places[job.name]))))
    seconds = time.perf_counter() - began
    return replace(plan, result=Result(method_name(method), objective, plan.value(objective), 0, seconds, notes))


def _run(shop: Shop, scorer: Scorer, disturbances: Disturbances, seed: int) -> tuple[Plan, tuple[str, ...]]:
    simulation = logged_simulation(shop, disturbances, seed)
    described(scorer, lambda: LiveDescriber.of(shop)).run(simulation)
    return what_happened(shop, simulation, disturbances, seed)


def logged_simulation(shop: Shop, disturbances: Disturbances, seed: int) -> Simulation | ResourcedSimulation:
    """Of a shop that is in order of release."""
    if has_resources(shop):
        return ResourcedSimulation(shop, disturbances, seed)
    return Simulation(shop_stream(shop), disturbances, seed, log=shop.num_operations)


def what_happened(
    shop: Shop, simulation: Simulation | ResourcedSimulation, disturbances: Disturbances, seed: int
) -> tuple[Plan, tuple[str, ...]]:
    """The plan of a logged simulation that is over, and notes on it."""
    if isinstance(simulation, ResourcedSimulation):
        return simulation.plan(), ()
    world, tasks, done = simulation.world, [], defaultdict(list)
    for serial, step, number, *times, duration in world.log[: world.statistics["logged"][0]].tolist():
        job, machine = shop.jobs[serial], shop.machines[number].name
        operation, (setup_start, start, end) = job.operations[step], (shop.now + instant for instant in times)
        if operation.running:
            setup_start, start = starts_of_running(operation, setup_start, start)
        tasks.append(Task(job.name, operation.step, machine, setup_start, start, end))
        run_times = {name: shop.machines_by_name[name].run_time(operation) for name in operation.durations}
        done[job.name].append(replace(operation, durations=run_times | {machine: duration}))
    if not tasks:
        raise InputError("Every job was cancelled before it began, so there is no plan.")
    cancelled = {job.name for job, flag in zip(shop.jobs, world.floor.jobs["cancelled"], strict=True) if flag}
    jobs = tuple(
        replace(job, operations=tuple(done[job.name]), due=None if job.name in cancelled else job.due)
        for job in shop.jobs
        if done[job.name]
    )
    # The true durations include each machine's efficiency already.
    machines = with_breakdowns(shop, disturbances, max(task.end for task in tasks), seed)
    turned_out = replace(shop, jobs=jobs, machines=tuple(replace(machine, efficiency=1.0) for machine in machines))
    return Plan(turned_out, tuple(tasks)), (f"Jobs cancelled: {len(cancelled):,}.",) if cancelled else ()
