"""The weights from which a fab's policy starts.

A day of a large fab takes too long to simulate for thousands of weights to be learned from its results. So the
network starts sparse, each channel set to carry one thing that matters in a fab, and training tunes only those weights.
"""

from collections.abc import Mapping

import numpy as np

from graphshop.learn.sparse_weights import BIAS, Round, SparseRounds
from graphshop.policy.fab_features import FAB

_OUTPUT_LAYERS = ("direct.weight", "priority.weight", "out.weight")
_MESSAGE_SCALE, _LEAST_OUTPUT_SCALE = 0.2, 0.7

# Training's short runs reward favouring the lots with little of this left, but over two years more of it does harm.
_HELD = "bottleneck_work"
_CROWDED = 2.5  # the density above which more lots make no difference

_ROUNDS: tuple[Round, ...] = (
    {
        "segment": {
            "room_just_before": {BIAS: _CROWDED, "just_before.density": -1},
            "room_just_after": {BIAS: _CROWDED, "just_after.density": -1},
            "density_just_before": {"just_before.density": 1},
            "density_just_after": {"just_after.density": 1},
            "batch_lacks": {"own.before_batch": 1, "batches_with.spare_lots": -10},
        },
        "family": {
            "one": {BIAS: 1},
            "starving": {BIAS: 1, "own.queue": -1 / 24, "own.down": -0.8, "brings_work.lots": -10 / 24},
        },
    },
    {
        "segment": {
            "room_before": {BIAS: 2 * _CROWDED, "before.density_just_before": -2},
            "room_after": {BIAS: 2 * _CROWDED, "after.density_just_after": -2},
            "feeds_starving": {BIAS: 4, "needs_work.starving": 1.5, "needs_work.one": -0.5},
            "queues_ahead": {BIAS: 4, "comes_next.wait": 1, "comes_next.one": -0.2},
            "hot_lots": {"batches_with.hot_lots": 4},
        },
    },
)
# A network without messages has channels of the same kinds, filled from a segment's own features.
_ROUNDS_ALONE: tuple[Round, ...] = (
    {
        "segment": {
            "room_here": {BIAS: _CROWDED, "own.density": -1},
            "batch_lacks": {"own.before_batch": 1, "own.spare_lots": -3},
        },
    },
)
# The first hidden layer of a candidate, from its own features and its product's. The second passes these on.
_HIDDEN: dict[str, dict[str, float]] = {
    "product_behind": {BIAS: 10, "product.x_factor": 10},
    "product_far_behind": {"product.x_factor": 20},
    "long_route": {BIAS: 2, "product.length": 2},
    "late": {BIAS: -1, "lateness": 1},
    "waited_long": {BIAS: -1, "waited": 1},
}
# The output layers: what each of the above, and each feature of a candidate, adds to its score.
_OUTPUTS = {
    "density": 0.3,
    "progress": 5.0,
    "before_batch": 0.5,
    "near_batch": -0.2,
    "room_just_before": -1.8,
    "room_just_after": 1.2,
    "room_before": -1.2,
    "room_after": 2.0,
    "batch_lacks": -4.0,
    "hot_lots": 3.0,
    "feeds_starving": 0.8,
    "queues_ahead": -1.0,
    "product_behind": 0.5,
    "product_far_behind": 0.5,
    "long_route": 0.1,
    "late": 0.7,
    "waited_long": 1.5,
    "critical_ratio": -2.0,
    "waited": 3.0,
    "duration": -4.0,
    "setup": -1.5,
    "begins_run": -2.0,
    "lots_for_setup": 2.0,
    "tools_with_setup": -2.0,
    "dedicated": 3.0,
    "dedicates": -0.8,
    "batch_room": -2.0,
    "limit_urgency": 1.2,
    "bottleneck_work": -6.0,
    "batch_grows": -5.5,
    "batch_follows": 0.5,
    "spares_run": 2.8,
    "backlog": -2.0,
    "fills_batch": -2.0,
}
# Where trial runs of the network without messages did better with other values.
_OUTPUTS_ALONE = {
    "room_here": -0.8,
    "progress": 7.0,
    "before_batch": -0.1,
    "near_batch": 0.7,
    "batch_lacks": 0.5,
    "lateness": 1.2,
    "bottleneck_work": -9.0,
}


def first_weights(like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """For a network with these tensors, with messages or without."""
    tensors = {name: np.zeros_like(tensor) for name, tensor in like.items()}
    has_messages = any(".linear." in name for name in like)
    rounds = SparseRounds(FAB, _ROUNDS if has_messages else _ROUNDS_ALONE)
    outputs = _OUTPUTS if has_messages else _OUTPUTS | _OUTPUTS_ALONE
    rounds.write(tensors)
    for unit, terms in enumerate(_HIDDEN.values()):
        _set_hidden_unit(tensors, unit, terms)
    for layer, names in zip(_OUTPUT_LAYERS, (FAB.candidates, rounds.channels["segment"], _HIDDEN), strict=True):
        tensors[layer][0, : len(names)] = [outputs.get(name, 0) for name in names]
    return tensors


def scales_of(like: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """By how much training should vary each weight: in proportion to its first value, and not at all if unused."""
    first = first_weights(like)
    scales = {name: np.abs(tensor) * _MESSAGE_SCALE * name.startswith("rounds.") for name, tensor in first.items()}
    for layer in _OUTPUT_LAYERS:
        scales[layer] = np.maximum(np.abs(first[layer]), _LEAST_OUTPUT_SCALE) * (first[layer] != 0)
    scales["direct.weight"][0, list(FAB.candidates).index(_HELD)] = 0
    return scales


def _set_hidden_unit(tensors: dict[str, np.ndarray], unit: int, terms: dict[str, float]) -> None:
    tensors["hidden.weight"][unit, unit] = 1
    for term, weight in terms.items():
        if term == BIAS:
            tensors["candidate.bias"][unit] += weight
        elif term in FAB.candidates:
            tensors["candidate.weight"][unit, list(FAB.candidates).index(term)] = weight
        else:
            tensors["links.product.weight"][unit, list(FAB.kinds["product"]).index(term.partition(".")[2])] = weight
