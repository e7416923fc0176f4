"""The policy's network, made of `graphshop.gnn` layers: a logit for each candidate, and the value of the state."""

from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.gnn import GAT, GCN, GIN, SAGE, Graph, Mean, MessagePassing, Relation, Relational
from graphshop.gnn.layers.relational import Relay
from graphshop.policy.graph_view import MAX_CANDIDATES, MAX_FEATURES, MAX_MACHINES, MAX_OPS, OUTLOOK_FEATURES
from graphshop.policy.network import HEADS
from graphshop.policy.policy_file import Design

IMPOSSIBLE = -1e9  # the logit of a candidate that is not there

# A relation's name is also that of its layer's tensors in a policy file.
GATHER = Relation("op", "gather", "machine")  # with setup times as edge features
FROM_MACHINE = Relation("machine", "from_machine", "op")
FROM_STEPS = Relation("op", "from_steps", "op")  # from later steps and rivals
WITHIN = Relation("machine", "within", "view")

Rows = dict[str, Tensor]


class Batch(NamedTuple):
    """Several views as one typed graph. The candidates of all come first among the operations."""

    x: Rows
    graph: Graph
    to_candidates: Graph  # without the edges that end at other operations
    is_candidate: Tensor  # views x MAX_CANDIDATES


def collate(views: np.ndarray, picks: np.ndarray) -> Batch:
    slots = np.arange(MAX_OPS)
    is_candidate = slots < views["num_candidates"][picks, None]
    is_other = (slots < views["num_ops"][picks, None]) & ~is_candidate
    view, slot = np.concatenate([np.nonzero(is_candidate), np.nonzero(is_other)], axis=1)
    machine_counts = views["num_machines"][picks]
    machine_view, machine_slot = np.nonzero(np.arange(MAX_MACHINES) < machine_counts[:, None])
    ops, machines, candidates = len(view), len(machine_view), int(is_candidate.sum())
    node = np.zeros(is_candidate.shape, np.int64)
    node[view, slot] = nodes = np.arange(ops)
    at = picks[view], slot
    machine = (machine_counts.cumsum() - machine_counts)[view] + views["machine_of"][at]
    informs = views["informs"][at]
    steps = np.stack([nodes, node[view, informs]])[:, informs >= 0]
    edges = {
        GATHER: np.stack([nodes, machine]),
        FROM_MACHINE: np.stack([machine, nodes]),
        FROM_STEPS: steps,
        WITHIN: np.stack([np.arange(machines), machine_view]),
    }
    sizes = {"view": len(picks), "machine": machines, "op": ops}
    graph = Graph(edges, sizes, edge_features={GATHER: views["setups"][at][:, None]})
    x = {"op": views["ops"][at], "machine": views["machines"][picks[machine_view], machine_slot]}
    return Batch(
        {kind: torch.from_numpy(rows) for kind, rows in x.items()},
        graph,
        graph.towards_first(len(picks) + machines + candidates),
        torch.from_numpy(is_candidate[:, :MAX_CANDIDATES]),
    )


def encoder_layer(encoder: str, width: int, *, two_sets: bool) -> MessagePassing:
    if encoder == "gat" and two_sets:
        return GAT((width, width), width // HEADS, HEADS, edge_width=1, bias=False)
    if encoder == "gat":
        return GAT(width, width // HEADS, HEADS)
    return {"gin": GIN, "gcn": GCN, "sage": SAGE}[encoder](width, width)


class Round(Relational):
    """Machines gather from their operations and see all machines; operations hear their machine and next step."""

    def __init__(self, design: Design) -> None:
        super().__init__({})
        width, self.passes_messages = design.width, design.encoder != "none"
        # A checkpoint holds the optimiser's state in the order in which these are added.
        self.add_own("machine", nn.Linear(width, width))
        self.machine_out = nn.Linear(width, width)
        self.add_own("op", nn.Linear(width, width))
        self.op_out = nn.Linear(width, width)
        if self.passes_messages:
            self.add_relation(GATHER, encoder_layer(design.encoder, width, two_sets=True))
            self.mean, self.machine_all = Mean(), nn.Linear(width, width, bias=False)
            self.add_relation(FROM_MACHINE, Relay(width, width))
            self.add_relation(FROM_STEPS, Relay(width, width))

    def step(self, x: Rows, batch: Batch, *, last: bool) -> Rows:
        heard = self(x, batch.graph, only=["machine"])["machine"]
        if self.passes_messages:
            within = batch.graph.relation(WITHIN)
            heard = heard + self.machine_all(self.mean(x["machine"], within)).index_select(0, within.receivers)
        x = x | {"machine": x["machine"] + self.machine_out(heard.relu())}
        heard = self(x, batch.to_candidates if last or not self.passes_messages else batch.graph, only=["op"])["op"]
        own = x["op"] if len(heard) == len(x["op"]) else x["op"][: len(heard)]
        return x | {"op": own + self.op_out(heard.relu_())}


def head(in_width: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(in_width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))


def padded(scores: Tensor, is_candidate: Tensor) -> Tensor:
    return scores.new_full(is_candidate.shape, IMPOSSIBLE).masked_scatter(is_candidate, scores)


class PolicyNetwork(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.embed_ops = nn.Linear(MAX_FEATURES, design.width)
        self.embed_machines = nn.Linear(MAX_FEATURES, design.width)
        self.rounds = nn.ModuleList(Round(design) for _ in range(design.rounds))
        self.readout = Mean()
        self.score, self.value = head(design.width, design.width), head(design.width, design.width)
        self.embed_outlook = nn.Linear(OUTLOOK_FEATURES, design.width, bias=False) if design.has_outlook else None

    def forward(self, views: np.ndarray, picks: np.ndarray) -> tuple[Tensor, Tensor]:
        """For each of views[picks], MAX_CANDIDATES logits and a value."""
        batch = collate(views, picks)
        x = {"op": self.embed_ops(batch.x["op"]).relu_(), "machine": self.embed_machines(batch.x["machine"]).relu_()}
        if self.embed_outlook:
            outlook = self.embed_outlook(torch.from_numpy(views["outlook"][picks])[batch.is_candidate])
            x["op"] = x["op"].index_add(0, torch.arange(len(outlook)), outlook)
        for number, layer in enumerate(self.rounds, start=1):
            x = cast(Round, layer).step(x, batch, last=number == len(self.rounds))
        value = self.value(self.readout(x["machine"], batch.graph.relation(WITHIN)))
        return padded(self.score(x["op"]), batch.is_candidate), value.squeeze(1)
