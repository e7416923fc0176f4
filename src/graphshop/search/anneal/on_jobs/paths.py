"""An order of operations, with the longest path from each to the completion of every job.

These tails are vectors with a lane for each job, so a few instructions tell what a delay would cost. Single precision
only steers the search: any order that it leaves is valid, and the engine times the result.
"""

from typing import NamedTuple

import numpy as np

from graphshop.engine.problem import Problem
from graphshop.engine.solution import Solution
from graphshop.policy.network import aligned
from graphshop.runtime import lanes
from graphshop.runtime.compiling import helper, unsigned
from graphshop.runtime.records import record, table
from graphshop.search.constraints import lengths_of

LANES = 16
NO_PATH = -1e30

# `job_next` and `next`, on the machine, are rows of the tails. `key` is the time by which the order is sorted.
NODE = record(job="u4", machine="u4", job_next="u4", next="u4", duration="f4", lag="f4", key="f4")
# Of a machine or a job, at a cut through the order: when it is free, and its first operation behind the cut.
FRONT = record(free="f4", next="u4")
DUE, PRICE, COMPLETION, TRIED, SUM = range(5)  # the rows of `Paths.vectors`


class Paths(NamedTuple):
    nodes: np.ndarray
    order: np.ndarray
    tails: np.ndarray  # a row for each operation, one for each job's completion, and one that leads nowhere
    vectors: np.ndarray
    fronts: np.ndarray  # the jobs', then the machines'; `machine` of a node is a place in here
    starts: np.ndarray  # the fronts ahead of all operations


def open_paths(problem: Problem, solution: Solution) -> Paths:
    jobs, count = problem.jobs, len(problem.ops)
    nodes = table(NODE, count, job=problem.ops["job"], job_next=np.arange(1, count + 1), lag=problem.ops["lag"])
    nodes["machine"], nodes["duration"] = len(jobs) + problem.options["machine"], lengths_of(problem)
    nodes["job_next"][jobs["end_op"] - 1] = count + np.arange(len(jobs))
    width = -(-len(jobs) // LANES) * LANES
    tails, vectors = aligned(count + len(jobs) + 1, width), aligned(SUM + 1, width)
    tails[:] = NO_PATH
    np.fill_diagonal(tails[count:-1], 0)
    vectors[DUE, : len(jobs)], vectors[PRICE, : len(jobs)] = np.maximum(0, jobs["target"]), jobs["price"]
    starts = table(FRONT, len(jobs) + len(problem.machines), next=len(tails) - 1)
    starts["free"][: len(jobs)] = jobs["ready"]
    return Paths(nodes, solution.in_time_order().astype(np.uint32), tails, vectors, starts.copy(), starts)


@helper
def part(matrix: np.ndarray, row: int, lane: int) -> np.ndarray:
    return lanes.load(matrix, row, lane, LANES)


@helper
def later(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return lanes.if_above(one, other, one, other)


@helper
def charges(paths: Paths, completions: np.ndarray, lane: int) -> np.ndarray:
    due = part(paths.vectors, DUE, lane)
    return (later(completions, due) - due) * part(paths.vectors, PRICE, lane)


@helper
def total(paths: Paths, vector: np.ndarray) -> float:
    lanes.store(paths.vectors, SUM, 0, lanes.run_sums(vector, 1))
    return paths.vectors[SUM, 0]


@helper
def set_tails(paths: Paths, op: int) -> None:
    node, tails = paths.nodes[op], paths.tails
    for lane in range(0, tails.shape[1], LANES):
        longest = later(part(tails, node.job_next, lane) + node.lag, part(tails, node.next, lane))
        lanes.store(tails, op, lane, longest + node.duration)


@helper
def rewind(paths: Paths, count: int) -> float:
    """Put the cut ahead of the order's first `count` operations, set their tails, and return their jobs' cost."""
    fronts = paths.fronts
    for index in range(len(fronts)):
        fronts[index] = paths.starts[index]
    for position in range(count - 1, -1, -1):
        op = paths.order[unsigned(position)]
        node = paths.nodes[op]
        node.next, fronts[node.machine].next, fronts[node.job].next = fronts[node.machine].next, op, op
        set_tails(paths, op)
    for lane in range(0, paths.tails.shape[1], LANES):
        lanes.store(paths.vectors, COMPLETION, lane, lanes.filled(paths.tails, 0, LANES))
    return cost_across_cut(paths, COMPLETION)


@helper
def cost_across_cut(paths: Paths, row: int) -> float:
    """Raise the completions in a row of `vectors` by every path that crosses the cut, and return their cost."""
    cost = lanes.filled(paths.tails, 0, LANES)
    for lane in range(0, paths.tails.shape[1], LANES):
        completions = part(paths.vectors, row, lane)
        for front in paths.fronts:
            completions = later(completions, part(paths.tails, front.next, lane) + front.free)
        lanes.store(paths.vectors, row, lane, completions)
        cost = cost + charges(paths, completions, lane)
    return total(paths, cost)


@helper
def pass_over(paths: Paths, fronts: np.ndarray, op: int) -> float:
    """Move a cut behind the operation, and return when that ends."""
    node = paths.nodes[op]
    job, machine = fronts[node.job], fronts[node.machine]
    end = max(job.free, machine.free) + node.duration
    job.free, job.next, machine.free, machine.next = end + node.lag, node.job_next, end, node.next
    return end


@helper
def sort_in(paths: Paths, position: int, key: float) -> None:
    """One step of an insertion sort. Keys never fall along an arc, so the order stays topological."""
    order, op = paths.order, paths.order[unsigned(position)]
    paths.nodes[op].key = key
    while position > 0 and paths.nodes[order[unsigned(position - 1)]].key > key:
        order[unsigned(position)] = order[unsigned(position - 1)]
        position -= 1
    order[unsigned(position)] = op
