"""The graph that layers pass messages over."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import torch
from torch import Tensor

from graphshop.gnn.checks import batch_members, bounded, edge_values, whole_numbers
from graphshop.gnn.kernels.layout import MOST_IDS, Links, as_ids
from graphshop.gnn.kernels.operations import is_traced, weighted_sum
from graphshop.runtime.errors import InputError

View = TypeVar("View")


class Source(NamedTuple):
    """Where a sampled block was cut from. Its senders are these nodes, and its receivers are the first of them."""

    graph: "Graph"
    nodes: Tensor
    looped: bool = False


class Graph:
    """Directed edges, 2 x E: senders, then receivers. Immutable, so whatever is derived from it is built once.

    Edges are taken as given, duplicates and self-loops too. With `directed=False` each is also added in reverse.
    `num_nodes=(senders, receivers)` makes two node sets. In a batch, `graph_index` gives each node's graph.
    """

    __slots__ = ("_edge_features", "_edge_weight", "_links", "_members", "_source", "_two_sets", "_views")

    def __init__(
        self,
        edge_index: Any,
        num_nodes: int | tuple[int, int] | None = None,
        *,
        edge_weight: Any = None,
        edge_features: Any = None,
        directed: bool = True,
        graph_index: Any = None,
        num_graphs: int | None = None,
    ) -> None:
        ids = whole_numbers(edge_index, "edge_index")
        ids = ids.reshape(2, 0) if ids.numel() == 0 else ids
        if ids.dim() != 2 or len(ids) != 2:
            raise InputError(f"edge_index must be 2 x E (senders, then receivers), not {tuple(ids.shape)}.")
        if num_nodes is None:
            num_nodes = int(ids.max()) + 1 if ids.numel() else 0
        self._two_sets = isinstance(num_nodes, Sequence)
        num_senders, num_receivers = num_nodes if isinstance(num_nodes, Sequence) else (num_nodes, num_nodes)
        if self._two_sets and (not directed or graph_index is not None):
            raise InputError("A graph between two node sets is directed, and has no graph_index.")
        sizes = bounded(ids[0], num_senders, "sender of edge"), bounded(ids[1], num_receivers, "receiver of edge")
        weight = edge_values(edge_weight, "edge_weight", ids.shape[1], dim=1)
        features = edge_values(edge_features, "edge_features", ids.shape[1], dim=2)
        if not directed:
            mirrored = ids[0] != ids[1]
            ids = torch.cat([ids, ids[:, mirrored].flip(0)], dim=1)
            weight, features = (None if v is None else torch.cat([v, v[mirrored]]) for v in (weight, features))
        if ids.shape[1] + sizes[1] > MOST_IDS:
            raise InputError(f"A graph holds at most {MOST_IDS:,} edges and nodes together.")
        self._links = Links(ids[0], ids[1], *sizes)
        self._edge_weight, self._edge_features = weight, features
        self._members = None if graph_index is None else batch_members(graph_index, num_graphs, self._links)
        self._source: Source | None = None
        self._views: dict[Hashable, Any] = {}

    @classmethod
    def _trusted(
        cls,
        links: Links,
        edge_weight: Tensor | None = None,
        edge_features: Tensor | None = None,
        *,
        members: Links | None = None,
        two_sets: bool = False,
        source: Source | None = None,
    ) -> Self:
        """From parts that the library made itself, and so need no checks."""
        graph = cls.__new__(cls)
        graph._links, graph._edge_weight, graph._edge_features = links, edge_weight, edge_features
        graph._members, graph._two_sets, graph._source, graph._views = members, two_sets, source, {}
        return graph

    def _with(self, links: Links, edge_weight: Tensor | None, edge_features: Tensor | None) -> Self:
        """The same nodes with other edges."""
        return self._trusted(
            links, edge_weight, edge_features, members=self._members, two_sets=self._two_sets, source=self._source
        )

    def _view(self, key: Hashable, build: Callable[[], View], *, of_values: bool = True) -> View:
        """Build once. What rests on learned edge values changes with every step of training, and is not kept."""
        learned = of_values and any(v is not None and v.requires_grad for v in (self._edge_weight, self._edge_features))
        if key in self._views:
            return self._views[key]
        if learned or is_traced():
            return build()
        with torch.inference_mode(False):  # or what is kept could never be trained on
            self._views[key] = build()
        return self._views[key]

    @property
    def senders(self) -> Tensor:
        return self._links.senders

    @property
    def receivers(self) -> Tensor:
        return self._links.receivers

    @property
    def edge_index(self) -> Tensor:
        return torch.stack([self.senders, self.receivers])

    @property
    def edge_weight(self) -> Tensor | None:
        return self._edge_weight

    @property
    def edge_features(self) -> Tensor | None:
        return self._edge_features

    @property
    def num_senders(self) -> int:
        return self._links.num_senders

    @property
    def num_receivers(self) -> int:
        return self._links.num_receivers

    @property
    def num_nodes(self) -> int:
        if self._two_sets or self._source is not None:
            raise InputError("This needs one node set, and the graph has two: see num_senders and num_receivers.")
        return self.num_receivers

    @property
    def num_edges(self) -> int:
        return len(self._links)

    @property
    def is_bipartite(self) -> bool:
        """Whether senders and receivers are two separate node sets."""
        return self._two_sets

    @property
    def num_graphs(self) -> int:
        return 1 if self._members is None else self._members.num_receivers

    @property
    def graph_index(self) -> Tensor:
        """The graph of the batch that each node belongs to."""
        return self.membership().receivers

    def in_degree(self, *, weighted: bool = False) -> Tensor:
        return _degree(self.receivers, self.num_receivers, self._edge_weight if weighted else None)

    def out_degree(self, *, weighted: bool = False) -> Tensor:
        return _degree(self.senders, self.num_senders, self._edge_weight if weighted else None)

    def is_directed(self) -> bool:
        """Whether some edge has no twin that runs the other way."""
        forth, back = (a * self.num_senders + b for a, b in (self.edge_index, self.edge_index.flip(0)))
        return self._two_sets or not torch.equal(forth.unique(), back.unique())

    def adjacency(self) -> Tensor:
        """The sparse matrix A with A[sender, receiver] = the edge's weight. Duplicate edges add up."""
        values = torch.ones_like(self.senders, dtype=torch.float32) if self._edge_weight is None else self._edge_weight
        size = self.num_senders, self.num_receivers
        return torch.sparse_coo_tensor(self.edge_index, values, size, check_invariants=False).coalesce()

    def to(self, device: torch.device | str) -> "Graph":
        def moved(links: Links) -> Links:
            return Links(links.senders.to(device), links.receivers.to(device), links.num_senders, links.num_receivers)

        values = (None if v is None else v.to(device) for v in (self._edge_weight, self._edge_features))
        members = None if self._members is None else moved(self._members)
        return self._trusted(moved(self._links), *values, members=members, two_sets=self._two_sets, source=self._source)

    def reversed(self) -> "Graph":
        """Every edge turned round."""
        turned = Links(self.receivers, self.senders, self.num_receivers, self.num_senders)
        links = self._view("turned", lambda: turned, of_values=False)
        values, two_sets = (self._edge_weight, self._edge_features), self._two_sets or self._source is not None
        return self._view("reversed", lambda: self._trusted(links, *values, members=self._members, two_sets=two_sets))

    def select_edges(self, chosen: Tensor) -> "Graph":
        """The same nodes with only the edges that a mask or a list of positions picks."""
        links = Links(self.senders[chosen], self.receivers[chosen], self.num_senders, self.num_receivers)
        return self._with(links, *(None if v is None else v[chosen] for v in (self._edge_weight, self._edge_features)))

    def membership(self) -> "Graph":
        """An edge from each node to its graph in the batch: a readout is one round of messages over these."""

        def build() -> Graph:
            nodes = torch.arange(self.num_nodes, device=self.senders.device)
            one = Links(nodes, torch.zeros_like(nodes), self.num_nodes, 1)
            return self._trusted(one if self._members is None else self._members, two_sets=True)

        return self._view("membership", build, of_values=False)

    def incidence(self) -> "Graph":
        """A sender for each edge, to that edge's receiver: what an aggregator takes for messages made edge by edge."""

        def build() -> Links:
            edges = torch.arange(self.num_edges, device=self.senders.device)
            return Links(edges, self.receivers, self.num_edges, self.num_receivers)

        links = self._view("incidence links", build, of_values=False)
        return self._view("incidence", lambda: self._trusted(links, self._edge_weight, two_sets=True))

    def with_self_loops(self) -> "Graph":
        """The other edges in their order, then one self-loop for each node.

        A loop that is there already keeps its values. A new one has weight 1 and the mean features of the node's edges.
        """

        size = self.num_nodes if self._source is None else self.num_receivers

        def structure() -> tuple[Links, Tensor]:
            nodes = torch.arange(size, device=self.senders.device)
            edges, is_loop = torch.arange(self.num_edges, device=nodes.device), self.senders == self.receivers
            loops = (nodes + self.num_edges).scatter_reduce(0, self.senders[is_loop], edges[is_loop], "amin")
            source = torch.cat([edges[~is_loop], loops])
            senders, receivers = (torch.cat([ends, nodes])[source] for ends in (self.senders, self.receivers))
            return Links(senders, receivers, self.num_senders, size), source

        def build() -> Graph:
            links, source = self._view("loop links", structure, of_values=False)
            weight, features = self._edge_weight, self._edge_features
            if weight is not None:
                weight = torch.cat([weight, weight.new_ones(size)])[source]
            if features is not None:
                means = weighted_sum(self.incidence()._links, features) / self.in_degree().clamp(min=1)[:, None]
                features = torch.cat([features, means])[source]
            looped = self._with(links, weight, features)
            looped._source = self._source and self._source._replace(looped=True)
            return looped

        return self._view("loops", build)

    def _sorted(self) -> "Graph":
        """The edges in order of receiver, so that kernels read and write what they hold per edge in sequence."""
        return self._view("sorted", lambda: self.select_edges(as_ids(self._links.incoming.edges, self.senders.device)))

    def __repr__(self) -> str:
        nodes = (self.num_senders, self.num_receivers) if self._two_sets or self._source else self.num_nodes
        batch = "" if self._members is None else f", num_graphs={self.num_graphs}"
        return f"Graph(num_nodes={nodes}, num_edges={self.num_edges}{batch})"


def _degree(ends: Tensor, size: int, weight: Tensor | None) -> Tensor:
    weight = torch.ones_like(ends) if weight is None else weight
    return weight.new_zeros(size).index_add(0, ends, weight)
