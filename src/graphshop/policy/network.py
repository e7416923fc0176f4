"""The shipped architecture's forward pass, compiled, so that scheduling needs no PyTorch.

It mirrors `learn.network.PolicyNetwork`, and a test holds the two equal.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from graphshop.policy.graph_view import MAX_FEATURES, MAX_OPS, OUTLOOK_FEATURES
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.lanes import exp_of_negative, filled, if_above, load, run_sums, store

WIDTH = 48
HEADS = 3
_SLOPE = 0.2
# LLVM keeps a vector in registers through a loop only if its length is a power of two, so a row goes in two parts.
_WIDE, _NARROW = 32, 16
Row = tuple[np.ndarray, np.ndarray]

# Each linear layer is one square matrix, inputs by outputs, with its bias in an extra row.
_OUTER = ("embed_ops", "embed_machines", "score.0", "score.2", "score.4", "embed_outlook")
_EMBED_OPS, _EMBED_MACHINES, _SCORE, _EMBED_OUTLOOK = 0, 1, 2, 5
_INNER = (
    "gather.project",
    "gather.project_receivers",
    "machine_own",
    "machine_all",
    "machine_out",
    "op_own",
    "from_machine.linear",
    "from_steps.linear",
    "op_out",
)
_PROJECT, _RECEIVERS, _MACHINE_OWN, _MACHINE_ALL, _MACHINE_OUT, _OP_OWN, _FROM_MACHINE, _FROM_STEPS, _OP_OUT = range(9)
_ATTENTION = len(_INNER)  # a matrix whose rows are the vectors for sender, receiver and edge
_FIRST_ROUND, _PER_ROUND = len(_OUTER), len(_INNER) + 1
_SET, _RELU, _ADD = range(3)


class Scratch(NamedTuple):
    ops: np.ndarray
    machines: np.ndarray
    sent: np.ndarray
    hidden: np.ndarray
    gathered: np.ndarray
    attention: np.ndarray
    scores: np.ndarray


def aligned(*shape: int) -> np.ndarray:
    """Vectors that straddle two cache lines load at half the speed."""
    size = int(np.prod(shape))
    room = np.zeros(size + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + size].reshape(shape)


def empty_scratch() -> Scratch:
    return Scratch._make([*(aligned(MAX_OPS, WIDTH) for _ in range(6)), np.zeros(MAX_OPS)])


def shapes_of(
    tensors: Mapping[str, np.ndarray], rounds: int, *, messages: bool, outlook: bool
) -> dict[str, tuple[int, ...]]:
    """Of the weights that the forward pass needs, and of the biases that are among the `tensors`."""
    inner = _INNER if messages else ("machine_own", "machine_out", "op_own", "op_out")
    layers = [*_OUTER[:_EMBED_OUTLOOK], *(f"rounds.{number}.{name}" for number in range(rounds) for name in inner)]
    shapes: dict[str, tuple[int, ...]] = {f"{name}.weight": (WIDTH, WIDTH) for name in layers}
    shapes |= {"embed_ops.weight": (WIDTH, MAX_FEATURES), "embed_machines.weight": (WIDTH, MAX_FEATURES)}
    shapes["score.4.weight"] = (1, WIDTH)
    if outlook or "embed_outlook.weight" in tensors:
        shapes["embed_outlook.weight"] = (WIDTH, OUTLOOK_FEATURES)
    shapes |= {f"{name}.bias": shapes[f"{name}.weight"][:1] for name in layers if f"{name}.bias" in tensors}
    for prefix in (f"rounds.{number}.gather.attention" for number in range(rounds * messages)):
        shapes |= {f"{prefix}.{end}": (HEADS, WIDTH // HEADS) for end in ("sender", "receiver")}
        shapes[f"{prefix}.edge.weight"] = (HEADS, 1)
    return shapes


def pack(tensors: Mapping[str, np.ndarray], rounds: int) -> np.ndarray:
    """A network's named tensors as one stack of matrices. Layers that it lacks stay 0, and so pass nothing on."""
    layers = aligned(_FIRST_ROUND + rounds * _PER_ROUND, WIDTH + 1, WIDTH)
    names = [*_OUTER, *(f"rounds.{number}.{name}" for number in range(rounds) for name in (*_INNER, "attention"))]
    for layer, name in zip(layers, names, strict=True):
        if (weight := tensors.get(f"{name}.weight")) is not None:
            layer[: weight.shape[1], : len(weight)] = weight.T
            layer[WIDTH, : len(weight)] = tensors.get(f"{name}.bias", 0)
    for number in range(rounds):
        prefix, vectors = f"rounds.{number}.gather.attention", layers[_FIRST_ROUND + number * _PER_ROUND + _ATTENTION]
        for row, name in enumerate(("sender", "receiver", "edge.weight")):
            values = tensors.get(f"{prefix}.{name}", np.zeros(0)).ravel()
            vectors[row, : len(values)] = values
    return layers


@kernel
def forward(layers: np.ndarray, views: np.ndarray, scratch: Scratch) -> None:
    """Write the logits of the candidates of views[0] into `scratch.scores`."""
    view = views[0]
    ops, machines, sent, hidden, gathered, _, scores = scratch
    num_ops, num_machines, candidates = int(view.num_ops), int(view.num_machines), int(view.num_candidates)
    _linear(view.ops, num_ops, MAX_FEATURES, layers[_EMBED_OPS], ops, _RELU)
    _linear(view.outlook, candidates, OUTLOOK_FEATURES, layers[_EMBED_OUTLOOK], hidden, _SET)
    for op in range(candidates):
        store(ops, op, 0, load(ops, op, 0, WIDTH) + load(hidden, op, 0, WIDTH))
    _linear(view.machines, num_machines, MAX_FEATURES, layers[_EMBED_MACHINES], machines, _RELU)
    for first in range(_FIRST_ROUND, len(layers), _PER_ROUND):
        _linear(ops, num_ops, WIDTH, layers[first + _PROJECT], sent, _SET)
        _linear(machines, num_machines, WIDTH, layers[first + _RECEIVERS], hidden, _SET)
        _attend(layers[first + _ATTENTION], views, scratch)
        _linear(machines, num_machines, WIDTH, layers[first + _MACHINE_OWN], gathered, _ADD)
        store(sent, 0, 0, filled(ops, 0, WIDTH))
        for machine in range(num_machines):
            store(sent, 0, 0, load(sent, 0, 0, WIDTH) + load(machines, machine, 0, WIDTH) * (1 / num_machines))
        _linear(sent, 1, WIDTH, layers[first + _MACHINE_ALL], hidden, _SET)
        for machine in range(num_machines):
            store(gathered, machine, 0, _relu(load(gathered, machine, 0, WIDTH) + load(hidden, 0, 0, WIDTH)))
        _linear(gathered, num_machines, WIDTH, layers[first + _MACHINE_OUT], machines, _ADD)

        updated = candidates if first + _PER_ROUND == len(layers) else num_ops  # only candidates are scored
        for op in range(updated):
            store(sent, op, 0, filled(ops, 0, WIDTH))
        for op in range(num_ops):
            if 0 <= view.informs[op] < updated:
                store(sent, view.informs[op], 0, load(sent, view.informs[op], 0, WIDTH) + load(ops, op, 0, WIDTH))
        _linear(sent, updated, WIDTH, layers[first + _FROM_STEPS], hidden, _SET)
        _linear(ops, updated, WIDTH, layers[first + _OP_OWN], hidden, _ADD)
        _linear(machines, num_machines, WIDTH, layers[first + _FROM_MACHINE], sent, _SET)
        for op in range(updated):
            store(hidden, op, 0, _relu(load(hidden, op, 0, WIDTH) + load(sent, view.machine_of[op], 0, WIDTH)))
        _linear(hidden, updated, WIDTH, layers[first + _OP_OUT], ops, _ADD)
    _linear(ops, candidates, WIDTH, layers[_SCORE], hidden, _RELU)
    _linear(hidden, candidates, WIDTH, layers[_SCORE + 1], sent, _RELU)
    _linear(sent, candidates, WIDTH, layers[_SCORE + 2], hidden, _SET)
    for candidate in range(candidates):
        scores[candidate] = hidden[candidate, 0]


@helper
def _relu(lanes: np.ndarray) -> np.ndarray:
    return if_above(lanes, 0, lanes, 0)


@helper
def _attend(vectors: np.ndarray, views: np.ndarray, scratch: Scratch) -> None:
    """Each machine's softmax-weighted mean of what its operations sent, as a running mean, into `gathered`."""
    view, sent, gathered, running = views[0], scratch.sent, scratch.gathered, scratch.attention
    own, highest, total = 0, 16, 32  # columns of `running`, each a number for each head
    for machine in range(view.num_machines):
        receiver = load(scratch.hidden, machine, 0, WIDTH) * load(vectors, 1, 0, WIDTH)
        store(running, machine, own, run_sums(receiver, HEADS))
        store(running, machine, highest, filled(sent, -1e30, HEADS))
        store(running, machine, total, filled(sent, 0, HEADS))
        store(gathered, machine, 0, filled(sent, 0, WIDTH))
    for op in range(view.num_ops):
        machine, message = view.machine_of[op], load(sent, op, 0, WIDTH)
        score = run_sums(message * load(vectors, 0, 0, WIDTH), HEADS) + load(running, machine, own, HEADS)
        score = score + load(vectors, 2, 0, HEADS) * view.setups[op]
        score = if_above(score, 0, score, score * _SLOPE)
        before = load(running, machine, highest, HEADS)
        top = if_above(score, before, score, before)
        weight = exp_of_negative(score - top)
        weights = load(running, machine, total, HEADS) * exp_of_negative(before - top) + weight
        store(running, machine, highest, top)
        store(running, machine, total, weights)
        mean = load(gathered, machine, 0, WIDTH)
        store(gathered, machine, 0, mean + (message - mean) * (weight / weights))


@kernel
def _linear(inputs: np.ndarray, rows: int, depth: int, layer: np.ndarray, outputs: np.ndarray, mode: int) -> None:
    """Four rows at a time, which stay in registers. Up to three rows past the last are written too."""
    for row in range(0, rows, 4):
        a = b = c = d = _parts(layer, WIDTH)
        for column in range(depth):
            weights = _parts(layer, column)
            a, b = _add_product(a, weights, inputs, row, column), _add_product(b, weights, inputs, row + 1, column)
            c, d = _add_product(c, weights, inputs, row + 2, column), _add_product(d, weights, inputs, row + 3, column)
        _put(outputs, row, a, mode)
        _put(outputs, row + 1, b, mode)
        _put(outputs, row + 2, c, mode)
        _put(outputs, row + 3, d, mode)


@helper
def _parts(matrix: np.ndarray, row: int) -> Row:
    return load(matrix, row, 0, _WIDE), load(matrix, row, _WIDE, _NARROW)


@helper
def _add_product(total: Row, weights: Row, inputs: np.ndarray, row: int, column: int) -> Row:
    value = load(inputs, row, column, 1)
    return total[0] + weights[0] * value, total[1] + weights[1] * value


@helper
def _put(outputs: np.ndarray, row: int, total: Row, mode: int) -> None:
    wide, narrow = total
    if mode == _ADD:
        wide, narrow = wide + load(outputs, row, 0, _WIDE), narrow + load(outputs, row, _WIDE, _NARROW)
    elif mode == _RELU:
        wide, narrow = _relu(wide), _relu(narrow)
    store(outputs, row, 0, wide)
    store(outputs, row, _WIDE, narrow)
