"""The bounded graph that a policy's network reads at each decision."""

from typing import Any

import numpy as np

from graphshop.runtime.compiling import generic, helper
from graphshop.runtime.records import record

MAX_CANDIDATES = 16
MAX_OPS = 4 * MAX_CANDIDATES  # room for three steps and an alternative for each candidate
MAX_MACHINES = 32
MAX_FEATURES = 36
OUTLOOK_FEATURES = 16

# An operation's node stands for "this operation on this machine". The candidates are the first nodes. A machine's node
# stands for its clique of disjunctive edges. Feature columns that a view does not use stay 0.
VIEW = record(
    ops=("f4", (MAX_OPS, MAX_FEATURES)),
    machines=("f4", (MAX_MACHINES, MAX_FEATURES)),
    outlook=("f4", (MAX_CANDIDATES, OUTLOOK_FEATURES)),  # further features of the candidates
    setups=("f4", (MAX_OPS,)),  # the feature of the edge between an operation and its machine
    machine_of=("i4", (MAX_OPS,)),
    informs=("i4", (MAX_OPS,)),  # the node that hears from it: its previous step, or its candidate; or -1
    num_candidates="i4",
    num_ops="i4",
    num_machines="i4",
)


@generic
def observe(viewer: Any, situation: Any, views: np.ndarray, index: int) -> None:
    """Fill views[index] for the situation's decision. Candidates past MAX_CANDIDATES are dropped from the decision."""
    raise NotImplementedError


@helper
def squash(value: float) -> float:
    """Nearly the identity around 0, and never beyond 4."""
    return value / (1 + abs(value) / 4)
