"""What is known of a running shop, and how each event changes it. The simulator and the dispatcher share this.

Nothing here depends on the order in which things were learned: queues are sorted by arrival, and loads are sums of
numbers that add up exactly. So a floor that is rebuilt decides as the old one would have.
"""

from typing import NamedTuple

import numpy as np

from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.records import joined, record, table
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.calendar import FOREVER
from graphshop.shop.parts import join_jobs, take_jobs
from graphshop.shop.timing import mounted_after, setup_time, timing, work

NONE = -1
COMING, WAITING, RUNNING, GONE = range(4)

# `steps` is how many it has done, and a job that is `cancelled` leaves when its running step ends.
JOB_STATUS = record(state="i8", steps="i8", ready="i8", machine="i8", cancelled="?")
MACHINE_STATUS = record(
    head="i8",  # the first option in its queue
    option="i8",  # the one that it runs
    free="i8",  # when that is expected to end
    mounted="i8",
    window="i8",
    down_since="i8",  # NONE while it works
    away="?",
    queued="f8",  # its share of the work that is waiting,
    ahead="f8",  # of all that has not begun,
    offered="f8",  # and of all that was ever released
)
TOTALS = record(
    now="i8",
    present="i8",
    ahead="f8",
    # Of all jobs released so far:
    jobs="i8",
    dated="i8",
    ops="i8",
    duration="f8",
    span="f8",
    weight="f8",
    # The decision at hand:
    machine="i8",
    candidates="i8",
    wake="i8",  # when an idle machine will next be able to start something
)


class Floor(NamedTuple):
    jobs: np.ndarray
    machines: np.ndarray
    following: np.ndarray  # for each option in a queue, the next one
    candidates: np.ndarray
    scores: np.ndarray
    totals: np.ndarray  # one record


def empty_floor(shop: ShopArrays) -> Floor:
    idle = {"head": NONE, "option": NONE, "down_since": NONE}
    machines = table(MACHINE_STATUS, len(shop.machines), mounted=shop.machines["mounted"], **idle)
    return rebuilt(shop, table(JOB_STATUS, len(shop.jobs)), machines, table(TOTALS, 1))


def admit(shop: ShopArrays, floor: Floor, more: ShopArrays) -> tuple[ShopArrays, Floor, np.ndarray, np.ndarray]:
    """Forget the jobs that are gone, and make room for more. Also return the jobs and operations that were kept."""
    kept = np.flatnonzero(floor.jobs["state"] != GONE)
    remaining, kept_ops = take_jobs(shop, kept)
    shop, jobs = join_jobs(remaining, more), joined([floor.jobs.take(kept), table(JOB_STATUS, len(more.jobs))])
    return shop, rebuilt(shop, jobs, floor.machines, floor.totals), kept, kept_ops


def rebuilt(shop: ShopArrays, jobs: np.ndarray, machines: np.ndarray, totals: np.ndarray) -> Floor:
    room = len(jobs) + 1
    floor = Floor(
        jobs, machines, np.zeros(len(shop.options), np.int64), np.zeros(room, np.int64), np.zeros(room), totals
    )
    _fill_queues(shop, floor)
    return floor


@kernel
def _fill_queues(shop: ShopArrays, floor: Floor) -> None:
    floor.totals[0].ahead, floor.totals[0].present = 0.0, 0
    for machine in floor.machines:
        machine.head, machine.option, machine.queued, machine.ahead = NONE, NONE, 0.0, 0.0
    for job in range(len(shop.jobs) - 1, -1, -1):  # backwards, so that each goes to the head of its queues
        status, op = floor.jobs[job], next_op(shop, floor, job)
        if status.state == WAITING or status.state == RUNNING:
            floor.totals[0].present += 1
            _sum_tails(shop, job)
        if status.state == WAITING:
            _count_ahead(shop, floor, op, shop.jobs[job].end_op, 1.0)
            _enqueue(shop, floor, op)
        elif status.state == RUNNING:
            _count_ahead(shop, floor, op + 1, op if status.cancelled else shop.jobs[job].end_op, 1.0)
            for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
                if shop.options[option].machine == status.machine:
                    floor.machines[status.machine].option = option


@helper
def next_op(shop: ShopArrays, floor: Floor, job: int) -> int:
    return shop.jobs[job].first_op + floor.jobs[job].steps


@helper
def job_of(shop: ShopArrays, option: int) -> int:
    return shop.ops[shop.options[option].op].job


@helper
def mean_duration(floor: Floor) -> float:
    return floor.totals[0].duration / floor.totals[0].ops if floor.totals[0].duration > 0 else 1.0


@helper
def mean_span(floor: Floor) -> float:
    return floor.totals[0].span / floor.totals[0].ops if floor.totals[0].span > 0 else 1.0


@helper
def _exact(value: float) -> float:
    return np.floor(value * 64) / 64


@helper
def _load(shop: ShopArrays, option: int) -> float:
    choice = shop.options[option]
    return _exact(choice.share * shop.ops[choice.op].span)


@helper
def _sum_tails(shop: ShopArrays, job: int) -> None:
    """A flat shop takes them from one running sum over all jobs, whose rounding would give later jobs away."""
    tail = 0.0
    for op in range(shop.jobs[job].end_op - 1, shop.jobs[job].first_op - 1, -1):
        shop.ops[op].tail = tail + shop.ops[op].lag
        tail = shop.ops[op].tail + _exact(shop.ops[op].span)


@helper
def _count_ahead(shop: ShopArrays, floor: Floor, first: int, end: int, sign: float) -> None:
    if first < end:
        for option in range(shop.ops[first].first_option, shop.ops[end - 1].end_option):
            floor.machines[shop.options[option].machine].ahead += sign * _load(shop, option)
            floor.totals[0].ahead += sign * _load(shop, option)


@helper
def _enqueue(shop: ShopArrays, floor: Floor, op: int) -> None:
    for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
        machine = floor.machines[shop.options[option].machine]
        machine.queued += _load(shop, option)
        before, after = NONE, machine.head
        while after != NONE and after < option:
            before, after = after, floor.following[after]
        floor.following[option] = after
        if before == NONE:
            machine.head = option
        else:
            floor.following[before] = option


@helper
def _dequeue(shop: ShopArrays, floor: Floor, op: int) -> None:
    for option in range(shop.ops[op].first_option, shop.ops[op].end_option):
        machine = floor.machines[shop.options[option].machine]
        machine.queued -= _load(shop, option)
        if machine.head == option:
            machine.head = floor.following[option]
        else:
            before = machine.head
            while floor.following[before] != option:
                before = floor.following[before]
            floor.following[before] = floor.following[option]


@kernel
def arrive(shop: ShopArrays, floor: Floor, index: int) -> None:
    job, status, totals = shop.jobs[index], floor.jobs[index], floor.totals[0]
    status.state, status.ready = WAITING, job.ready
    totals.present += 1
    totals.jobs += 1
    totals.dated += job.due < FOREVER
    totals.ops += job.end_op - job.first_op
    totals.weight += job.weight
    for option in range(shop.ops[job.first_op].first_option, shop.ops[job.end_op - 1].end_option):
        choice = shop.options[option]
        floor.machines[choice.machine].offered += _load(shop, option)
        totals.span += _load(shop, option)
        totals.duration += _exact(choice.share * choice.duration)
    _sum_tails(shop, index)
    _count_ahead(shop, floor, job.first_op, job.end_op, 1.0)
    _enqueue(shop, floor, job.first_op)


@kernel
def start(shop: ShopArrays, floor: Floor, option: int) -> tuple[int, int]:
    """Return when the setup and the run are expected to begin."""
    choice, status = shop.options[option], floor.jobs[job_of(shop, option)]
    machine = floor.machines[choice.machine]
    _dequeue(shop, floor, choice.op)
    _count_ahead(shop, floor, choice.op, choice.op + 1, -1.0)
    setup_start, run_start, machine.free, _ = timing(shop, option, floor.totals[0].now, machine.mounted, machine.window)
    machine.option, machine.mounted = option, mounted_after(shop, option, machine.mounted)
    status.state, status.machine = RUNNING, choice.machine
    return setup_start, run_start


@kernel
def finish(shop: ShopArrays, floor: Floor, machine: int) -> None:
    op = shop.options[floor.machines[machine].option].op
    job, status = shop.jobs[shop.ops[op].job], floor.jobs[shop.ops[op].job]
    floor.machines[machine].option = NONE
    status.steps, status.ready = status.steps + 1, floor.totals[0].now + shop.ops[op].lag
    if status.cancelled or op + 1 == job.end_op:
        status.state = GONE
        floor.totals[0].present -= 1
    else:
        status.state = WAITING
        _enqueue(shop, floor, op + 1)


@kernel
def cancel(shop: ShopArrays, floor: Floor, job: int) -> None:
    status, op = floor.jobs[job], next_op(shop, floor, job)
    status.cancelled = True
    _count_ahead(shop, floor, op + (status.state == RUNNING), shop.jobs[job].end_op, -1.0)
    if status.state == WAITING:
        _dequeue(shop, floor, op)
        status.state = GONE
        floor.totals[0].present -= 1


@kernel
def repair(floor: Floor, index: int) -> None:
    machine = floor.machines[index]
    machine.free += floor.totals[0].now - machine.down_since
    machine.down_since = NONE


@kernel
def waste(shop: ShopArrays, floor: Floor, index: int) -> int:
    """The least time that the machine would lose, to a setup or to being slower, by starting something now.

    FOREVER if it can start nothing; `wake` is then brought forward to when it can.
    """
    machine, totals, least = floor.machines[index], floor.totals[0], FOREVER
    if machine.option != NONE or machine.head == NONE or machine.away or machine.down_since != NONE:
        return least
    opens, _, machine.window = work(shop, shop.machines[index], totals.now, 0, machine.window)
    option = machine.head
    while option != NONE and least > 0:
        ready, choice = max(opens, floor.jobs[job_of(shop, option)].ready), shop.options[option]
        if ready > totals.now:
            totals.wake = min(totals.wake, ready)
        else:
            operation = shop.ops[choice.op]
            lost = setup_time(shop, option, machine.mounted) - operation.setup + choice.duration - operation.shortest
            least = min(least, lost)
        option = floor.following[option]
    return least


@helper
def next_machine(shop: ShopArrays, floor: Floor) -> int:
    """Of the machines that can start something now, the one that wastes least; or NONE."""
    floor.totals[0].wake, best, least = FOREVER, NONE, FOREVER
    for index in range(len(floor.machines)):
        if floor.machines[index].option == NONE and floor.machines[index].head != NONE:
            lost = waste(shop, floor, index)
            if lost < least:
                best, least = index, lost
    return best


@kernel
def list_candidates(shop: ShopArrays, floor: Floor, machine: int) -> int:
    totals, option = floor.totals[0], floor.machines[machine].head
    totals.machine, totals.candidates = machine, 0
    while option != NONE:
        if floor.jobs[job_of(shop, option)].ready <= totals.now:
            floor.candidates[totals.candidates] = option
            totals.candidates += 1
        option = floor.following[option]
    return totals.candidates
