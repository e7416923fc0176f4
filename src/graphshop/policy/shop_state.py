"""The few facts that the graph of a shop needs, from a plan in the making and from a running floor alike."""

from typing import Any, NamedTuple

from graphshop.dispatch.floor import COMING, GONE, RUNNING, Floor, next_op
from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.engine.machines import time_on_machine
from graphshop.engine.outside import time_outside
from graphshop.engine.problem import NONE, Problem, Resources
from graphshop.runtime.compiling import generic, helper


class JobState(NamedTuple):
    next_op: int  # past its last operation if it has none left to begin, or has not been released
    ready: int


class MachineState(NamedTuple):
    free: int
    mounted: int
    window: int


@generic
def job_state(situation: Any, job: int) -> JobState:
    raise NotImplementedError


@generic
def machine_state(situation: Any, machine: int) -> MachineState:
    raise NotImplementedError


@generic
def queue_length(situation: Any, machine: int) -> int:
    raise NotImplementedError


@generic
def setup_start(situation: Any, option: int) -> int:
    """Of a candidate, if it were taken."""
    raise NotImplementedError


@generic
def expected_end(situation: Any, option: int) -> int:
    """Of a candidate. People and tools count only once its operation has been chosen."""
    raise NotImplementedError


@generic
def is_routing(situation: Any) -> bool:
    """Whether the candidates are the machines of one operation that has been chosen."""
    raise NotImplementedError


@job_state.register(PartialPlan)
@helper
def _planned_job(plan: PartialPlan, job: int) -> JobState:
    return JobState(plan.bookings.jobs[job].next_op, plan.bookings.jobs[job].ready)


@machine_state.register(PartialPlan)
@helper
def _planned_machine(plan: PartialPlan, machine: int) -> MachineState:
    booked = plan.bookings.machines[machine]
    return MachineState(booked.free, booked.mounted, booked.window)


@queue_length.register(PartialPlan)
@helper
def _planned_queue(plan: PartialPlan, machine: int) -> int:
    return plan.queues[machine].length


@setup_start.register(PartialPlan)
@helper
def _planned_start(plan: PartialPlan, option: int) -> int:
    return plan.offers[option].setup_start


@expected_end.register(PartialPlan)
@helper
def _planned_end(plan: PartialPlan, option: int) -> int:
    if plan.status[0].routing or plan.problem.resources is None:
        return plan.offers[option].end
    booked = plan.bookings.machines[plan.problem.options[option].machine]
    return time_on_machine(plan.problem, option, plan.offers[option].setup_start, booked.mounted, booked.window)[2]


@is_routing.register(PartialPlan)
@helper
def _planned_routing(plan: PartialPlan) -> bool:
    return plan.status[0].routing


@job_state.register(Floor)
@helper
def _live_job(floor: Floor, job: int) -> JobState:
    status, op = floor.jobs[job], next_op(floor, job)
    if status.state == COMING or status.state == GONE:
        return JobState(floor.problem.jobs[job].end_op, 0)
    if status.state == RUNNING:
        end = _back_or_done(
            floor.problem, floor.problem.resources, op, status.ready, floor.machines[status.machine].free
        )
        return JobState(op + 1, end + floor.problem.ops[op].lag)
    return JobState(op, status.ready)


@helper
def _back_or_done(problem: Problem, resources: Resources | None, op: int, ready: int, machine_free: int) -> int:
    if resources is None:
        return machine_free
    return machine_free if resources.needs[op].days_outside == NONE else time_outside(problem, resources, op, ready)[1]


@machine_state.register(Floor)
@helper
def _live_machine(floor: Floor, machine: int) -> MachineState:
    status, free = floor.machines[machine], floor.totals[0].now
    if status.option != NONE:
        free = max(free, status.free)
    return MachineState(free, status.mounted, status.window)


@queue_length.register(Floor)
@helper
def _live_queue(floor: Floor, machine: int) -> int:
    length, option = 0, floor.machines[machine].head
    while option != NONE:
        length, option = length + 1, floor.following[option]
    return length


@setup_start.register(Floor)
@helper
def _live_start(floor: Floor, option: int) -> int:
    return floor.totals[0].now


@expected_end.register(Floor)
@helper
def _live_end(floor: Floor, option: int) -> int:
    status = floor.machines[floor.problem.options[option].machine]
    return time_on_machine(floor.problem, option, floor.totals[0].now, status.mounted, status.window)[2]


@is_routing.register(Floor)
@helper
def _live_routing(floor: Floor) -> bool:
    return False
