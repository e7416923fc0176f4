"""The network that a design declares."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from graphshop.gnn import storage
from graphshop.gnn.aggregate import aggregator
from graphshop.gnn.augment import drop_edges, fully_adjacent, named
from graphshop.gnn.connectivity import CONNECTIVITIES, Round
from graphshop.gnn.design import ACTIVATIONS, Design
from graphshop.gnn.dropout import Dropout
from graphshop.gnn.graph import Graph
from graphshop.gnn.layers.base import both_ends
from graphshop.gnn.layers.gat import GAT
from graphshop.gnn.layers.gcn import GCN, Propagate
from graphshop.gnn.layers.gin import GIN
from graphshop.gnn.layers.mpnn import MPNN
from graphshop.gnn.layers.sage import SAGE
from graphshop.gnn.norms import NORMS, PairNorm
from graphshop.gnn.sampling import in_chunks
from graphshop.runtime.errors import InputError

_USUAL_DROP = 0.2


class Model(nn.Module):
    """A vector of `out_width` for each node.

    A plain stack is nothing but its layers, as in the GCN and GAT papers. Every other connectivity keeps one width
    throughout, so it has a Linear before and after.
    """

    def __init__(self, design: Design, in_width: int, out_width: int, *, edge_width: int | None = None) -> None:
        super().__init__()
        self.design, self.in_width, self.out_width, self.edge_width = design, in_width, out_width, edge_width
        self.connectivity = _made(design.connectivity, CONNECTIVITIES)(design.width, design.depth)
        self.dropout = Dropout(design.dropout)
        in_width, edge_width = self._augmented_widths()
        inputs, outputs = self.connectivity.widths[:-1], [design.width] * design.depth
        self.encoder: nn.Module = nn.Identity()
        self.decoder: nn.Module = nn.Identity()
        if bare := design.connectivity == "stack":
            inputs[0], outputs[-1] = in_width, out_width
        else:
            self.encoder = nn.Sequential(self.dropout, nn.Linear(in_width, design.width), _Activation(design))
            self.decoder = nn.Sequential(self.dropout, nn.Linear(self.connectivity.widths[-1], out_width))
        self.layers = nn.ModuleList(_layer(design, *pair, edge_width) for pair in zip(inputs, outputs, strict=True))
        self.norms = nn.ModuleList(_made(design.norm, NORMS)(design.width) for _ in range(design.depth - bare))
        self.activations = nn.ModuleList(_Activation(design) for _ in self.norms)
        drop = design.setting("drop_edges")
        self._drop_share = 0.0 if drop is None else (*drop, _USUAL_DROP)[0]
        self._joins_all = design.setting("fully_adjacent") is not None

    def forward(self, x: Any, graph: Graph | Sequence[Graph], *, chunk_size: int | None = None) -> Tensor:
        """On a graph; or on a sample's blocks, which are drawn from the result of `augment`.

        With `chunk_size`, each layer runs on that many nodes at a time, which bounds the memory of inference.
        """
        if isinstance(graph, Sequence):
            return self.propagate(x, graph)
        both_ends(x, graph)
        if x.shape[1] != self.in_width:
            raise InputError(f"This model takes {self.in_width} node features, not {x.shape[1]}.")
        return self.propagate(*self.augment(x, graph), chunk_size=chunk_size)[: len(x)]

    def augment(self, x: Any, graph: Graph) -> tuple[Any, Graph]:
        for choice in self.design.augment:
            x, graph = named.apply(choice, x, graph)
        return x, graph

    def propagate(self, x: Any, graph: Graph | Sequence[Graph], *, chunk_size: int | None = None) -> Tensor:
        """The layers alone, on what `augment` returned."""
        rounds = [
            Round(partial(self._messages, index, each, chunk_size), partial(self._finish, index, each))
            for index, each in enumerate(self._graphs(graph))
        ]
        return self.decoder(self.connectivity(self.encoder(x), rounds))

    @property
    def is_local(self) -> bool:
        """Whether a node's result rests only on the nodes within `depth` hops, in training too."""
        own_layers = isinstance(self.design.layer, str) and isinstance(self.design.connectivity, str)
        return own_layers and self.design.norm in ("none", "layer") and not self._joins_all and not self._drop_share

    def _graphs(self, graph: Graph | Sequence[Graph]) -> list[Graph]:
        thin = partial(drop_edges, share=self._drop_share) if self.training and self._drop_share else lambda same: same
        if isinstance(graph, Sequence):
            if self._joins_all or len(graph) != len(self.layers):
                raise InputError("Sampling needs a fanout for each layer, and no fully adjacent one.")
            return [thin(block) for block in graph]
        graphs = [thin(graph)] * len(self.layers)
        if self._joins_all:
            graphs[-1] = graph._view("fully adjacent", lambda: fully_adjacent(graph))
        return graphs

    def _messages(self, index: int, graph: Graph, chunk_size: int | None, h: Tensor) -> Tensor:
        layer, h = self.layers[index], self.dropout(h)
        return layer(h, graph) if chunk_size is None else in_chunks(layer, h, graph, chunk_size)

    def _finish(self, index: int, graph: Graph, h: Tensor) -> Tensor:
        if index == len(self.norms):
            return h
        norm = self.norms[index]
        return self.activations[index](norm(h, graph) if isinstance(norm, PairNorm) else norm(h))

    def _augmented_widths(self) -> tuple[int, int | None]:
        """Found by trial on a tiny graph, so that a user's own augmentation need not declare them."""
        if not self.design.augment:
            return self.in_width, self.edge_width
        with torch.device("cpu"):
            features = None if self.edge_width is None else torch.zeros(2, self.edge_width)
            x, graph = self.augment(torch.zeros(2, self.in_width), Graph([[0, 1], [1, 0]], edge_features=features))
        return x.shape[1], None if graph.edge_features is None else graph.edge_features.shape[1]

    def save(self, path: str | os.PathLike[str]) -> None:
        sizes = {"in_width": self.in_width, "out_width": self.out_width, "edge_width": self.edge_width}
        storage.save(path, "model", {"design": self.design.to_dict(), **sizes}, self)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """In evaluation mode."""
        return storage.load(path, "model", lambda saved: cls(Design(**saved.pop("design")), **saved))


class _Activation(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.function = ACTIVATIONS[design.activation]() if isinstance(design.activation, str) else design.activation

    def forward(self, h: Tensor) -> Tensor:
        return self.function(h)


class _OwnOnly(nn.Linear):
    def forward(self, x: Tensor, graph: Graph) -> Tensor:  # type: ignore[override]
        return super().forward(both_ends(x, graph)[1])


def _made(choice: Any, table: dict[str, Any]) -> Any:
    return table[choice] if isinstance(choice, str) else choice


def _layer(design: Design, in_width: int, out_width: int, edge_width: int | None) -> nn.Module:
    def chosen(usual: str, width: int) -> Any:
        return design.aggregate(width) if callable(design.aggregate) else design.aggregate or usual

    match design.layer:
        case "gcn" if design.connectivity == "initial":  # which brings the weights itself
            return Propagate(chosen("symmetric", in_width))
        case "gcn":
            return GCN(in_width, out_width, normalize=chosen("symmetric", in_width))
        case "sage":
            return SAGE(in_width, out_width, aggregate=chosen("mean", in_width))
        case "gat":
            shares = out_width == design.width
            return GAT(
                in_width,
                out_width // design.heads if shares else out_width,
                design.heads,
                attention=design.attention,
                join="concat" if shares else "mean",
                edge_width=edge_width,
                dropout=design.attention_dropout,
                message_dropout=design.attention_dropout,
            )
        case "gin":
            norm = _made("none" if design.norm == "pair" else design.norm, NORMS)(design.width)
            first, last = nn.Linear(in_width, design.width), nn.Linear(design.width, out_width)
            layer = GIN(nn.Sequential(first, norm, _Activation(design), last), edge_width=edge_width)
            layer.aggregate = aggregator(chosen("sum", in_width), in_width)
            layer._narrows = design.width < in_width
            return layer
        case "mpnn":
            return MPNN(in_width, out_width, edge_width=edge_width, aggregate=chosen("sum", out_width))
        case "linear":
            return _OwnOnly(in_width, out_width)
    assert callable(design.layer)
    return design.layer(in_width, out_width)
