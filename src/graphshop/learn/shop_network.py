"""The network for a `ShopGraph`, in PyTorch: a relational GCN over the graph, and a small score for each candidate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.gnn import Graph, Relation, Relational
from graphshop.gnn.layers.relational import Relay
from graphshop.learn.network import head, padded
from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.policy.policy_file import Design
from graphshop.policy.schemas import SCHEMAS
from graphshop.policy.shop_graph import NO_NODE, Schema, ShopGraph

_FIRST_OUTPUT_SCALE = 0.1  # so that a new network decides much as its first candidate feature does


class Drawing(NamedTuple):
    """A copy of a graph's nodes and edges, which many decisions share. Each kind numbers its nodes from 0."""

    nodes: dict[str, np.ndarray]
    edges: dict[Relation, np.ndarray]  # senders, then receivers
    weights: dict[Relation, np.ndarray]


class Observation(NamedTuple):
    drawing: Drawing
    candidates: np.ndarray  # a row of features for each
    links: np.ndarray  # for each candidate and link, a node of the link's kind, or -1


def relations_of(schema: Schema) -> list[Relation]:
    return [Relation(sender, name, receiver) for name, (sender, receiver) in schema.relations.items()]


def drawing_of(graph: ShopGraph, schema: Schema) -> Drawing:
    ranges = dict(zip(schema.kinds, graph.kinds.tolist(), strict=True))
    drawing = Drawing({}, {}, {})
    for kind, (first, count) in ranges.items():
        drawing.nodes[kind] = graph.nodes[first : first + count, : len(schema.kinds[kind])].copy()
    for relation, (first, count) in zip(relations_of(schema), graph.relations.tolist(), strict=True):
        edges = graph.edges[first : first + count]
        ends = edges["sender"] - ranges[relation.sender][0], edges["receiver"] - ranges[relation.receiver][0]
        drawing.edges[relation], drawing.weights[relation] = np.stack(ends), edges["weight"].copy()
    return drawing


def observation_of(graph: ShopGraph, schema: Schema, drawing: Drawing, count: int) -> Observation:
    firsts = graph.kinds["first"][[list(schema.kinds).index(kind) for kind in schema.links.values()]]
    links = np.where(graph.links[:count] == NO_NODE, -1, graph.links[:count] - firsts)
    return Observation(drawing, graph.candidates[:count, : len(schema.candidates)].copy(), links)


def _joined(drawings: Sequence[Drawing]) -> tuple[dict[str, Tensor], Graph, dict[str, np.ndarray]]:
    """Several drawings as one graph. Also return, for each kind, where each drawing's nodes begin."""
    sizes = {kind: np.array([len(each.nodes[kind]) for each in drawings]) for kind in drawings[0].nodes}
    firsts = {kind: counts.cumsum() - counts for kind, counts in sizes.items()}
    edges, weights = {}, {}
    for relation in drawings[0].edges:
        shifts = np.stack([firsts[relation.sender], firsts[relation.receiver]])
        parts = [each.edges[relation] for each in drawings]
        edges[relation] = np.concatenate(parts, axis=1) + shifts.repeat([part.shape[1] for part in parts], axis=1)
        weights[relation] = np.concatenate([each.weights[relation] for each in drawings])
    x = {kind: torch.from_numpy(np.concatenate([each.nodes[kind] for each in drawings])) for kind in sizes}
    return x, Graph(edges, {kind: len(rows) for kind, rows in x.items()}, edge_weight=weights), firsts


class ShopNetwork(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.schema = schema = SCHEMAS[design.features]
        width, features = design.width, len(schema.candidates)
        relations = [] if design.encoder == "none" else relations_of(schema)
        self.embed = nn.ModuleDict({kind: nn.Linear(len(names), width) for kind, names in schema.kinds.items()})
        self.rounds = nn.ModuleList(
            Relational(
                {relation: Relay(width, width) for relation in relations},
                own={kind: nn.Linear(width, width) for kind in schema.kinds},
            )
            for _ in range(design.rounds)
        )
        self.links = nn.ModuleDict({name: nn.Linear(width, width, bias=False) for name in schema.links})
        self.candidate, self.hidden = nn.Linear(features, width), nn.Linear(width, width)
        self.out, self.priority = nn.Linear(width, 1, bias=False), nn.Linear(width, 1, bias=False)
        self.direct = nn.Linear(features, 1, bias=False)
        self.value = head(width, width)
        if schema.gated:
            self.gate = nn.Linear(features, min(width, features), bias=False)
            self.gates = nn.ModuleDict({name: nn.Linear(width, min(width, features), False) for name in schema.links})
            for weight in (self.gate.weight, *self.gates.parameters()):
                nn.init.zeros_(weight)
        with torch.no_grad():
            self.out.weight *= _FIRST_OUTPUT_SCALE
            self.priority.weight *= _FIRST_OUTPUT_SCALE
            self.direct.weight.copy_(torch.eye(1, features))

    def forward(self, observations: np.ndarray, picks: np.ndarray) -> tuple[Tensor, Tensor]:
        """For each of observations[picks], MAX_CANDIDATES logits and a value."""
        picked: list[Observation] = list(observations[picks])
        drawings = {id(each.drawing): each.drawing for each in picked}
        x, graph, firsts = _joined(list(drawings.values()))
        x = {kind: self.embed[kind](rows) for kind, rows in x.items()}
        for layer in self.rounds:
            x = {kind: x[kind] + heard.relu() for kind, heard in layer(x, graph).items()}

        counts = np.array([len(each.candidates) for each in picked])
        numbers = {key: number for number, key in enumerate(drawings)}
        drawing = np.repeat([numbers[id(each.drawing)] for each in picked], counts)
        links = np.concatenate([each.links for each in picked])
        linked = []
        for column, kind in enumerate(self.schema.links.values()):
            rows = np.where(links[:, column] < 0, len(x[kind]), links[:, column] + firsts[kind][drawing])
            linked.append(nn.functional.pad(x[kind], (0, 0, 0, 1)).index_select(0, torch.from_numpy(rows)))
        features = torch.from_numpy(np.concatenate([each.candidates for each in picked]))
        offered = (layer(rows) for layer, rows in zip(self.links.values(), linked, strict=True))
        first = sum(offered, self.candidate(features)).relu()
        scores = self.out(self.hidden(first).relu()) + self.direct(features) + self.priority(linked[0])
        if self.schema.gated:
            gates = (layer(rows) for layer, rows in zip(self.gates.values(), linked, strict=True))
            gate = sum(gates, self.gate(features))
            scores = scores + (gate * features[:, : gate.shape[1]]).sum(1, keepdim=True)
        is_candidate = torch.from_numpy(np.arange(MAX_CANDIDATES) < counts[:, None])
        value = self.value(first[torch.from_numpy(counts.cumsum() - counts)])
        return padded(scores, is_candidate), value.squeeze(1)
