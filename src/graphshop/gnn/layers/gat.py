"""Graph attention."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from graphshop.gnn.dropout import Dropout
from graphshop.gnn.graph import Graph
from graphshop.gnn.kernels.operations import is_traced, weighted_sum
from graphshop.gnn.layers.attention import ATTENTIONS, Custom, Score
from graphshop.gnn.layers.base import MessagePassing, Nodes, Width, both_ends, both_widths, glorot, looped, one_of

_EDGES_IN_CACHE = 20_000


class AttentionWeights(NamedTuple):
    edge_index: Tensor  # 2 x E, with the self-loops that the layer adds
    weights: Tensor  # E x heads


class GAT(MessagePassing):
    """h_v = b + for each head, the sum of alpha_uv W h_u over v and its neighbours u. Veličković et al. 2018.

    alpha is the softmax of a score: `attention` is "gat", "gatv2", "dot" or your own function. Heads of `out_width`
    each are joined by "concat", "sum" or "mean". `dropout` acts on alpha, and `message_dropout` on W h_u after scoring.
    Two input widths give senders and receivers a projection each. Between two node sets there are no self-loops.
    """

    _reads_sparse = True

    def __init__(
        self,
        in_width: Width,
        out_width: int,
        heads: int = 1,
        *,
        attention: str | Score = "gat",
        join: str = "concat",
        edge_width: int | None = None,
        self_loops: bool = True,
        slope: float = 0.2,
        dropout: float = 0.0,
        message_dropout: float = 0.0,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.heads, self.join, self.self_loops = heads, one_of("join", join, "concat", "sum", "mean"), self_loops
        sender_width, receiver_width = both_widths(in_width)
        self.project = glorot(sender_width, heads * out_width)
        shared = attention == "gat" and not isinstance(in_width, tuple)
        self.project_receivers = None if shared else glorot(receiver_width, heads * out_width)
        self.attention: nn.Module = (
            ATTENTIONS[one_of("attention", attention, *ATTENTIONS)](heads, out_width, edge_width, slope)
            if isinstance(attention, str)
            else Custom(heads, attention)
        )
        self.dropout, self.message_dropout = Dropout(dropout), Dropout(message_dropout)
        self.bias = nn.Parameter(torch.zeros(out_width * (heads if join == "concat" else 1))) if bias else None

    def attention_weights(self, x: Nodes, graph: Graph) -> AttentionWeights:
        """How much each edge counts for its receiver, before dropout."""
        senders, receivers = both_ends(x, graph)
        graph = self._looped(graph)
        return AttentionWeights(graph.edge_index, self.attention(*self._projected(senders, receivers, graph), graph))

    def gather(self, senders: Tensor, receivers: Tensor, graph: Graph) -> Tensor:
        graph = self._looped(graph)
        if graph.num_edges > _EDGES_IN_CACHE and graph.senders.is_cpu and not is_traced():
            graph = graph._sorted()
        senders, receivers = self._projected(senders, receivers, graph)
        weights = self.dropout(self.attention(senders, receivers, graph))
        return weighted_sum(graph._links, self.message_dropout(senders), weights)

    def update(self, own: Tensor, gathered: Tensor) -> Tensor:
        if self.join != "concat":
            gathered = gathered.unflatten(1, (self.heads, -1)).sum(1) / (self.heads if self.join == "mean" else 1)
        return gathered if self.bias is None else gathered.add_(self.bias)

    def _looped(self, graph: Graph) -> Graph:
        return looped(graph) if self.self_loops else graph

    def _projected(self, senders: Tensor, receivers: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
        sent = self.project(senders)
        if self.project_receivers is not None:
            return sent, self.project_receivers(receivers)
        if graph._source is not None:
            return sent, sent[: graph.num_receivers]
        return sent, sent if receivers is senders else self.project(receivers)
