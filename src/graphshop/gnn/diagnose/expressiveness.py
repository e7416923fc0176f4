"""The Weisfeiler-Lehman test. Nodes of one colour get the same vector from any network that passes messages."""

from collections import deque
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import scipy.sparse
from torch import Tensor

from graphshop.gnn.batching import batch
from graphshop.gnn.graph import Graph
from graphshop.gnn.sparse import SparseFeatures

Features = Tensor | SparseFeatures | None


def wl_colours(graph: Graph, x: Features = None, *, rounds: int | None = None) -> list[np.ndarray]:
    """Each node's colour at the start and after each round, until no colour splits. Edge values count too."""
    return list(islice(_refinements(graph, x), None if rounds is None else rounds + 1))


def wl_distinguishes(first: Graph, second: Graph) -> bool:
    """Whether the test can tell the two graphs apart. If not, they may still differ."""
    return not inseparable_graphs(batch([first, second]))


def inseparable_graphs(graph: Graph, x: Features = None, *, rounds: int | None = None) -> list[list[int]]:
    """The groups of graphs in a batch that no message passing can tell apart. Copies of one graph are among them."""
    colours = deque(islice(_refinements(graph, x), None if rounds is None else rounds + 1), maxlen=1)[0]
    marks = _marks(np.random.default_rng(0), colours)
    groups: dict[int, list[int]] = {}
    for index, total in enumerate(_sums(marks, graph.graph_index.numpy(force=True), graph.num_graphs).tolist()):
        groups.setdefault(total, []).append(index)
    return [group for group in groups.values() if len(group) > 1]


def _refinements(graph: Graph, x: Features) -> Iterator[np.ndarray]:
    """A multiset is known by the sum of a random 64-bit mark for each member, which collides too seldom to matter."""
    rng, (senders, receivers) = np.random.default_rng(0), graph.edge_index.numpy(force=True)
    weight = None if graph.edge_weight is None else graph.edge_weight[:, None]
    kinds = [_marks(rng, _row_colours(values, graph.num_edges)) | 1 for values in (weight, graph.edge_features)]
    colours = _row_colours(x, graph.num_nodes)
    while True:
        yield colours
        heard = _sums(_marks(rng, colours)[senders] * kinds[0] * kinds[1], receivers, graph.num_nodes)
        refined = np.unique(_marks(rng, colours) + heard, return_inverse=True)[1]
        if refined.max(initial=0) == colours.max(initial=0):
            return
        colours = refined


def _row_colours(values: Features, size: int) -> np.ndarray:
    if values is None:
        return np.zeros(size, np.int64)
    rows = values.to_scipy() if isinstance(values, SparseFeatures) else scipy.sparse.csr_array(values.numpy(force=True))
    seen: dict[tuple[bytes, bytes], int] = {}
    keys = ((rows.indices[a:b].tobytes(), rows.data[a:b].tobytes()) for a, b in pairwise(rows.indptr))
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64)


def _marks(rng: np.random.Generator, colours: np.ndarray) -> np.ndarray:
    return rng.integers(2**64, size=colours.max(initial=0) + 1, dtype=np.uint64)[colours]


def _sums(marks: np.ndarray, owners: np.ndarray, size: int) -> np.ndarray:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, owners, marks)
    return sums
