"""What really happens, and no chooser may see: true durations, breakdowns to come, and jobs not yet released."""

from typing import NamedTuple

import numpy as np

from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.randomness import uniform
from graphshop.runtime.records import Record, record
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.calendar import FOREVER
from graphshop.shop.timing import setup_time, window_of, work
from graphshop.simulate.floor import (
    GONE,
    NONE,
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

JOB_FATE = record(serial="i8", cancel_at="i8")
DONE = record(serial="i8", step="i8", machine="i8", setup_start="i8", start="i8", end="i8", duration="i8")
MACHINE_FATE = record(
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
COURSE = record(
    coming="i8",  # the next job to arrive
    more="?",  # whether the stream goes on after the jobs at hand
    next_cancel="i8",
    uptime="f8",
    repair_time="f8",
    news="i8",  # how many events there have been that no plan could have foreseen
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
    jobs: np.ndarray
    stretches: np.ndarray  # for each operation, its true duration over the planned one
    machines: np.ndarray
    log: np.ndarray  # a row for each operation done, or empty
    course: np.ndarray  # one record


@kernel
def next_decision(shop: ShopArrays, floor: Floor, world: World) -> int:
    """Run until a machine has a choice, and return its number of candidates; 0 at the end of the jobs at hand."""
    course, totals = world.course[0], floor.totals[0]
    while True:
        _release_jobs(shop, floor, world)
        if course.coming == len(shop.jobs) and (course.more or totals.present == 0):
            return 0
        machine = next_machine(shop, floor)
        if machine == NONE:
            _pass_time(shop, floor, world)
        elif list_candidates(shop, floor, machine) > 1:
            return totals.candidates
        else:
            begin(shop, floor, world, floor.candidates[0])


@kernel
def begin(shop: ShopArrays, floor: Floor, world: World, option: int) -> None:
    choice, course = shop.options[option], world.course[0]
    status, fate = floor.machines[choice.machine], world.machines[choice.machine]
    setup = setup_time(shop, option, status.mounted)
    fate.setup_start, fate.start = start(shop, floor, option)
    fate.duration = int(choice.duration * world.stretches[choice.op] + 0.5)
    fate.end = work(shop, shop.machines[choice.machine], fate.start, fate.duration, status.window)[1]
    fate.next_event = min(fate.next_event, fate.end)
    if _is_measuring(floor, course):
        course.busy += setup + fate.duration
        course.started += 1
        course.setups += setup > 0


@kernel
def draw_breakdown(fates: np.ndarray, machine: int, uptime: float, repair_time: float) -> None:
    """The next one, which depends on nothing but the machine's own random numbers."""
    fate = fates[machine]
    fate.fails = fate.repaired + 1 + int(-uptime * np.log(uniform(fate.random)))
    fate.repaired = fate.fails + 1 + int(-repair_time * np.log(uniform(fate.random)))


@helper
def _is_measuring(floor: Floor, course: Record) -> bool:
    return course.first_measured < floor.totals[0].jobs <= course.end_measured


@helper
def _release_jobs(shop: ShopArrays, floor: Floor, world: World) -> None:
    course = world.course[0]
    while course.coming < len(shop.jobs) and shop.jobs[course.coming].ready <= floor.totals[0].now:
        job = course.coming
        arrive(shop, floor, job)
        course.coming, course.news = job + 1, course.news + 1
        course.next_cancel = min(course.next_cancel, world.jobs[job].cancel_at)
        if shop.ops[shop.jobs[job].first_op].running:
            begin(shop, floor, world, shop.ops[shop.jobs[job].first_op].first_option)


@kernel
def _pass_time(shop: ShopArrays, floor: Floor, world: World) -> None:
    """Move on to the next instant at which something happens, and let it."""
    course, totals = world.course[0], floor.totals[0]
    then = min(
        totals.wake, course.next_cancel, shop.jobs[course.coming].ready if course.coming < len(shop.jobs) else FOREVER
    )
    for fate in world.machines:
        then = min(then, fate.next_event)
    if _is_measuring(floor, course):
        course.elapsed += then - totals.now
        course.job_time += float(then - totals.now) * totals.present
    totals.now = then
    for machine in range(len(world.machines)):
        if world.machines[machine].next_event == then:
            _machine_events(shop, floor, world, machine)
    if course.next_cancel == then:
        course.next_cancel = FOREVER
        for job in range(course.coming):
            if floor.jobs[job].state == GONE or floor.jobs[job].cancelled:
                continue
            if world.jobs[job].cancel_at == then:
                cancel(shop, floor, job)
                course.news += 1
            else:
                course.next_cancel = min(course.next_cancel, world.jobs[job].cancel_at)


@helper
def _machine_events(shop: ShopArrays, floor: Floor, world: World, index: int) -> None:
    status, fate, course, now = floor.machines[index], world.machines[index], world.course[0], floor.totals[0].now
    if status.option != NONE and status.down_since == NONE and fate.end == now:
        course.news += fate.end != status.free
        _record_end(shop, floor, world, index)
        finish(shop, floor, index)
    if now == fate.fails:
        status.down_since = now
        if status.option != NONE:
            fate.setup_left = _working_time(shop, shop.machines[index], now, fate.start, status.window)
            fate.run_left = _working_time(shop, shop.machines[index], max(now, fate.start), fate.end, status.window)
    elif now == fate.repaired:
        if status.option != NONE:
            _resume(shop, shop.machines[index], fate, status.window)
        repair(floor, index)
        draw_breakdown(world.machines, index, course.uptime, course.repair_time)
    away, is_down = not fate.joins <= now < fate.leaves, status.down_since != NONE
    course.news += away != status.away or (is_down and status.down_since == now)
    status.away = away
    fate.next_event = fate.repaired if is_down else min(fate.fails, FOREVER if status.option == NONE else fate.end)
    if now < fate.leaves:
        fate.next_event = min(fate.next_event, fate.joins if now < fate.joins else fate.leaves)


@helper
def _resume(shop: ShopArrays, machine: Record, fate: Record, window: int) -> None:
    """What had not begun when the machine failed begins after the repair."""
    first, set_up, window = work(shop, machine, fate.repaired, fate.setup_left, window)
    resumed, fate.end, _ = work(shop, machine, set_up, fate.run_left, window)
    fate.setup_start = first if fate.setup_start >= fate.fails else fate.setup_start
    fate.start = resumed if fate.start >= fate.fails else fate.start


@helper
def _working_time(shop: ShopArrays, machine: Record, since: int, until: int, window: int) -> int:
    total = 0
    while True:
        opens, closes = window_of(shop, machine, window)
        total += max(0, min(closes, until) - max(opens, since))
        if closes >= until:
            return total
        window += 1


@helper
def _record_end(shop: ShopArrays, floor: Floor, world: World, machine: int) -> None:
    course, fate, index = world.course[0], world.machines[machine], job_of(shop, floor.machines[machine].option)
    job, status, serial = shop.jobs[index], floor.jobs[index], world.jobs[index].serial
    if len(world.log):
        row = world.log[course.logged]
        row.serial, row.step, row.machine, row.duration = serial, status.steps, machine, fate.duration
        row.setup_start, row.start, row.end = fate.setup_start, fate.start, fate.end
        course.logged += 1
    is_last = job.first_op + status.steps + 1 == job.end_op and not status.cancelled
    if is_last and course.first_measured <= serial < course.end_measured:
        course.completed += 1
        course.tardiness += job.weight * max(0, fate.end - job.due)
        course.flow += fate.end - job.ready
