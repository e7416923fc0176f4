"""Node features read from the structure, which message passing could not work out for itself."""

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphshop.gnn.graph import Graph
from graphshop.runtime.compiling import kernel
from graphshop.runtime.errors import InputError

_MOST_STEPS = 5e9
_NODES_AT_ONCE = 1024


def simple_adjacency(graph: Graph) -> scipy.sparse.csr_array:
    """Ones where two different nodes are joined, in either direction."""
    ends = graph.edge_index.numpy(force=True)
    ends = ends[:, ends[0] != ends[1]]
    both = np.concatenate([ends, ends[::-1]], axis=1)
    matrix = scipy.sparse.csr_array((np.ones(both.shape[1]), tuple(both)), shape=(graph.num_nodes,) * 2)
    matrix.data[:] = 1
    return matrix


def normalised(adjacency: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    scale = scipy.sparse.diags_array(np.maximum(adjacency.sum(1), 1) ** -0.5)
    return (scale @ adjacency @ scale).tocsr()


def constant_features(graph: Graph) -> Tensor:
    return torch.ones(graph.num_nodes, 1, device=graph.senders.device)


def degree_features(graph: Graph, largest: int = 32) -> Tensor:
    """The in-degree, one-hot up to `largest`, and then its logarithm, which tells larger ones apart."""
    degree = graph.in_degree()
    return torch.cat([torch.nn.functional.one_hot(degree.clamp(max=largest), largest + 1), degree.log1p()[:, None]], 1)


def cycle_counts(graph: Graph, longest: int = 6) -> Tensor:
    """How many simple cycles of length 3, 4, ... `longest` pass through each node, ignoring direction."""
    if longest < 3:
        raise InputError("A cycle has at least 3 nodes.")
    adjacency = simple_adjacency(graph)
    if _walks(adjacency, longest).sum() / longest > _MOST_STEPS:
        raise InputError(f"This graph has too many paths to count cycles of {longest}. Try cycles:4, or random_walk.")
    counts = np.zeros((graph.num_nodes, longest - 2))
    starts, neighbours = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64)
    scratch = np.zeros(longest, np.int64), np.zeros(longest, np.int64), np.zeros(graph.num_nodes, np.bool_)
    for node in range(graph.num_nodes):
        _count_cycles(node, starts, neighbours, *scratch, counts)
    return torch.from_numpy(counts).float().to(graph.senders.device)


def random_walk_features(graph: Graph, steps: int = 8) -> Tensor:
    """The chance that a random walk is back at its start after 1, 2, ... `steps` steps. Dwivedi et al. 2022."""
    adjacency = simple_adjacency(graph)
    if np.minimum(_walks(adjacency, (steps + 1) // 2), adjacency.nnz).sum() > _MOST_STEPS:
        raise InputError(f"This graph is too large for walks of {steps} steps. Try random_walk:4, or degree.")
    # The symmetric matrix has the same diagonal in every power, and there a walk can be met half way.
    step, chances = normalised(adjacency), np.zeros((graph.num_nodes, steps))
    identity = scipy.sparse.eye_array(graph.num_nodes, format="csr")
    for first in range(0, graph.num_nodes, _NODES_AT_ONCE):
        rows = slice(first, first + _NODES_AT_ONCE)
        out = back = identity[rows]
        for length in range(steps):
            out, back = (out, out) if length % 2 else (out @ step, back)
            chances[rows, length] = out.multiply(back).sum(1)
    return torch.from_numpy(chances).float().to(graph.senders.device)


def _walks(adjacency: scipy.sparse.csr_array, length: int) -> np.ndarray:
    walks = np.ones(adjacency.shape[0])
    for _ in range(length):
        walks = adjacency @ walks
    return walks


@kernel
def _count_cycles(
    root: int,
    starts: np.ndarray,
    neighbours: np.ndarray,
    path: np.ndarray,
    next_slot: np.ndarray,
    on_path: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Depth-first over the cycles whose lowest node is `root`. Each is met twice, once in each direction."""
    depth, path[0], next_slot[0] = 0, root, starts[root]
    while depth >= 0:
        if next_slot[depth] == starts[path[depth] + 1]:
            on_path[path[depth]] = False
            depth -= 1
            continue
        node = neighbours[next_slot[depth]]
        next_slot[depth] += 1
        if node == root and depth >= 2:
            for index in range(depth + 1):
                counts[path[index], depth - 2] += 0.5
        elif node > root and not on_path[node] and depth + 1 < len(path):
            depth += 1
            path[depth], next_slot[depth], on_path[node] = node, starts[node], True
