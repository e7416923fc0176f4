"""Many graphs as one, and parts of one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphshop.gnn.checks import bounded, whole_numbers
from graphshop.gnn.graph import Graph
from graphshop.gnn.kernels.layout import Links, rows_of
from graphshop.runtime.errors import InputError


def batch(graphs: Sequence[Graph]) -> Graph:
    """The graphs side by side, their nodes numbered on in order. Stack their features with torch.cat."""
    if not graphs:
        raise InputError("A batch needs at least one graph.")
    device = graphs[0].senders.device
    sizes = torch.tensor([(g.num_senders, g.num_receivers, g.num_edges) for g in graphs], device=device)
    offsets = (sizes.cumsum(0) - sizes).repeat_interleave(sizes[:, 2], dim=0)
    senders = torch.cat([graph.senders for graph in graphs]) + offsets[:, 0]
    receivers = torch.cat([graph.receivers for graph in graphs]) + offsets[:, 1]
    links = Links(senders, receivers, *sizes.sum(0)[:2].tolist())
    weights = _joined([graph.edge_weight for graph in graphs], graphs, "edge weights")
    features = _joined([graph.edge_features for graph in graphs], graphs, "edge features")
    if any(graph.is_bipartite for graph in graphs):
        return Graph._trusted(links, weights, features, two_sets=True)
    index = torch.repeat_interleave(sizes[:, 1])
    members = Links(torch.arange(len(index), device=device), index, len(index), len(graphs))
    return Graph._trusted(links, weights, features, members=members)


def _joined(values: list[Tensor | None], graphs: Sequence[Graph], name: str) -> Tensor | None:
    present = [value for value in values if value is not None]
    if not present:
        return None
    lacking = any(value is None and graph.num_edges for value, graph in zip(values, graphs, strict=True))
    if lacking or len({value.shape[1:] for value in present}) > 1:
        raise InputError(f"The graphs of a batch must all have the same kind of {name}.")
    return torch.cat(present)


def select_graphs(graph: Graph, chosen: Any) -> tuple[Graph, Tensor]:
    """Some graphs of a batch as a new batch, and its nodes' ids in the old one. Costs only the size of the result."""
    ids = whole_numbers(chosen, "chosen").cpu()
    bounded(ids, graph.num_graphs, "chosen graph")
    members = graph.membership()._links.incoming

    def places() -> np.ndarray:
        if not torch.equal(graph.graph_index[graph.senders], graph.graph_index[graph.receivers]):
            raise InputError("An edge joins two different graphs of the batch.")
        place = np.empty(graph.num_nodes, np.int64)
        place[members.neighbours] = np.arange(graph.num_nodes)
        return place

    place = graph._view("places", places, of_values=False)
    slots, index = rows_of(members, ids.numpy())
    nodes, incoming = members.neighbours[slots].astype(np.int64), graph._links.incoming
    edge_slots, receivers = rows_of(incoming, nodes)
    senders = place[incoming.neighbours[edge_slots]] - slots[receivers] + receivers

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.int64, copy=False)).to(graph.senders.device)

    values = (
        v if v is None else v[tensor(incoming.edges[edge_slots])] for v in (graph.edge_weight, graph.edge_features)
    )
    links = Links(tensor(senders), tensor(receivers), len(nodes), len(nodes))
    kept = Links(tensor(np.arange(len(nodes))), tensor(index), len(nodes), len(ids))
    return Graph._trusted(links, *values, members=kept), tensor(nodes)


def subgraph(graph: Graph, nodes: Any) -> Graph:
    """The given nodes, numbered from 0 in that order, and the edges among them."""
    nodes = whole_numbers(nodes, "nodes").to(graph.senders.device)
    position = nodes.new_full((bounded(nodes, graph.num_nodes, "chosen node"),), -1)
    position[nodes] = torch.arange(len(nodes), device=nodes.device)
    kept = graph.select_edges((position[graph.senders] >= 0) & (position[graph.receivers] >= 0))
    return Graph(
        position[kept.edge_index],
        len(nodes),
        edge_weight=kept.edge_weight,
        edge_features=kept.edge_features,
        graph_index=graph.graph_index[nodes],
        num_graphs=graph.num_graphs,
    )
