"""Run a shop with each job unknown until its release, and give back what happened as a plan."""

import time
from collections import defaultdict
from dataclasses import replace

from graphshop.runtime.errors import InputError
from graphshop.shop.checker import check
from graphshop.shop.model import Job, Machine, Operation, Shop
from graphshop.shop.plan import Plan, Result, Task, choose_objective
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.methods import Policy, open_chooser
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.streams import in_order_of_release, shop_stream


def replay(
    shop: Shop,
    *,
    method: str = "policy",
    policy: Policy = None,
    disturbances: Disturbances | None = None,
    seed: int = 0,
) -> Plan:
    """`method` is "policy", "search" or "rule:NAME". The plan has passed the checker.

    With disturbances, the plan's shop is the one that turned out: true durations, breakdowns as downtime, and
    cancelled jobs cut short and without their due dates.
    """
    chooser, disturbances, ordered = (
        open_chooser(method, policy),
        disturbances or Disturbances(),
        in_order_of_release(shop),
    )
    toy = Shop(tuple(Job(name, (Operation("0", {"a": 1}),)) for name in "ab"), (Machine("a"),))
    chooser.run(Simulation(shop_stream(toy), Disturbances(), 0))  # compiles, off the clock
    began = time.perf_counter()
    run = chooser.run(Simulation(shop_stream(ordered), disturbances, seed, log=shop.num_operations))
    tasks, done = [], defaultdict(list)
    for serial, step, number, *times, duration in run.world.log[: run.world.course["logged"][0]].tolist():
        job, machine = ordered.jobs[serial], shop.machines[number].name
        operation, (setup_start, start, end) = job.operations[step], (shop.now + instant for instant in times)
        if past := operation.running:
            start = start if past.start is None else past.start
            setup_start = min(setup_start, start) if past.setup_start is None else past.setup_start
        tasks.append(Task(job.name, operation.step, machine, setup_start, start, end))
        done[job.name].append(replace(operation, durations={**operation.durations, machine: duration}))
    if not tasks:
        raise InputError("Every job was cancelled before it began, so there is no plan.")
    cancelled = {job.name for job, flag in zip(ordered.jobs, run.floor.jobs["cancelled"], strict=True) if flag}
    jobs = (
        replace(job, operations=tuple(done[job.name]), due=None if job.name in cancelled else job.due)
        for job in shop.jobs
        if done[job.name]
    )
    end = max(task.end for task in tasks)
    stops = ((m, (*m.calendar.downtime, *disturbances.breakdowns(m.name, shop.now, end, seed))) for m in shop.machines)
    machines = (replace(machine, calendar=replace(machine.calendar, downtime=downtime)) for machine, downtime in stops)
    plan = Plan(replace(ordered, jobs=tuple(jobs), machines=tuple(machines)), tuple(tasks))
    if violations := check(plan):
        raise RuntimeError("graphshop simulated an invalid plan; please report this.\n" + "\n".join(violations[:10]))
    objective, notes = choose_objective(shop, None), (f"Jobs cancelled: {len(cancelled):,}.",) if cancelled else ()
    return replace(plan, result=Result(method, objective, plan.value(objective), 0, time.perf_counter() - began, notes))
