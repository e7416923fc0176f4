"""Compiled loops for attention: scores, their softmax over each receiver's edges, and the gradients of both."""

from typing import Any, NamedTuple

import numpy as np

from graphshop.gnn.kernels.layout import Rows
from graphshop.gnn.kernels.sums import Block, slots, soon
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.lanes import Count, exp_of_negative, filled, if_above, load, prefetch, run_sums, store


class Terms(NamedTuple):
    """What is added up on each edge, before a LeakyReLU of this slope. An absent term is empty."""

    neighbour: np.ndarray
    own: np.ndarray
    edge: np.ndarray
    slope: float


@helper
def _added(terms: Terms, rows: Rows, row: int, slot: int, column: int, size: Count) -> Any:
    total = filled(terms.edge, 0, size)
    if len(terms.neighbour):
        prefetch(terms.neighbour, soon(rows.neighbours, slot), column, size)
        total = total + load(terms.neighbour, rows.neighbours[slot], column, size)
    if len(terms.own):
        total = total + load(terms.own, row, column, size)
    if len(terms.edge):
        total = total + load(terms.edge, rows.edges[slot], column, size)
    return total


@kernel
def softmax_rows(rows: Rows, first: int, last: int, terms: Terms, out: np.ndarray, size: Count) -> None:
    for row in range(first, last):
        for head in range(0, out.shape[1], 1 << len(size)):
            best, total = filled(out, -np.inf, size), filled(out, 0, size)
            for slot in slots(rows, row):
                score = _added(terms, rows, row, slot, head, size)
                score = if_above(score, 0, score, score * terms.slope)
                best = if_above(score, best, score, best)
                store(out, rows.edges[slot], head, score)
            best = if_above(best, -np.inf, best, 0)  # a node whose edges are all masked attends to nothing
            for slot in slots(rows, row):
                weight = exp_of_negative(load(out, rows.edges[slot], head, size) - best)
                total = total + weight
                store(out, rows.edges[slot], head, weight)
            scale = 1 / if_above(1, total, 1, total)
            for slot in slots(rows, row):
                store(out, rows.edges[slot], head, load(out, rows.edges[slot], head, size) * scale)


@kernel
def softmax_gradient(
    rows: Rows,
    first: int,
    last: int,
    terms: Terms,
    weights: np.ndarray,
    gradient: np.ndarray,
    for_edges: np.ndarray,
    for_own: np.ndarray,
    size: Count,
) -> None:
    for row in range(first, last):
        for head in range(0, weights.shape[1], 1 << len(size)):
            mean, total = filled(weights, 0, size), filled(weights, 0, size)
            for slot in slots(rows, row):
                edge = rows.edges[slot]
                mean = mean + load(weights, edge, head, size) * load(gradient, edge, head, size)
            for slot in slots(rows, row):
                edge = rows.edges[slot]
                change = load(weights, edge, head, size) * (load(gradient, edge, head, size) - mean)
                change = if_above(_added(terms, rows, row, slot, head, size), 0, change, change * terms.slope)
                total = total + change
                store(for_edges, edge, head, change)
            store(for_own, row, head, total)


@kernel
def dynamic_scores(
    rows: Rows, first: int, last: int, terms: Terms, vector: np.ndarray, out: np.ndarray, block: Block
) -> None:
    """out[edge, head] = vector[head] . LeakyReLU(the terms' sum). Blocks must tile the columns exactly."""
    heads, lanes = out.shape[1], 1 << len(block.lanes)
    head_width = vector.shape[1] // heads
    for row in range(first, last):
        for slot in slots(rows, row):
            for head in range(0, heads, 1 << len(block.heads)):
                total = filled(out, 0, block.lanes)
                for column in range(head * head_width, (head + 1) * head_width, lanes):
                    added = _added(terms, rows, row, slot, column, block.lanes)
                    leaked = if_above(added, 0, added, added * terms.slope)
                    total = total + leaked * load(vector, 0, column, block.lanes)
                store(out, rows.edges[slot], head, run_sums(total, block.heads))


@kernel
def dynamic_gradient(
    rows: Rows, first: int, last: int, terms: Terms, gradient: np.ndarray, out: np.ndarray, block: Block
) -> None:
    """out[row] = the sum of gradient[edge, head] * the slope of the LeakyReLU on that edge."""
    heads, lanes = gradient.shape[1], 1 << len(block.lanes)
    head_width = out.shape[1] // heads
    for row in range(first, last):
        for head in range(0, heads, 1 << len(block.heads)):
            for column in range(head * head_width, (head + 1) * head_width, lanes):
                total = filled(out, 0, block.lanes)
                for slot in slots(rows, row):
                    prefetch(gradient, soon(rows.edges, slot), head, block.heads)
                    change = load(gradient, rows.edges[slot], head, block.heads)
                    added = _added(terms, rows, row, slot, column, block.lanes)
                    total = total + if_above(added, 0, change, change * terms.slope)
                store(out, row, column, total)
