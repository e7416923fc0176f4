"""The set-up of L2D (Zhang et al. 2020): one network over the whole disjunctive graph, with two features a node.

Its cost grows with the shop. It is here as a baseline, and chooses among the same candidates as every other policy.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.dispatch.graph_view import MAX_CANDIDATES
from graphshop.dispatch.policy_file import Design
from graphshop.dispatch.state import NONE, State
from graphshop.gnn import Graph, Readout
from graphshop.learn.network import encoder_layer, head, padded
from graphshop.shop.arrays import ShopArrays

WHOLE = "whole-1"


class Snapshot(NamedTuple):
    features: np.ndarray  # is it placed; a lower bound on its end, against the greatest
    edges: np.ndarray  # along jobs, and along machines as far as they are sequenced
    candidates: np.ndarray


def snapshot(shop: ShopArrays, state: State) -> Snapshot:
    """Candidates past the cap are dropped."""
    state.turn["candidates"] = count = min(state.turn["candidates"][0], MAX_CANDIDATES)
    job, placed = shop.ops["job"], state.choice != NONE
    first = np.minimum(state.jobs["next_op"], len(job) - 1)
    job_end = state.jobs["ready"] + shop.ops["span"][first] + shop.ops["tail"][first]
    ends = np.where(placed, state.offers["end"][state.choice], job_end[job] - shop.ops["tail"])
    order = state.order[: state.turn["placed"][0]]
    machine = shop.options["machine"][state.choice[order]]
    order, machine = order[machine.argsort(kind="stable")], np.sort(machine)
    steps = np.flatnonzero(job[:-1] == job[1:])
    along_machines = np.stack([order[:-1], order[1:]])[:, machine[:-1] == machine[1:]]
    return Snapshot(
        np.stack([placed, ends / max(ends.max(), 1)], axis=1, dtype=np.float32),
        np.concatenate([np.stack([steps, steps + 1]), along_machines], axis=1),
        shop.options["op"][state.candidates[:count]],
    )


class WholeGraphNetwork(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        width, rounds = design.width, 0 if design.encoder == "none" else design.rounds
        self.embed = nn.Linear(2, width)
        self.layers = nn.ModuleList(encoder_layer(design.encoder, width, two_sets=False) for _ in range(rounds))
        self.readout = Readout("mean")
        self.score, self.value = head(2 * width, width), head(width, width)

    def forward(self, snapshots: np.ndarray, picks: np.ndarray) -> tuple[Tensor, Tensor]:
        picked = snapshots[picks]
        sizes, counts = np.array([(len(one.features), len(one.candidates)) for one in picked]).T
        shifted = list(zip(picked, sizes.cumsum() - sizes, strict=True))
        edges = np.concatenate([one.edges + first for one, first in shifted], axis=1)
        graph = Graph(edges, int(sizes.sum()), graph_index=np.repeat(np.arange(len(picked)), sizes))
        nodes = self.embed(torch.from_numpy(np.concatenate([one.features for one in picked])))
        for layer in self.layers:
            nodes = nn.functional.layer_norm(layer(nodes, graph), nodes.shape[1:]).relu()
        whole = self.readout(nodes, graph)
        candidates = nodes[np.concatenate([one.candidates + first for one, first in shifted])]
        scores = self.score(torch.cat([candidates, whole.repeat_interleave(torch.from_numpy(counts), dim=0)], dim=1))
        is_candidate = torch.from_numpy(np.arange(MAX_CANDIDATES) < counts[:, None])
        return padded(scores, is_candidate), self.value(whole).squeeze(1)
