"""A typed graph of a whole shop or fab, and the candidates of a decision, each linked to a few of its nodes.

The graph changes slowly, so it is drawn anew only now and then. The candidates are described at every decision.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.runtime.compiling import generic, helper
from graphshop.runtime.records import record, table

MAX_FEATURES = 32
NO_NODE = 0  # the row that a candidate links to when it has no node of that kind; it always holds zeros
_SPARE_ROWS = 3  # after each kind, because the network works on four rows at a time

RANGE = record(first="i8", count="i8")
EDGE = record(sender="i4", receiver="i4", weight="f4")


class Schema(NamedTuple):
    """The names of all that a graph holds, in order. Weights name its version, so a released one never changes."""

    version: str
    kinds: Mapping[str, Mapping[str, str]]  # for each kind of node, its features and what they mean
    relations: Mapping[str, tuple[str, str]]  # the kinds of their senders and receivers
    candidates: Mapping[str, str]  # features
    links: Mapping[str, str]  # the kind of node that each leads to; the first kind's nodes also get a priority
    gated: bool = False  # whether each feature of a candidate also has a weight that depends on its linked nodes


class ShopGraph(NamedTuple):
    nodes: np.ndarray  # a row of features for each
    kinds: np.ndarray  # for each kind, its range of rows
    edges: np.ndarray  # between rows of `nodes`
    relations: np.ndarray  # for each relation, its range of edges
    candidates: np.ndarray  # a row of features for each
    links: np.ndarray  # for each candidate and link, a row of `nodes`
    priorities: np.ndarray  # the network writes each node's in column 0, which a view may use to shorten its list


def empty_graph(schema: Schema, nodes: Sequence[int], edges: Sequence[int], *, width: int) -> ShopGraph:
    """With so many nodes of each kind, and room for so many edges of each relation."""
    rows, room = np.array(nodes) + _SPARE_ROWS, np.array(edges)
    return ShopGraph(
        nodes=np.zeros((1 + rows.sum(), MAX_FEATURES), np.float32),
        kinds=table(RANGE, len(schema.kinds), first=1 + rows.cumsum() - rows, count=nodes),
        edges=np.zeros(room.sum(), EDGE),
        relations=table(RANGE, len(schema.relations), first=room.cumsum() - room),
        candidates=np.zeros((MAX_CANDIDATES, MAX_FEATURES), np.float32),
        links=np.zeros((MAX_CANDIDATES, len(schema.links)), np.int32),
        priorities=np.zeros((1 + rows.sum(), width), np.float32),
    )


@helper
def add_edge(graph: ShopGraph, relation: int, sender: int, receiver: int, weight: float) -> None:
    edges = graph.relations[relation]
    edge = graph.edges[edges.first + edges.count]
    edge.sender, edge.receiver, edge.weight = sender, receiver, weight
    edges.count += 1


@generic
def redraw(viewer: Any, situation: Any, graph: ShopGraph) -> bool:
    """Write the nodes and edges if they are out of date, and return whether they were."""
    raise NotImplementedError


@generic
def describe_candidates(viewer: Any, situation: Any, graph: ShopGraph) -> None:
    """Write the candidates' features and links. Those past MAX_CANDIDATES are first dropped from the decision."""
    raise NotImplementedError
