"""Graph convolution."""

import torch
from torch import Tensor, nn

from graphshop.gnn.aggregate import Mean, degree_scale
from graphshop.gnn.graph import Graph
from graphshop.gnn.kernels.operations import weighted_sum
from graphshop.gnn.layers.base import MessagePassing, glorot, one_of


class Symmetric(nn.Module):
    """The sum of messages, each divided by the root of both ends' degrees. Two node sets use each side's own degree."""

    def forward(self, messages: Tensor, graph: Graph) -> Tensor:
        receivers = degree_scale(graph, -0.5, messages.dtype)
        senders = degree_scale(graph.reversed(), -0.5, messages.dtype) if graph.is_bipartite else receivers
        return weighted_sum(graph._links, messages, graph.edge_weight, sender_scale=senders, receiver_scale=receivers)


class GCN(MessagePassing):
    """h_v = b + sum of W h_u / sqrt(d_u d_v) over v and its neighbours u. Kipf and Welling 2017.

    `normalize="mean"` divides by d_v instead. Between two node sets there are no self-loops.
    """

    def __init__(
        self, in_width: int, out_width: int, *, normalize: str = "symmetric", self_loops: bool = True, bias: bool = True
    ) -> None:
        super().__init__(Mean() if one_of("normalize", normalize, "symmetric", "mean") == "mean" else Symmetric())
        self.project = glorot(in_width, out_width)
        self.bias = nn.Parameter(torch.zeros(out_width)) if bias else None
        self.self_loops = self_loops

    def gather(self, senders: Tensor, receivers: Tensor, graph: Graph) -> Tensor:
        graph = graph.with_self_loops() if self.self_loops and not graph.is_bipartite else graph
        if self.project.in_features < self.project.out_features and isinstance(senders, Tensor):
            return self.project(self.aggregate(senders, graph))  # the same result, with narrower messages
        return self.aggregate(self.project(senders), graph)

    def update(self, own: Tensor, gathered: Tensor) -> Tensor:
        return gathered if self.bias is None else gathered + self.bias
