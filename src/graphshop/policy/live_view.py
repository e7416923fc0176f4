"""What the live network sees: the candidates, their next step, and in "live-1" the queues that they would join."""

from typing import NamedTuple

import numpy as np

from graphshop.dispatch.floor import Floor, job_of
from graphshop.engine.problem import NONE
from graphshop.policy.graph_view import MAX_MACHINES, MAX_OPS, observe
from graphshop.policy.live_features import (
    OP,
    describe_machine,
    describe_option,
    likely_option,
    shortlist,
    time_by_work,
    time_since_start,
)
from graphshop.policy.live_outlook import ARRIVAL, describe_outlook, list_arrivals
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.records import Record, table
from graphshop.runtime.references import by_reference

_QUEUED_SHOWN = 2


class LiveViewer(NamedTuple):
    machines: np.ndarray  # room for the numbers of those in view
    options: np.ndarray  # what each operation's node stands for
    arrivals: np.ndarray  # room for one from each machine
    has_outlook: bool  # whether it gives the features of "live-2", or those of "live-1"


def live_viewer(floor: Floor, *, has_outlook: bool) -> LiveViewer:
    machines, options = np.zeros(MAX_MACHINES + 1, np.int64), np.zeros(MAX_OPS, np.int64)
    return LiveViewer(machines, options, table(ARRIVAL, len(floor.machines)), has_outlook)


@observe.register(LiveViewer)
@kernel
def _observe(viewer: LiveViewer, situation: Floor, views: np.ndarray, index: int) -> None:
    floor = by_reference(situation)
    problem = floor.problem
    view, header, machines = views[index], floor.decision.header[0], viewer.machines
    elapsed = time_by_work(floor) if viewer.has_outlook else time_since_start(floor)
    shortlist(floor)
    view.num_candidates, view.num_ops, view.num_machines = header.count, 0, 0
    for candidate in range(header.count):
        _add(floor, viewer, view, elapsed, floor.decision.options[candidate], NONE)
    for candidate in range(header.count):
        op = problem.options[floor.decision.options[candidate]].op
        if op + 1 < problem.jobs[job_of(floor.problem, floor.decision.options[candidate])].end_op:
            _add(floor, viewer, view, elapsed, likely_option(floor, op + 1, NONE), candidate)
    for node in range(1, 0 if viewer.has_outlook else view.num_machines):
        option = floor.machines[machines[node]].head
        for _ in range(_QUEUED_SHOWN):
            if option != NONE and view.num_ops < MAX_OPS:
                _add(floor, viewer, view, elapsed, option, NONE)
                option = floor.following[option]
    for node in range(view.num_machines):
        describe_machine(floor, machines[node], elapsed, view.machines[node])
    if viewer.has_outlook:
        arrivals = viewer.arrivals[: list_arrivals(floor, viewer.arrivals)]
        for candidate in range(header.count):
            describe_outlook(floor, floor.decision.options[candidate], arrivals, view.outlook[candidate])


@helper
def _add(floor: Floor, viewer: LiveViewer, view: Record, elapsed: float, option: int, informs: int) -> None:
    problem, machines = floor.problem, viewer.machines
    node, place = view.num_ops, 0
    viewer.options[node] = option
    machines[view.num_machines] = problem.options[option].machine
    while machines[place] != problem.options[option].machine:
        place += 1
    view.num_ops, view.num_machines = node + 1, max(view.num_machines, place + 1)
    view.machine_of[node], view.informs[node] = place, informs
    describe_option(floor, option, elapsed, view.ops[node])
    view.ops[node, OP.is_candidate], view.ops[node, OP.is_next_step] = node < view.num_candidates, informs != NONE
    view.setups[node] = view.ops[node, OP.setup]
