"""To and from NetworkX, SciPy and PyTorch Geometric."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
from torch import Tensor

from graphshop.gnn.graph import Graph
from graphshop.runtime.errors import InputError


def from_networkx(network: Any, *, weight: str | None = "weight", edge_features: Sequence[str] = ()) -> Graph:
    """Nodes are numbered in the order of `network.nodes`. An undirected edge runs both ways."""
    number = {node: index for index, node in enumerate(network.nodes)}
    edges = list(network.edges(data=True))
    weighted = any(weight in values for _, _, values in edges)
    try:
        features = [np.hstack([values[name] for name in edge_features]) for _, _, values in edges if edge_features]
    except KeyError as error:
        raise InputError(f"An edge has no attribute {error}.") from error
    return Graph(
        [[number[edge[end]] for edge in edges] for end in (0, 1)],
        len(number),
        edge_weight=[values.get(weight, 1) for _, _, values in edges] if weighted else None,
        edge_features=features or None,
        directed=network.is_directed(),
    )


def to_networkx(graph: Graph) -> Any:
    """A DiGraph, or a MultiDiGraph where edges repeat, with the edge attributes "weight" and "features"."""
    import networkx

    pairs = list(zip(graph.senders.tolist(), graph.receivers.tolist(), strict=True))
    named = {"weight": graph.edge_weight, "features": graph.edge_features}
    columns = {name: values.tolist() for name, values in named.items() if values is not None}
    network = networkx.DiGraph() if len(set(pairs)) == len(pairs) else networkx.MultiDiGraph()
    network.add_nodes_from(range(graph.num_nodes))
    network.add_edges_from((*pair, {name: columns[name][i] for name in columns}) for i, pair in enumerate(pairs))
    return network


def from_scipy(matrix: Any) -> Graph:
    """Each non-zero matrix[sender, receiver] is an edge of that weight. An oblong matrix makes two node sets."""
    entries = scipy.sparse.coo_array(matrix, copy=True)
    entries.eliminate_zeros()
    rows, columns = entries.shape
    weight = None if (entries.data == 1).all() else entries.data
    return Graph(np.stack(entries.coords), rows if rows == columns else (rows, columns), edge_weight=weight)


def to_scipy(graph: Graph) -> scipy.sparse.csr_array:
    """matrix[sender, receiver] is the edge's weight. Duplicate edges add up."""
    weight = np.ones(graph.num_edges, np.float32) if graph.edge_weight is None else graph.edge_weight.numpy(force=True)
    ends = graph.senders.numpy(force=True), graph.receivers.numpy(force=True)
    return scipy.sparse.csr_array((weight, ends), shape=(graph.num_senders, graph.num_receivers))


def from_pyg(data: Any) -> Graph:
    """From a `Data` or a `Batch`. Node features stay in `data.x`."""
    return Graph(
        [] if data.edge_index is None else data.edge_index,
        data.num_nodes,
        edge_weight=data.edge_weight,
        edge_features=data.edge_attr,
        graph_index=data.batch,
        num_graphs=getattr(data, "num_graphs", None),
    )


def to_pyg(graph: Graph, x: Tensor | None = None) -> Any:
    from torch_geometric.data import Data

    return Data(
        x,
        graph.edge_index,
        graph.edge_features,
        edge_weight=graph.edge_weight,
        num_nodes=graph.num_nodes,
        batch=graph.graph_index if graph.num_graphs > 1 else None,
    )
