"""What really happens, and no scorer may see: true durations, breakdowns to come, and jobs not yet released."""

from typing import NamedTuple

import numpy as np

from graphshop.dispatch.decision import next_decision, take
from graphshop.dispatch.floor import (
    GONE,
    Floor,
    arrive,
    cancel,
    finish,
    job_of,
    list_candidates,
    next_machine,
    repair,
    start,
)
from graphshop.engine.machines import setup_time
from graphshop.engine.problem import NONE, Problem
from graphshop.engine.working_time import window_of, work
from graphshop.runtime.compiling import helper, kernel, subroutine
from graphshop.runtime.randomness import uniform
from graphshop.runtime.records import Record, record
from graphshop.runtime.references import by_reference
from graphshop.shop.calendar import FOREVER

JOB_EVENTS = record(serial="i8", cancel_at="i8")
LOG_ENTRY = record(serial="i8", step="i8", machine="i8", setup_start="i8", start="i8", end="i8", duration="i8")
MACHINE_EVENTS = record(
    next_event="i8",
    fails="i8",
    repaired="i8",
    joins="i8",
    leaves="i8",
    random=("u8", (1,)),
    # Its running operation; while it is down, also the working time that is left of that.
    setup_start="i8",
    start="i8",
    end="i8",
    duration="i8",
    setup_left="i8",
    run_left="i8",
)
STATISTICS = record(
    coming="i8",  # the next job to arrive
    more="?",  # whether the stream goes on after the jobs at hand
    next_cancel="i8",
    pause="i8",  # the run stops at this time, so that runs of one stream can be compared at the same instant
    uptime="f8",
    repair_time="f8",
    surprises="i8",  # how many events there have been that no plan could have foreseen
    logged="i8",
    # Jobs with serial numbers in this range are measured, and the shop itself while they arrive.
    first_measured="i8",
    end_measured="i8",
    completed="i8",
    tardiness="f8",
    flow="f8",
    elapsed="f8",
    job_time="f8",
    busy="f8",
    started="i8",
    setups="i8",
)


class World(NamedTuple):
    floor: Floor
    jobs: np.ndarray
    factors: np.ndarray  # for each operation, its true duration over the planned one
    machines: np.ndarray
    log: np.ndarray  # a row for each operation done, or empty
    statistics: np.ndarray  # one record


@next_decision.register(World)
@kernel
def _next_decision(given: World) -> int:
    """Run until a machine has a choice, the jobs at hand have run out, or it is time to pause."""
    world = by_reference(given)
    floor, problem = world.floor, world.floor.problem
    statistics, totals = world.statistics[0], floor.totals[0]
    while True:
        _release_jobs(floor, world)
        if statistics.coming == len(problem.jobs) and (statistics.more or totals.present == 0):
            return 0
        if totals.now >= statistics.pause:
            return 0
        machine = next_machine(floor)
        if machine == NONE:
            _pass_time(world)
        elif list_candidates(floor, machine) > 1:
            return floor.decision.header[0].count
        else:
            _begin(world, floor.decision.options[0])


@take.register(World)
@kernel
def _take(world: World, candidate: int) -> None:
    _begin(by_reference(world), world.floor.decision.options[candidate])


@subroutine
def _begin(world: World, option: int) -> None:
    floor, problem = world.floor, world.floor.problem
    choice, statistics = problem.options[option], world.statistics[0]
    status, actual = floor.machines[choice.machine], world.machines[choice.machine]
    setup = setup_time(problem, option, status.mounted)
    actual.setup_start, actual.start = start(floor, option)
    actual.duration = int(choice.duration * world.factors[choice.op] + 0.5)
    actual.end = work(problem.windows, problem.machines[choice.machine], actual.start, actual.duration, status.window)[
        1
    ]
    actual.next_event = min(actual.next_event, actual.end)
    if _is_measuring(floor, statistics):
        statistics.busy += setup + actual.duration
        statistics.started += 1
        statistics.setups += setup > 0


@kernel
def draw_breakdown(machines: np.ndarray, machine: int, uptime: float, repair_time: float) -> None:
    """The next one, which depends on nothing but the machine's own random numbers."""
    actual = machines[machine]
    actual.fails = actual.repaired + 1 + int(-uptime * np.log(uniform(actual.random)))
    actual.repaired = actual.fails + 1 + int(-repair_time * np.log(uniform(actual.random)))


@helper
def _is_measuring(floor: Floor, statistics: Record) -> bool:
    return statistics.first_measured < floor.totals[0].jobs <= statistics.end_measured


@helper
def _release_jobs(floor: Floor, world: World) -> None:
    problem = floor.problem
    statistics = world.statistics[0]
    while statistics.coming < len(problem.jobs) and problem.jobs[statistics.coming].ready <= floor.totals[0].now:
        job = statistics.coming
        arrive(floor, job)
        statistics.coming, statistics.surprises = job + 1, statistics.surprises + 1
        statistics.next_cancel = min(statistics.next_cancel, world.jobs[job].cancel_at)
        if problem.ops[problem.jobs[job].first_op].running:
            _begin(world, problem.ops[problem.jobs[job].first_op].first_option)


@subroutine
def _pass_time(world: World) -> None:
    """Move on to the next instant at which something happens, and apply its events."""
    floor, problem = world.floor, world.floor.problem
    statistics, totals = world.statistics[0], floor.totals[0]
    then = min(
        totals.wake,
        statistics.next_cancel,
        statistics.pause,
        problem.jobs[statistics.coming].ready if statistics.coming < len(problem.jobs) else FOREVER,
    )
    for actual in world.machines:
        then = min(then, actual.next_event)
    if _is_measuring(floor, statistics):
        statistics.elapsed += then - totals.now
        statistics.job_time += float(then - totals.now) * totals.present
    totals.now = then
    for machine in range(len(world.machines)):
        if world.machines[machine].next_event == then:
            _machine_events(floor, world, machine)
    if statistics.next_cancel == then:
        statistics.next_cancel = FOREVER
        for job in range(statistics.coming):
            if floor.jobs[job].state == GONE or floor.jobs[job].cancelled:
                continue
            if world.jobs[job].cancel_at == then:
                cancel(floor, job)
                statistics.surprises += 1
            else:
                statistics.next_cancel = min(statistics.next_cancel, world.jobs[job].cancel_at)


@helper
def _machine_events(floor: Floor, world: World, index: int) -> None:
    problem = floor.problem
    status = floor.machines[index]
    actual = world.machines[index]
    statistics = world.statistics[0]
    now = floor.totals[0].now
    if status.option != NONE and status.down_since == NONE and actual.end == now:
        statistics.surprises += actual.end != status.free
        _record_end(floor, world, index)
        finish(floor, job_of(problem, status.option))
    if now == actual.fails:
        status.down_since = now
        if status.option != NONE:
            actual.setup_left = _working_time(problem, problem.machines[index], now, actual.start, status.window)
            actual.run_left = _working_time(
                problem, problem.machines[index], max(now, actual.start), actual.end, status.window
            )
    elif now == actual.repaired:
        if status.option != NONE:
            _resume(problem, problem.machines[index], actual, status.window)
        repair(floor, index)
        draw_breakdown(world.machines, index, statistics.uptime, statistics.repair_time)
    away, is_down = not actual.joins <= now < actual.leaves, status.down_since != NONE
    statistics.surprises += away != status.away or (is_down and status.down_since == now)
    status.away = away
    actual.next_event = (
        actual.repaired if is_down else min(actual.fails, FOREVER if status.option == NONE else actual.end)
    )
    if now < actual.leaves:
        actual.next_event = min(actual.next_event, actual.joins if now < actual.joins else actual.leaves)


@helper
def _resume(problem: Problem, machine: Record, actual: Record, window: int) -> None:
    """What had not begun when the machine failed begins after the repair."""
    first, set_up, window = work(problem.windows, machine, actual.repaired, actual.setup_left, window)
    resumed, actual.end, _ = work(problem.windows, machine, set_up, actual.run_left, window)
    actual.setup_start = first if actual.setup_start >= actual.fails else actual.setup_start
    actual.start = resumed if actual.start >= actual.fails else actual.start


@helper
def _working_time(problem: Problem, machine: Record, since: int, until: int, window: int) -> int:
    total = 0
    while True:
        opens, closes = window_of(problem.windows, machine, window)
        total += max(0, min(closes, until) - max(opens, since))
        if closes >= until:
            return total
        window += 1


@helper
def _record_end(floor: Floor, world: World, machine: int) -> None:
    problem = floor.problem
    statistics = world.statistics[0]
    actual = world.machines[machine]
    index = job_of(floor.problem, floor.machines[machine].option)
    job, status, serial = problem.jobs[index], floor.jobs[index], world.jobs[index].serial
    if len(world.log):
        row = world.log[statistics.logged]
        row.serial, row.step, row.machine, row.duration = serial, status.steps, machine, actual.duration
        row.setup_start, row.start, row.end = actual.setup_start, actual.start, actual.end
        statistics.logged += 1
    is_last = job.first_op + status.steps + 1 == job.end_op and not status.cancelled
    if is_last and statistics.first_measured <= serial < statistics.end_measured:
        statistics.completed += 1
        completion = actual.end + problem.ops[job.end_op - 1].lag
        statistics.tardiness += job.weight * max(0, completion - job.due)
        statistics.flow += completion - job.ready
