"""From node vectors to predictions about nodes, pairs of nodes or graphs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from graphshop.gnn.design import Design
from graphshop.gnn.dropout import Dropout
from graphshop.gnn.graph import Graph
from graphshop.gnn.norms import BatchNorm
from graphshop.gnn.readout import Readout


class Batch(NamedTuple):
    x: Any
    graph: Graph | list[Graph]  # augmented already
    asked: Any  # the rows of the nodes, or 2 x P pairs; for graphs, None
    y: Any = None
    about_pairs: Tensor | None = None


class NodeHead(nn.Module):
    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        return h if batch.asked is None else h[batch.asked]


class LinkHead(nn.Module):
    """The dot product of both ends, plus a term for their common neighbours, which node vectors cannot count.

    In a directed graph a node has one vector as a sender and another as a receiver.
    """

    def __init__(self, *, directed: bool, uses_edges: bool) -> None:
        super().__init__()
        self.directed = directed
        self.bias = nn.Parameter(torch.zeros(()))
        self.common = nn.Parameter(torch.tensor(3.0 * uses_edges), requires_grad=uses_edges)

    def ends(self, h: Tensor) -> tuple[Tensor, ...]:
        return h.chunk(2, dim=1) if self.directed else (h, h)

    def logits(self, products: Tensor, common: Tensor) -> Tensor:
        return products + self.common * common.log1p() + self.bias

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        senders, receivers = (end.index_select(0, ids) for end, ids in zip(self.ends(h), batch.asked, strict=True))
        assert batch.about_pairs is not None
        return self.logits((senders * receivers).sum(1), batch.about_pairs)[:, None]


class EdgeHead(nn.Module):
    """An MLP of the sender, the receiver, their product and the edge's own features."""

    def __init__(self, width: int, edge_width: int | None, out_width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(3 * width + (edge_width or 0), width), nn.ReLU(), nn.Linear(width, out_width)
        )

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        senders, receivers = (h.index_select(0, ids) for ids in batch.asked)
        own = [] if batch.about_pairs is None else [batch.about_pairs]
        return self.mlp(torch.cat([senders, receivers, senders * receivers, *own], dim=1))


class GraphHead(nn.Module):
    def __init__(self, design: Design, out_width: int) -> None:
        super().__init__()
        width = design.width
        self.readout = Readout(design.readout if isinstance(design.readout, str) else design.readout(width), width)
        self.mlp = nn.Sequential(
            BatchNorm(width), nn.Linear(width, width), nn.ReLU(), Dropout(0.3), nn.Linear(width, out_width)
        )

    def forward(self, h: Tensor, batch: Batch) -> Tensor:
        return self.mlp(self.readout(h.relu(), batch.graph))
