"""Keeping a topological order of a large plan after a move, at a cost that does not grow with the plan.

With many machines, thousands of operations lie between two neighbours in the order, and few of them are related to
either. Only those few are moved here (Pearce and Kelly 2006).
"""

import numpy as np

from graphshop.runtime.compiling import helper, signed, subroutine
from graphshop.search.sequencing import backward_arc, repair_order

_SHORT = 100  # positions; over so few, a plain scan is quicker
_MOST_RELATED = 128  # on each side; they are sorted by insertion, so with more the scan is quicker too
_CYCLE, _TOO_MANY = -1, -2


@subroutine
def reorder(nodes: np.ndarray, order: np.ndarray, spare: np.ndarray, op: int) -> bool:
    """After `relink`, make the order topological again. If there is a cycle, change nothing and return False."""
    (first, last), count = backward_arc(nodes, order, op), len(order)
    if last - first > _SHORT:
        room = min(_MOST_RELATED, count // 2)
        after, before = spare[:room], spare[room : 2 * room]
        descendants = _related(nodes, order, after, first, last)
        if descendants == _CYCLE:
            return False
        ancestors = _TOO_MANY if descendants == _TOO_MANY else _related(nodes, order, before, last, first)
        if ancestors > 0:
            _exchange(nodes, order, before[:ancestors], after[:descendants], spare[2 * room :])
            return True
    return repair_order(nodes, order, spare, op)[0] >= 0


@subroutine
def _related(nodes: np.ndarray, order: np.ndarray, found: np.ndarray, origin: int, goal: int) -> int:
    """List the positions that paths from `origin` reach short of `goal`, nearest first, and return how many."""
    direction = 1 if goal > origin else -1
    found[0], size, done = origin, 1, 0
    while done < size:
        node, done = nodes[order[found[done]]], done + 1
        for other in (node.job_next, node.next) if direction > 0 else (node.job_prev, node.prev):
            position = signed(nodes[other].position)
            if other >= len(order) or (position - goal) * direction > 0:
                continue
            if position == goal:
                return _CYCLE
            place = size
            while (signed(found[place - 1]) - position) * direction > 0:
                place -= 1
            if found[place - 1] == position:
                continue
            if size == len(found):
                return _TOO_MANY
            for index in range(size, place, -1):
                found[index] = found[index - 1]
            found[place], size = position, size + 1
    return size


@helper
def _exchange(nodes: np.ndarray, order: np.ndarray, before: np.ndarray, after: np.ndarray, ops: np.ndarray) -> None:
    """Deal out the positions of both lists anew, so that those at `before`, which falls, precede those at `after`."""
    for index in range(len(before)):
        ops[index] = order[before[len(before) - 1 - index]]
    for index in range(len(after)):
        ops[len(before) + index] = order[after[index]]
    one, other = len(before) - 1, 0
    for op in ops[: len(before) + len(after)]:
        if other == len(after) or (one >= 0 and before[one] < after[other]):
            position, one = before[one], one - 1
        else:
            position, other = after[other], other + 1
        order[position], nodes[op].position = op, position
