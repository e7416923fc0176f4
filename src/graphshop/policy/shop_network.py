"""The compiled network for a `ShopGraph`: message passing over the whole graph, and a small score for each candidate.

It mirrors `learn.shop_network.ShopNetwork`, and a test holds the two equal.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from graphshop.policy.network import aligned
from graphshop.policy.shop_graph import MAX_FEATURES, Schema, ShopGraph
from graphshop.runtime import lanes
from graphshop.runtime.compiling import helper, subroutine, unsigned
from graphshop.runtime.lanes import filled, if_above, load, store

WIDTHS = (16, 32, 64)  # a node's vector is kept in SIMD registers
_SET, _ADD = range(2)
_CANDIDATE, _HIDDEN, _OUT, _DIRECT, _PRIORITY, _FIRST_LINK = range(6)  # places among the layers
SCORE_LAYERS = slice(_DIRECT, _PRIORITY + 1)


class Layer(NamedTuple):
    name: str
    inputs: int
    outputs: int
    bias: bool = False
    is_message: bool = False


def layers_of(schema: Schema, width: int, rounds: int) -> list[Layer]:
    """The network's linear layers, in the order in which the compiled pass keeps them."""
    features = len(schema.candidates)
    layers = [
        Layer("candidate", features, width, bias=True),
        Layer("hidden", width, width, bias=True),
        Layer("out", width, 1),
        Layer("direct", features, 1),
        Layer("priority", width, 1),
        *(Layer(f"links.{name}", width, width) for name in schema.links),
        *(Layer(f"gates.{name}", width, min(width, features)) for name in schema.links if schema.gated),
        *([Layer("gate", features, min(width, features))] if schema.gated else []),
        *(Layer(f"embed.{kind}", len(names), width, bias=True) for kind, names in schema.kinds.items()),
    ]
    for number in range(rounds):
        layers += (Layer(f"rounds.{number}.{kind}_own", width, width, bias=True) for kind in schema.kinds)
        layers += (Layer(f"rounds.{number}.{name}.linear", width, width, is_message=True) for name in schema.relations)
    return layers


def shapes_of(schema: Schema, width: int, rounds: int, *, messages: bool) -> dict[str, tuple[int, ...]]:
    layers = [layer for layer in layers_of(schema, width, rounds) if messages or not layer.is_message]
    weights: dict[str, tuple[int, ...]] = {f"{each.name}.weight": (each.outputs, each.inputs) for each in layers}
    return weights | {f"{each.name}.bias": (each.outputs,) for each in layers if each.bias}


def pack(tensors: Mapping[str, np.ndarray], schema: Schema, width: int, rounds: int) -> np.ndarray:
    """Each layer as a matrix of inputs by outputs, with its bias in the last row. Layers that it lacks stay 0."""
    layers = layers_of(schema, width, rounds)
    packed = aligned(len(layers), max(width, MAX_FEATURES) + 1, width)
    for matrix, layer in zip(packed, layers, strict=True):
        if (weight := tensors.get(f"{layer.name}.weight")) is not None:
            matrix[: layer.inputs, : layer.outputs] = weight.T
            if layer.bias:
                matrix[-1] = tensors[f"{layer.name}.bias"]
    return packed


class Network(NamedTuple):
    """The weights, and the room that one run needs."""

    width: lanes.Count
    layers: np.ndarray
    inputs: np.ndarray  # for each kind its number of features, and then the candidates'
    ends: np.ndarray  # for each relation, the kinds of its senders and receivers
    linked: np.ndarray  # for each link, its kind
    silent: np.ndarray  # for each layer, whether its weights are all 0, so that it can be skipped
    gated: bool
    vectors: np.ndarray  # for each node
    heard: np.ndarray
    sent: np.ndarray
    offered: np.ndarray  # for each link and node, what it adds to a candidate's first layer; then, to its gate


def network_for(graph: ShopGraph, schema: Schema, layers: np.ndarray) -> Network:
    width, numbers = layers.shape[2], {kind: number for number, kind in enumerate(schema.kinds)}
    rows = max(len(graph.nodes), len(graph.candidates))
    return Network(
        width=lanes.count(width),
        layers=layers,
        inputs=np.array([*map(len, schema.kinds.values()), len(schema.candidates)]),
        ends=np.array([[numbers[kind] for kind in ends] for ends in schema.relations.values()]),
        linked=np.array([numbers[kind] for kind in schema.links.values()]),
        silent=np.logical_not(layers.any(axis=(1, 2))),
        gated=schema.gated,
        vectors=aligned(rows, width),
        heard=aligned(rows, width),
        sent=aligned(rows, width),
        offered=aligned(len(schema.links) * (1 + schema.gated), rows, width),
    )


@subroutine
def pass_messages(network: Network, graph: ShopGraph) -> None:
    """Compute all that the candidates will need of the graph, until it is drawn again."""
    kinds, vectors, heard, width = graph.kinds, network.vectors, network.heard, network.width
    layer = _FIRST_LINK + len(network.offered) + network.gated
    for kind in range(len(kinds)):
        nodes = kinds[kind]
        _linear(network, layer + kind, graph.nodes, network.inputs[kind], nodes.first, nodes.count, vectors, _SET)
    layer += len(kinds)
    while layer < len(network.layers):
        for kind in range(len(kinds)):
            _project(network, layer + kind, vectors, kinds[kind], heard, _SET)
        layer += len(kinds)
        for relation in range(len(graph.relations)):
            if graph.relations[relation].count and not network.silent[layer + relation]:
                _send(network, layer + relation, graph, relation)
        layer += len(graph.relations)
        for nodes in kinds:
            _relu(heard, nodes.first, nodes.count, width)
            for node in range(nodes.first, nodes.first + nodes.count):
                store(vectors, node, 0, load(vectors, node, 0, width) + load(heard, node, 0, width))
    for link in range(len(network.linked) if network.silent[_OUT] else 0, len(network.offered)):
        nodes = kinds[network.linked[link % len(network.linked)]]
        _project(network, _FIRST_LINK + link, vectors, nodes, network.offered[link], _SET)
    _project(network, _PRIORITY, vectors, kinds[network.linked[0]], graph.priorities, _SET)


@helper
def _send(network: Network, layer: int, graph: ShopGraph, relation: int) -> None:
    """Add one relation's messages to `heard`. The layer is applied on the side that has fewer nodes."""
    senders, receivers = graph.kinds[network.ends[relation, 0]], graph.kinds[network.ends[relation, 1]]
    if senders.count < receivers.count:
        _project(network, layer, network.vectors, senders, network.sent, _SET)
        _add_along_edges(graph, relation, network.sent, network.heard, network.width)
    else:
        for node in range(receivers.first, receivers.first + receivers.count):
            store(network.sent, node, 0, filled(network.sent, 0, network.width))
        _add_along_edges(graph, relation, network.vectors, network.sent, network.width)
        _project(network, layer, network.sent, receivers, network.heard, _ADD)


@helper
def _add_along_edges(graph: ShopGraph, relation: int, sent: np.ndarray, sums: np.ndarray, width: lanes.Count) -> None:
    first = graph.relations[relation].first
    for index in range(first, first + graph.relations[relation].count):
        edge = graph.edges[unsigned(index)]
        total = load(sums, edge.receiver, 0, width) + load(sent, edge.sender, 0, width) * edge.weight
        store(sums, edge.receiver, 0, total)


@helper
def score_candidates(network: Network, graph: ShopGraph, count: int, scores: np.ndarray) -> None:
    totals = network.heard
    if not network.silent[_OUT]:
        _hidden_layers(network, graph, count)
    mode = _SET if network.silent[_OUT] else _ADD
    _linear(network, _DIRECT, graph.candidates, network.inputs[-1], 0, count, totals, mode)
    for candidate in range(count):
        scores[candidate] = totals[candidate, 0] + graph.priorities[graph.links[candidate, 0], 0]
    if network.gated:
        _add_gated(network, graph, count, scores)


@helper
def _hidden_layers(network: Network, graph: ShopGraph, count: int) -> None:
    """Leave their part of each score in `heard`."""
    first, second, width = network.heard, network.sent, network.width
    _linear(network, _CANDIDATE, graph.candidates, network.inputs[-1], 0, count, first, _SET)
    for candidate in range(count):
        total = load(first, candidate, 0, width)
        for link in range(len(network.linked)):
            total = total + load(network.offered[link], graph.links[candidate, link], 0, width)
        store(first, candidate, 0, if_above(total, 0, total, 0))
    _linear(network, _HIDDEN, first, first.shape[1], 0, count, second, _SET)
    _relu(second, 0, count, width)
    _linear(network, _OUT, second, second.shape[1], 0, count, first, _SET)


@helper
def _add_gated(network: Network, graph: ShopGraph, count: int, scores: np.ndarray) -> None:
    """Weigh each feature by the candidate's setting: a changeover, for one, costs more on a bottleneck."""
    gates, width, features, links = network.heard, network.width, network.inputs[-1], len(network.linked)
    _linear(network, _FIRST_LINK + 2 * links, graph.candidates, features, 0, count, gates, _SET)
    for candidate in range(count):
        gate, total = load(gates, candidate, 0, width), np.float32(0)
        for link in range(links):
            gate = gate + load(network.offered[links + link], graph.links[candidate, link], 0, width)
        store(gates, candidate, 0, gate)
        for column in range(min(gates.shape[1], features)):
            total += gates[candidate, column] * graph.candidates[candidate, column]
        scores[candidate] += total


@helper
def _relu(rows: np.ndarray, first: int, count: int, width: lanes.Count) -> None:
    for row in range(first, first + count):
        vector = load(rows, row, 0, width)
        store(rows, row, 0, if_above(vector, 0, vector, 0))


@helper
def _project(network: Network, layer: int, inputs: np.ndarray, nodes: np.void, outputs: np.ndarray, mode: int) -> None:
    _linear(network, layer, inputs, inputs.shape[1], nodes["first"], nodes["count"], outputs, mode)


@subroutine
def _linear(
    network: Network, layer: int, inputs: np.ndarray, depth: int, first: int, count: int, outputs: np.ndarray, mode: int
) -> None:
    """Four rows at a time, which stay in registers. Up to three rows past the last are written too."""
    matrix, width = network.layers[layer], network.width
    for row in range(first, first + count, 4):
        a = b = c = d = load(matrix, len(matrix) - 1, 0, width)
        if mode == _ADD:
            a, b = a + load(outputs, row, 0, width), b + load(outputs, row + 1, 0, width)
            c, d = c + load(outputs, row + 2, 0, width), d + load(outputs, row + 3, 0, width)
        for column in range(depth):
            weights = load(matrix, column, 0, width)
            a, b = a + weights * load(inputs, row, column, 1), b + weights * load(inputs, row + 1, column, 1)
            c, d = c + weights * load(inputs, row + 2, column, 1), d + weights * load(inputs, row + 3, column, 1)
        store(outputs, row, 0, a)
        store(outputs, row + 1, 0, b)
        store(outputs, row + 2, 0, c)
        store(outputs, row + 3, 0, d)
