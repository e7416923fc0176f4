"""Machine sequences that can be edited, retimed from the edit onwards, and put back."""

from typing import NamedTuple

import numpy as np

from graphshop.engine.machines import mounted_after, time_on_machine
from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.runtime.bits import trailing_zeros
from graphshop.runtime.compiling import helper, kernel, signed, unsigned
from graphshop.runtime.records import record, table
from graphshop.search.anneal.previous import breach_of
from graphshop.search.anneal.reordering import reorder
from graphshop.search.sequencing import LINKS, link_nodes, relink

MAX_EDITS = 24
_LONGEST_SWEEP = 1000  # operations

_TIMED = {"begin": "i8", "end": "i8", "window": "i8", "mounted": "i8", "cost": "f8", "broken": "i8", "breach": "i8"}
NODE = record(**_TIMED, **LINKS, duration="i8", lag="i8")  # the last two serve plain shops
SAVED = record(**_TIMED, op="i8")
EDIT = record(op="i8", after="i8", option="i8", hold="i8")
# Sums over all operations, as they are now and as they were before the edits.
_SUMS = {"broken": "i8", "breach": "i8", "cost": "f8", "ends": "f8"}
_BEFORE = {f"{name}_before": kind for name, kind in _SUMS.items()}
# `late_job` is the one that the last move was meant to help.
TOTALS = record(edits="i8", saved="i8", touched="i8", late_job="i8", **_SUMS, **_BEFORE)


class Timetable(NamedTuple):
    nodes: np.ndarray
    order: np.ndarray
    spare: np.ndarray
    previous: np.ndarray  # one for each operation, or none
    edits: np.ndarray
    saved: np.ndarray
    touched: np.ndarray  # the operations next to an edit
    stale: np.ndarray  # a bit for each position in the order whose operation has yet to be retimed
    job_ends: np.ndarray
    totals: np.ndarray  # one record
    plain: bool  # and small: then a sweep over all later operations is faster than following the change


def open_timetable(problem: Problem, solution: Solution, previous: np.ndarray) -> Timetable:
    order, count = solution.in_time_order(), len(solution.order)
    nodes = link_nodes(NODE, problem, order, solution.choice)
    nodes["mounted"][count : count + len(problem.machines)] = problem.machines["mounted"]
    nodes["end"][-len(problem.jobs) :] = problem.jobs["ready"]
    nodes["duration"][:count] = problem.options["duration"][solution.choice] + problem.ops["setup"]
    plain = problem.plain and count <= _LONGEST_SWEEP and not len(previous) and not problem.ops["hold"].any()
    nodes["lag"][1:count] = problem.ops["lag"][:-1]
    nodes["lag"][problem.jobs["first_op"]] = 0
    timetable = Timetable(
        nodes=nodes,
        order=order.astype(np.uint32),
        spare=np.zeros(2 * count + 1, np.uint32),
        previous=previous,
        edits=table(EDIT, MAX_EDITS),
        saved=table(SAVED, count),
        touched=np.resize(order, max(count, 3 * MAX_EDITS)),
        stale=np.zeros(count // 64 + 1, np.int64),
        job_ends=np.zeros(len(problem.jobs), np.int64),
        totals=table(TOTALS, 1, touched=count),
        plain=plain,
    )
    retime(problem, timetable, np.inf, np.inf)
    return timetable


@helper
def begin_edits(timetable: Timetable) -> None:
    totals = timetable.totals[0]
    totals.edits = totals.saved = totals.touched = 0
    totals.cost_before, totals.ends_before = totals.cost, totals.ends
    totals.broken_before, totals.breach_before = totals.broken, totals.breach


@kernel
def edit(problem: Problem, timetable: Timetable, op: int, after: int, option: int, hold: int) -> None:
    """Put `op` behind `after`, on the machine of `option`, unless that closes a cycle."""
    nodes, totals, node = timetable.nodes, timetable.totals[0], timetable.nodes[op]
    old_prev, old_next = signed(node.prev), signed(node.next)
    if totals.edits == MAX_EDITS or (after == old_prev and hold == problem.ops[op].hold):
        return
    relink(nodes, op, after)
    if not reorder(nodes, timetable.order, timetable.spare, op):
        relink(nodes, op, old_prev)
        return
    entry = timetable.edits[totals.edits]
    entry.op, entry.after, entry.option, entry.hold = op, old_prev, node.option, problem.ops[op].hold
    totals.edits += 1
    _assign(problem, timetable, op, option, hold)
    for other in (op, old_next, signed(node.next)):
        if other < len(timetable.order):
            timetable.touched[totals.touched] = other
            totals.touched += 1


@helper
def _assign(problem: Problem, timetable: Timetable, op: int, option: int, hold: int) -> None:
    node, operation = timetable.nodes[op], problem.ops[op]
    node.option, node.duration, operation.hold = option, problem.options[option].duration + operation.setup, hold


@kernel
def retime(problem: Problem, timetable: Timetable, allowance: float, most_delayed: float) -> bool:
    """Time the touched operations, and all that follow from them, until the change dies out.

    A bad change spreads over the whole plan, and shows early. So unless `allowance` is infinite, this gives up where
    work is on balance later and the cost has risen by more, or where on balance more than `most_delayed`
    operations are later. It then returns False, and the timetable is fit only for `undo`.
    """
    nodes, totals, count, stale = timetable.nodes, timetable.totals[0], len(timetable.order), timetable.stale
    first, last, delay, cap = count, 0, 0, int(2 * problem.mean_span) + 1
    most = most_delayed * cap if allowance < np.inf else np.inf
    for op in timetable.touched[: totals.touched]:
        first = min(first, signed(nodes[op].position))
    if timetable.plain:
        _sweep(problem, timetable, first)
        return True
    for op in timetable.touched[: totals.touched]:
        last = max(last, _make_stale(timetable, op))
    word = first >> 6
    while word <= last:
        bits = stale[unsigned(word)]
        if bits == 0:
            word += 1
            continue
        stale[unsigned(word)] = bits & (bits - 1)
        op = timetable.order[unsigned(64 * word + trailing_zeros(bits))]
        node = nodes[op]
        saved, before = timetable.saved[totals.saved], nodes[node.prev]
        totals.saved += 1
        saved.op, saved.begin, saved.end, saved.cost = op, node.begin, node.end, node.cost
        saved.window, saved.mounted, saved.broken, saved.breach = node.window, node.mounted, node.broken, node.breach
        free = max(job_ready(problem, timetable, op), before.end)
        node.begin, start, node.end, node.window = time_on_machine(
            problem, node.option, free, before.mounted, before.window
        )
        node.mounted = mounted_after(problem, node.option, before.mounted)
        _assess(problem, timetable, op, start)
        totals.cost += node.cost - saved.cost
        totals.broken += node.broken - saved.broken
        totals.breach += node.breach - saved.breach
        delay += min(max(node.end - saved.end, -cap), cap)  # so that one weekend does not count as much work
        if node.job_next >= count:
            totals.ends += node.end - saved.end
            timetable.job_ends[problem.ops[op].job] = node.end + problem.ops[op].lag
        elif node.end != saved.end:
            last = max(last, _make_stale(timetable, node.job_next))
        changed = node.end != saved.end or node.mounted != saved.mounted or node.window != saved.window
        if changed and node.next < count:
            last = max(last, _make_stale(timetable, node.next))
        too_dear = (delay > 0 and totals.cost - totals.cost_before > allowance) or delay > most
        if too_dear and totals.breach >= totals.breach_before:
            stale[word : last + 1] = 0
            return False
    return True


@helper
def _make_stale(timetable: Timetable, op: int) -> int:
    """Return the word that holds its bit."""
    position = signed(timetable.nodes[op].position)
    timetable.stale[unsigned(position >> 6)] |= 1 << (position & 63)
    return position >> 6


@helper
def _sweep(problem: Problem, timetable: Timetable, first: int) -> None:
    nodes, totals, later = timetable.nodes, timetable.totals[0], timetable.order[first:]
    for index in range(len(later)):
        node, saved = nodes[later[index]], timetable.saved[index]
        saved.begin, saved.end = node.begin, node.end
        begin = max(nodes[node.job_prev].end + node.lag, nodes[node.prev].end)
        node.begin, node.end = begin, begin + node.duration
    cost, ends = 0.0, 0
    for index in range(len(problem.jobs)):
        job = problem.jobs[index]
        timetable.job_ends[index] = end = _completion(problem, timetable, index)
        cost, ends = cost + job.price * max(0, end - job.target), ends + end
    totals.saved, totals.cost, totals.ends = len(later), cost, ends


@helper
def _undo_sweep(problem: Problem, timetable: Timetable) -> None:
    later = timetable.order[len(timetable.order) - timetable.totals[0].saved :]
    for index in range(len(later)):
        node, saved = timetable.nodes[later[index]], timetable.saved[index]
        node.begin, node.end = saved.begin, saved.end
    for index in range(len(problem.jobs)):
        timetable.job_ends[index] = _completion(problem, timetable, index)


@helper
def _completion(problem: Problem, timetable: Timetable, job: int) -> int:
    last = unsigned(problem.jobs[job].end_op - 1)
    return timetable.nodes[last].end + problem.ops[last].lag


@helper
def latest_end(timetable: Timetable) -> int:
    finish = 0
    for end in timetable.job_ends:
        finish = max(finish, end)
    return finish


@helper
def job_ready(problem: Problem, timetable: Timetable, op: int) -> int:
    before = timetable.nodes[op].job_prev
    return timetable.nodes[before].end + (problem.ops[before].lag if before < len(timetable.order) else 0)


@helper
def _assess(problem: Problem, timetable: Timetable, op: int, start: int) -> None:
    """Set what the operation adds to the totals."""
    node, operation = timetable.nodes[op], problem.ops[op]
    node.cost, node.broken = 0.0, start - operation.hold if operation.pinned else 0
    if node.job_next >= len(timetable.order):
        job = problem.jobs[operation.job]
        node.cost = job.price * max(0, node.end + operation.lag - job.target)
    if len(timetable.previous):
        row = timetable.previous[op]
        moves = (start != row.start) + 2 * (node.option != row.option)
        node.cost += row.price * moves + row.price_per_tick * abs(start - row.start)
        node.breach = breach_of(problem, row, signed(node.option), start, node.end)


@helper
def undo(problem: Problem, timetable: Timetable) -> None:
    nodes, totals = timetable.nodes, timetable.totals[0]
    if timetable.plain:
        _undo_sweep(problem, timetable)
    for index in range(0 if timetable.plain else totals.saved):
        saved = timetable.saved[index]
        node = nodes[saved.op]
        node.begin, node.end, node.cost = saved.begin, saved.end, saved.cost
        node.window, node.mounted, node.broken, node.breach = saved.window, saved.mounted, saved.broken, saved.breach
        if node.job_next >= len(timetable.order):
            timetable.job_ends[problem.ops[saved.op].job] = node.end + problem.ops[saved.op].lag
    for index in range(totals.edits - 1, -1, -1):
        entry = timetable.edits[index]
        relink(nodes, entry.op, entry.after)
        reorder(nodes, timetable.order, timetable.spare, entry.op)
        _assign(problem, timetable, entry.op, entry.option, entry.hold)
    totals.cost, totals.ends = totals.cost_before, totals.ends_before
    totals.broken, totals.breach = totals.broken_before, totals.breach_before
