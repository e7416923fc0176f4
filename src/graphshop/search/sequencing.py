"""A solution as a graph that searches edit: each machine's operations in a ring, and one topological order of all.

Nodes are the operations, then one anchor for each machine, which closes its ring, then one for each job, which stands
before its first step and after its last. Searches extend the node record with their own fields.
"""

import numpy as np

from graphshop.engine.problem import Problem
from graphshop.runtime.compiling import helper, signed
from graphshop.runtime.records import table

# Unsigned, so that indexing with them needs no test for a negative index.
LINKS = {"job_prev": "u4", "job_next": "u4", "prev": "u4", "next": "u4", "position": "u4", "option": "u4", "mark": "u4"}


def link_nodes(kind: np.dtype, problem: Problem, order: np.ndarray, choice: np.ndarray) -> np.ndarray:
    count, machines = len(order), len(problem.machines)
    nodes = table(kind, count + machines + len(problem.jobs))
    job_anchors = np.arange(count + machines, len(nodes))
    nodes["job_prev"][:count], nodes["job_next"][:count] = np.arange(-1, count - 1), np.arange(1, count + 1)
    nodes["job_prev"][problem.jobs["first_op"]] = nodes["job_next"][problem.jobs["end_op"] - 1] = job_anchors
    nodes["job_prev"][job_anchors] = problem.jobs["end_op"] - 1
    nodes["option"][:count], nodes["position"][order] = choice, np.arange(count)
    members, following = rings(order, count + problem.options["machine"][choice[order]], range(count, count + machines))
    nodes["next"][members], nodes["prev"][following] = following, members
    return nodes


def rings(order: np.ndarray, anchors: np.ndarray, every_anchor: range) -> tuple[np.ndarray, np.ndarray]:
    """All nodes of the rings, and the one that follows each. `anchors` has the ring of each operation in `order`."""
    members, anchors = np.append(every_anchor, order), np.append(every_anchor, anchors)
    # NumPy sorts small integer types several times faster.
    by_ring = np.argsort((anchors - every_anchor.start).astype(np.min_scalar_type(len(every_anchor))), kind="stable")
    members, anchors = members[by_ring], anchors[by_ring]
    return members, np.where(np.roll(members, -1) < len(order), np.roll(members, -1), anchors)


@helper
def relink(nodes: np.ndarray, op: int, after: int) -> None:
    """Take `op` out of its ring and put it behind `after`."""
    node = nodes[op]
    nodes[node.prev].next, nodes[node.next].prev = node.next, node.prev
    node.prev, node.next = after, nodes[after].next
    nodes[node.next].prev = op
    nodes[after].next = op


@helper
def backward_arc(nodes: np.ndarray, order: np.ndarray, op: int) -> tuple[int, int]:
    """After `relink`, the positions of the ends of the arc that points backwards; the same twice if none does."""
    node, count = nodes[op], len(order)
    first = last = signed(node.position)
    if node.prev < count and nodes[node.prev].position > first:
        last = signed(nodes[node.prev].position)
    elif node.next < count and nodes[node.next].position < first:
        first = signed(nodes[node.next].position)
    return first, last


@helper
def repair_order(nodes: np.ndarray, order: np.ndarray, spare: np.ndarray, op: int) -> tuple[int, int]:
    """After `relink`, make the order topological again. Return the first and last positions that changed.

    Only one of the two new arcs can point backwards. Between its ends, all that depends on its head goes behind the
    rest. If that includes its tail there is a cycle: the order stays as it was, and the positions are -1.
    """
    (first, last), count = backward_arc(nodes, order, op), len(order)
    if first == last:
        return first, last
    spare[0], held, kept = order[first], 1, first
    nodes[order[first]].mark = 1
    for position in range(first + 1, last + 1):
        other = order[position]
        mark = signed(nodes[nodes[other].job_prev].mark | nodes[nodes[other].prev].mark)
        nodes[other].mark = mark
        spare[held], spare[count + kept - first] = other, other
        held += mark
        kept += 1 - mark
    cyclic = nodes[order[last]].mark == 1
    for index in range(held):
        nodes[spare[index]].mark = 0
    if cyclic:
        return -1, -1
    for position in range(first, last + 1):
        other = spare[count + position - first] if position < kept else spare[position - kept]
        order[position], nodes[other].position = other, position
    return first, last
