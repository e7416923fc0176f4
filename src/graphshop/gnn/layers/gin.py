"""The graph isomorphism network."""

from typing import cast

import torch
from torch import Tensor, nn

from graphshop.gnn.aggregate import Sum
from graphshop.gnn.graph import Graph
from graphshop.gnn.layers.base import MessagePassing, Nodes, both_ends, edge_features
from graphshop.runtime.errors import InputError


class GIN(MessagePassing):
    """h_v = MLP((1 + eps) h_v + sum of h_u over the neighbours u). Xu et al. 2019.

    `GIN(in_width, out_width)` makes an MLP of two layers, and `GIN(mlp)` takes yours. With `edge_width` the message is
    ReLU(h_u + W e_uv), as in Hu et al. 2020.
    """

    eps: Tensor

    def __init__(
        self,
        in_width: int | nn.Module,
        out_width: int | None = None,
        *,
        eps: float = 0.0,
        learn_eps: bool = False,
        edge_width: int | None = None,
    ) -> None:
        super().__init__("sum")
        if isinstance(in_width, nn.Module):
            self.mlp = in_width
        elif out_width is None:
            raise InputError("GIN takes two widths, or an MLP.")
        else:
            self.mlp = nn.Sequential(nn.Linear(in_width, out_width), nn.ReLU(), nn.Linear(out_width, out_width))
        self._narrows = isinstance(in_width, int) and out_width is not None and out_width < in_width
        if learn_eps:
            self.eps = nn.Parameter(torch.tensor(float(eps)))
        else:
            self.register_buffer("eps", torch.tensor(float(eps)))
        self.project_edges = None if edge_width is None else nn.Linear(edge_width, _first_linear(self.mlp).in_features)

    def forward(self, x: Nodes, graph: Graph) -> Tensor:
        senders, receivers = both_ends(x, graph)
        linear = type(self.aggregate) is Sum and self.project_edges is None and receivers is senders
        if not (linear and self._narrows):
            return super().forward(x, graph)
        # The MLP's first step commutes with the sum, so it can go first and make the messages narrower.
        first, *rest = self.mlp.children()
        sent = nn.functional.linear(senders, cast(Tensor, first.weight))
        h = torch.addcmul(self.aggregate(sent, graph), sent, 1 + self.eps).add_(cast(Tensor, first.bias))
        return nn.Sequential(*rest)(h)

    def gather(self, senders: Tensor, receivers: Tensor, graph: Graph) -> Tensor:
        if self.project_edges is None:
            return self.aggregate(senders, graph)
        edges = self.project_edges(edge_features(graph, self.project_edges.in_features, senders))
        return self.aggregate((senders.index_select(0, graph.senders) + edges).relu(), graph.incidence())

    def update(self, own: Tensor, gathered: Tensor) -> Tensor:
        return self.mlp(torch.addcmul(gathered, own, 1 + self.eps))


def _first_linear(mlp: nn.Module) -> nn.Linear:
    for module in mlp.modules():
        if isinstance(module, nn.Linear):
            return module
    raise InputError("With edge_width, GIN's MLP needs a Linear layer, to tell how wide a message is.")
