"""Tabu search for large shops, a time window at a time, so that a move costs the same at any size.

A window is a run of a topological order. What lies before it gives each job and machine a head, and what lies behind
it a tail, so the window's longest path is the whole plan's. Workers take a stretch of the order each. Where two
stretches meet, each gets half of every path's slack, and so their gains add up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphshop.runtime.budget import Budget
from graphshop.runtime.compiling import kernel
from graphshop.runtime.workers import Workers
from graphshop.search.effort import Effort
from graphshop.search.tabu import run_walk, start_walk
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.parts import take_jobs
from graphshop.shop.solution import Solution, decode

_OPERATIONS_PER_MACHINE = 20  # in a window; with fewer, its fixed ends leave little freedom
_LEAST_WINDOW, _LEAST_WINDOWS = 2000, 3
_GOOD_GAIN = 0.002  # after a pass that gains less, windows grow and are searched for longer


def _window_size(shop: ShopArrays) -> int:
    return max(_LEAST_WINDOW, _OPERATIONS_PER_MACHINE * min(len(shop.machines), len(shop.jobs)))


def is_large(shop: ShopArrays) -> bool:
    return len(shop.ops) >= _LEAST_WINDOWS * _window_size(shop)


class Stretch(NamedTuple):
    """`heads` and `tails` have an entry for each machine, then one for each job."""

    order: np.ndarray
    heads: np.ndarray
    tails: np.ndarray


def sweep(
    shop: ShopArrays, start: Solution, bound: float, effort: Effort, workers: Workers, seed: int
) -> Iterator[Solution]:
    """Yield the solution after each pass over the whole plan. None is worse than the one before."""
    rng, size, best = np.random.default_rng(seed), float(_window_size(shop)), start
    lanes, depth = min(effort.lanes(workers), max(1, int(len(shop.ops) / size))), 1.0
    heads = np.concatenate([np.zeros(len(shop.machines), np.int64), shop.jobs["ready"]])
    while not effort.spent and best.cost.value > bound:
        whole, choice = Stretch(best.order, heads, np.zeros_like(heads)), best.choice.copy()
        lateness, width = rng.random(), 1 + int(size * rng.uniform(0.7, 1.3))
        cuts = len(shop.ops) * (np.arange(1, lanes) + rng.uniform(-0.1, 0.1, lanes - 1)) // lanes
        stretches = _split(
            shop,
            whole._replace(order=_by_time(shop, whole, choice, lateness)),
            choice,
            cuts.astype(int),
            best.cost.finish,
        )
        tasks = [(each, effort.take(2 * depth * len(each.order)), int(rng.integers(2**62))) for each in stretches]
        passes = list(workers.map(_Pass(shop, choice, width, lateness, effort.budget), tasks))
        order, chosen = (np.concatenate(parts) for parts in zip(*passes, strict=True))
        choice[order] = chosen
        before, best = best.cost.value, decode(shop, order, choice)
        if best.cost.value > before * (1 - _GOOD_GAIN):
            depth, size = min(1.3 * depth, 1e3), min(1.1 * size, len(shop.ops))
        yield best


def _split(shop: ShopArrays, whole: Stretch, choice: np.ndarray, cuts: np.ndarray, makespan: int) -> list[Stretch]:
    parts, spare = np.split(whole.order, cuts), np.zeros((3, len(whole.order)), np.int64)
    heads, tails = [whole.heads], [whole.tails]
    for before, behind in zip(parts[:-1], parts[:0:-1], strict=True):
        heads.append(heads[-1].copy())
        tails.insert(0, tails[0].copy())
        _forward(shop, before, choice, heads[-1], spare[0])
        _backward(shop, behind, choice, tails[0], spare)
    borders = [(head + makespan - tail) // 2 for head, tail in zip(heads[1:], tails[:-1], strict=True)]
    edges = pairwise([whole.heads, *borders, makespan - whole.tails])
    return [Stretch(part, opens, makespan - closes) for part, (opens, closes) in zip(parts, edges, strict=True)]


@dataclass(frozen=True)
class _Pass:
    """Windows that overlap by half, from the front of a stretch to its back."""

    shop: ShopArrays
    choice: np.ndarray
    width: int
    lateness: float
    budget: Budget

    def __call__(self, task: tuple[Stretch, int, int]) -> tuple[np.ndarray, np.ndarray]:
        (stretch, iterations, seed), shop, choice = task, self.shop, self.choice.copy()
        order, heads, tails = (array.copy() for array in stretch)
        behind = np.zeros((3, len(order)), np.int64)
        _backward(shop, order, choice, tails, behind)
        marks = np.linspace(0, len(order), max(3, 2 * len(order) // self.width + 1)).astype(int)
        opened = 0
        for first, middle, end in zip(marks, marks[1:], marks[2:], strict=False):
            if self.budget.spent:
                break
            entering = order[opened:end]
            tails[shop.options["machine"][choice[entering]]] = behind[1, opened:end]
            tails[len(shop.machines) + shop.ops["job"][entering]] = behind[2, opened:end]
            window, opened = Stretch(order[first:end], heads, tails), end
            _improve(shop, window, choice, iterations // (len(marks) - 2), seed + int(first), self.budget)
            order[first:end] = _by_time(shop, window, choice, self.lateness)
            _forward(shop, order[first:middle], choice, heads, np.zeros(middle - first, np.int64))
        return order, choice[order]


def _improve(shop: ShopArrays, window: Stretch, choice: np.ndarray, iterations: int, seed: int, budget: Budget) -> None:
    """In place, in `window.order` and `choice`."""
    ops = np.sort(window.order)
    jobs, firsts, counts = np.unique(shop.ops["job"][ops], return_index=True, return_counts=True)
    part, _ = take_jobs(shop, jobs, ops[firsts], ops[firsts] + counts)
    lags, offsets = part.ops["lag"][part.jobs["end_op"] - 1], shop.ops["first_option"][ops] - part.ops["first_option"]
    part.ops["lag"][part.jobs["end_op"] - 1] = 0
    machines, part.options["machine"] = np.unique(part.options["machine"], return_inverse=True)
    inside = np.concatenate([machines, len(shop.machines) + jobs])
    borders = window.heads[inside], window.tails[inside] + np.concatenate([np.zeros_like(machines), lags])
    part = part._replace(machines=shop.machines[machines])
    walk = start_walk(part, np.searchsorted(ops, window.order), choice[ops] - offsets, seed, borders)
    run_walk(walk, iterations, np.delete(window.heads + window.tails, inside).max(initial=0), budget)
    window.order[:], choice[ops] = ops[walk.best_order], walk.best_choice + offsets


def _by_time(shop: ShopArrays, stretch: Stretch, choice: np.ndarray, lateness: float) -> np.ndarray:
    """The order, sorted by a blend of earliest and latest starts."""
    starts, rests = np.zeros(len(stretch.order), np.int64), np.zeros((3, len(stretch.order)), np.int64)
    _forward(shop, stretch.order, choice, stretch.heads.copy(), starts)
    _backward(shop, stretch.order, choice, stretch.tails.copy(), rests)
    return stretch.order[np.argsort((1 - lateness) * starts - lateness * rests[0], kind="stable")]


@kernel
def _forward(shop: ShopArrays, order: np.ndarray, choice: np.ndarray, heads: np.ndarray, starts: np.ndarray) -> None:
    """Move the heads past these operations."""
    for position in range(len(order)):
        operation, option = shop.ops[order[position]], shop.options[choice[order[position]]]
        job = len(shop.machines) + operation.job
        starts[position] = max(heads[option.machine], heads[job])
        heads[option.machine] = starts[position] + operation.setup + option.duration
        heads[job] = heads[option.machine] + operation.lag


@kernel
def _backward(shop: ShopArrays, order: np.ndarray, choice: np.ndarray, tails: np.ndarray, rests: np.ndarray) -> None:
    """Move the tails ahead of these operations. `rests` gets each one's own, its machine's and its job's."""
    for position in range(len(order) - 1, -1, -1):
        operation, option = shop.ops[order[position]], shop.options[choice[order[position]]]
        job = len(shop.machines) + operation.job
        rests[1, position], rests[2, position] = tails[option.machine], tails[job]
        rests[0, position] = max(tails[option.machine], tails[job] + operation.lag) + operation.setup + option.duration
        tails[option.machine] = tails[job] = rests[0, position]
