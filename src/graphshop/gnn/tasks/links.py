"""Edges held out from a graph, and pairs that are no edge."""

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphshop.gnn.augment.features import simple_adjacency
from graphshop.gnn.formats.dataset import message_graph
from graphshop.gnn.graph import Graph
from graphshop.gnn.tasks.splits import Split
from graphshop.runtime.errors import InputError

_FEWEST_EDGES = 20
_PAIRS_AT_ONCE = 2**14


class LinkSplit:
    """85, 5 and 10 % of the distinct edges, as codes sender * n + receiver. Self-loops are not predicted.

    Validation and test each get as many non-edges of their own, which training then never draws.
    """

    def __init__(self, rows: Graph, *, directed: bool, rng: np.random.Generator) -> None:
        self._rows, self._directed, self._rng, self._size = rows, directed, rng, rows.num_nodes
        ends = rows.edge_index.numpy()
        self._row_codes = self._codes(ends)
        self._taken = np.unique(self._row_codes[ends[0] != ends[1]])
        edges, self._pairs = rng.permutation(self._taken), self._size * (self._size - 1) // (1 if directed else 2)
        cuts = [len(edges) // 10, len(edges) // 10 + len(edges) // 20]
        if len(edges) < _FEWEST_EDGES:
            raise InputError(f"Link prediction needs at least {_FEWEST_EDGES} edges, and the graph has {len(edges)}.")
        if (free := self._pairs - len(edges)) < 2 * cuts[1]:
            raise InputError(f"The graph has too few non-edges for link prediction: {free}, of {2 * cuts[1]} needed.")
        self.positives = Split(*np.split(edges, cuts)[::-1])
        held = self.non_edges(cuts[1])
        self.negatives = Split(held[:0], held[cuts[0] :], held[: cuts[0]])
        self._taken = np.union1d(self._taken, held)

    def _codes(self, ends: np.ndarray) -> np.ndarray:
        senders, receivers = ends if self._directed else np.sort(ends, axis=0)
        return senders * self._size + receivers

    def pairs(self, codes: np.ndarray) -> Tensor:
        return torch.from_numpy(np.stack(np.divmod(codes, self._size)))

    def non_edges(self, wanted: int) -> np.ndarray:
        """Distinct ones; all that there are, if that is fewer."""
        if self._pairs < 2 * (len(self._taken) + wanted):  # too crowded to find them by chance
            every = self._codes(np.stack(np.nonzero(~np.eye(self._size, dtype=bool))))
            return self._rng.permutation(np.setdiff1d(every, self._taken))[:wanted]
        found = np.empty(0, np.int64)
        while len(found) < wanted:
            ends = self._rng.integers(self._size, size=(2, wanted + 16))
            codes = self._codes(ends[:, ends[0] != ends[1]])
            nearest = self._taken[self._taken.searchsorted(codes).clip(max=len(self._taken) - 1)]
            found = np.union1d(found, codes[nearest != codes])
        return self._rng.permutation(found)[:wanted]

    def graph_of(self, codes: np.ndarray) -> Graph:
        """Only these edges carry messages, in either direction and however often the data repeats them."""
        kept = torch.from_numpy(np.isin(self._row_codes, codes)) | (self._rows.senders == self._rows.receivers)
        return message_graph(self._rows.select_edges(kept), directed=self._directed)


class CommonNeighbours:
    """The Adamic-Adar index: a neighbour that two nodes share counts 1 / log of its degree."""

    def __init__(self, graph: Graph) -> None:
        self.adjacency = simple_adjacency(graph)
        self._weighted = self.adjacency @ scipy.sparse.diags_array(1 / np.log(np.maximum(self.adjacency.sum(1), 2)))

    def of_pairs(self, pairs: Tensor) -> Tensor:
        parts = (part.numpy() for part in pairs.split(_PAIRS_AT_ONCE, dim=1))
        sums = [self._weighted[first].multiply(self.adjacency[second]).sum(1) for first, second in parts]
        return torch.from_numpy(np.concatenate(sums)).float()

    def with_all(self, nodes: Tensor) -> Tensor:
        return torch.from_numpy((self._weighted[nodes.numpy()] @ self.adjacency).toarray()).float()
