"""What the critic sees of a running shop: every job and every machine, where the policy sees a few."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphshop.dispatch.floor import RUNNING, WAITING, Floor, mean_span, next_op
from graphshop.engine.problem import NONE
from graphshop.policy.graph_view import squash
from graphshop.policy.live_features import (
    MACHINE,
    OP,
    busy_for,
    describe_machine,
    describe_option,
    likely_option,
    relative_weight,
    slack_of,
    time_since_start,
)
from graphshop.policy.live_outlook import route_wait
from graphshop.runtime.compiling import kernel
from graphshop.runtime.references import by_reference

# A job's row describes its next step that has not begun, as the policy would see it, and adds these.
_UNTIL_READY, _SLACK, _ROUTE_WAIT, _EXPECTED_SLACK, JOB_WEIGHT = range(OP.is_candidate, OP.is_candidate + 5)
JOB_FEATURES, MACHINE_FEATURES = JOB_WEIGHT + 1, len(MACHINE)


class State(NamedTuple):
    jobs: np.ndarray
    machines: np.ndarray
    certain: float  # the tardiness that the jobs present would have even if they never waited again


class States(NamedTuple):
    jobs: np.ndarray  # those of one state after those of another
    first_job: np.ndarray  # for each state, and one more
    machines: np.ndarray  # states by machines by features
    certain: np.ndarray


def state_of(floor: Floor) -> State:
    jobs = np.zeros((floor.totals["present"][0], JOB_FEATURES), np.float32)
    machines = np.zeros((len(floor.machines), MACHINE_FEATURES), np.float32)
    count, certain = _describe(floor, jobs, machines)
    return State(jobs[:count], machines, certain)


def joined_states(states: Sequence[State]) -> States | None:
    if not states:
        return None
    jobs, machines, certain = zip(*states, strict=True)
    return States(np.concatenate(jobs), np.cumsum([0, *map(len, jobs)]), np.stack(machines), np.array(certain))


@kernel
def _describe(situation: Floor, jobs: np.ndarray, machines: np.ndarray) -> tuple[int, float]:
    floor = by_reference(situation)
    # A stream of training starts at 0, so the clock tells the critic its true load.
    problem, unit, elapsed, count, certain = floor.problem, mean_span(floor), time_since_start(floor), 0, 0.0
    for job in range(len(floor.jobs)):
        status = floor.jobs[job]
        if status.cancelled or not (status.state == WAITING or status.state == RUNNING):
            continue
        op, until_ready = next_op(floor, job), 0.0
        slack = slack_of(floor, op) / unit
        if status.state == RUNNING:
            until_ready = busy_for(floor, status.machine, unit)
            op, slack = op + 1, slack + problem.ops[op].span / unit - until_ready
        certain += relative_weight(floor, job) * max(0.0, -slack)
        if op < problem.jobs[job].end_op:
            row, wait = jobs[count], route_wait(floor, op, job)[0]
            describe_option(floor, likely_option(floor, op, NONE), elapsed, row)
            row[_UNTIL_READY], row[_SLACK] = squash(2 * until_ready), squash(max(0.0, slack))
            row[_ROUTE_WAIT], row[_EXPECTED_SLACK] = squash(wait / 3), squash((max(0.0, slack) - wait) / 2)
            row[JOB_WEIGHT] = relative_weight(floor, job)
            count += 1
    for machine in range(len(floor.machines)):
        describe_machine(floor, machine, elapsed, machines[machine])
        machines[machine, MACHINE.is_deciding] = 0.0
    return count, certain
