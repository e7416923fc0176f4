"""The frame that every layer fills in."""

from collections.abc import Callable

from torch import Tensor, nn

from graphshop.gnn.aggregate import Aggregator, aggregator
from graphshop.gnn.graph import Graph
from graphshop.gnn.sparse import dense
from graphshop.runtime.errors import InputError

Nodes = Tensor | tuple[Tensor, Tensor]
Width = int | tuple[int, int]


class MessagePassing(nn.Module):
    """h_v = update(h_v, aggregate of message(h_u, h_v, e_uv) over the edges u -> v).

    Override a step, or pass it as a function or a module. Define `send` where the message depends on the sender alone:
    it is computed once a node, and aggregated without a vector per edge. Define `message` where it depends on more.
    """

    message: Callable[..., Tensor]
    _reads_sparse = False  # whether the layer's first step on x is a Linear, which SparseFeatures can go through

    def __init__(
        self,
        aggregate: str | Aggregator = "sum",
        *,
        send: Callable[[Tensor], Tensor] | None = None,
        message: Callable[[Tensor, Tensor, Tensor | None], Tensor] | None = None,
        update: Callable[[Tensor, Tensor], Tensor] | None = None,
    ) -> None:
        super().__init__()
        self.aggregate = aggregator(aggregate)
        self._send, self._update = send, update
        if message is not None:
            self.message = message

    def send(self, x: Tensor) -> Tensor:
        """What each sender offers, a row to a node."""
        return x if self._send is None else self._send(x)

    def update(self, own: Tensor, gathered: Tensor) -> Tensor:
        """Each receiver's new vector, from its old one and its aggregated messages."""
        return gathered if self._update is None else self._update(own, gathered)

    def gather(self, senders: Tensor, receivers: Tensor, graph: Graph) -> Tensor:
        """Make the messages and aggregate them."""
        sent = self.send(senders)
        if not hasattr(self, "message"):
            return self.aggregate(sent, graph)
        ends = sent.index_select(0, graph.senders), receivers.index_select(0, graph.receivers)
        return self.aggregate(self.message(*ends, graph.edge_features), graph.incidence())

    def forward(self, x: Nodes, graph: Graph) -> Tensor:
        senders, receivers = both_ends(x if self._reads_sparse else dense(x), graph)
        return self.update(receivers, self.gather(senders, receivers, graph))


def both_ends(x: Nodes, graph: Graph) -> tuple[Tensor, Tensor]:
    if not isinstance(graph, Graph):
        raise TypeError(f"A layer takes a Graph, not a {type(graph).__name__}: pass Graph(edge_index, num_nodes=n).")
    senders, receivers = x if isinstance(x, tuple | list) else (x, x[: graph.num_receivers] if graph._source else x)
    for name, rows, size in (("senders", senders, graph.num_senders), ("receivers", receivers, graph.num_receivers)):
        if len(rows.shape) != 2 or rows.shape[0] != size:
            who = f"{name}; pass (x_senders, x_receivers)" if graph.is_bipartite else "nodes"
            raise InputError(f"x is {tuple(rows.shape)}, but needs a row for each of the graph's {size} {who}.")
    return senders, receivers


def looped(graph: Graph) -> Graph:
    return graph if graph.is_bipartite else graph.with_self_loops()


def both_widths(width: Width) -> tuple[int, int]:
    return width if isinstance(width, tuple) else (width, width)


def edge_features(graph: Graph, width: int, like: Tensor) -> Tensor:
    """For a layer that was made with `edge_width`."""
    if graph.edge_features is None or graph.edge_features.shape[1] != width:
        found = "none" if graph.edge_features is None else graph.edge_features.shape[1]
        raise InputError(f"This layer takes {width} edge features, and the graph has {found}.")
    return graph.edge_features.to(like.dtype)


def one_of(name: str, choice: str, *choices: str) -> str:
    if choice not in choices:
        raise InputError(f'{name} cannot be "{choice}". Choose from {", ".join(choices)}.')
    return choice


def glorot(in_width: int, out_width: int, *, bias: bool = False) -> nn.Linear:
    linear = nn.Linear(in_width, out_width, bias=bias)
    nn.init.xavier_uniform_(linear.weight)
    if bias:
        nn.init.zeros_(linear.bias)
    return linear
