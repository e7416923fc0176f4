"""Normalisation between layers."""

from collections.abc import Callable

from torch import Tensor, nn

from graphshop.gnn.aggregate import Mean
from graphshop.gnn.graph import Graph


class PairNorm(nn.Module):
    """Centres each graph's node vectors and gives them a mean square length of scale**2. Zhao and Akoglu 2020."""

    def __init__(self, *, scale: float = 1.0) -> None:
        super().__init__()
        self.scale, self.mean = scale, Mean()

    def forward(self, x: Tensor, graph: Graph | None = None) -> Tensor:
        def mean(values: Tensor) -> Tensor:
            if graph is None or graph.num_graphs == 1:
                return values.mean(0, keepdim=True)
            return self.mean(values, graph.membership()).index_select(0, graph.graph_index)

        centred = x - mean(x)
        return centred * (self.scale * (mean(centred.square().sum(1, keepdim=True)) + 1e-5).rsqrt())


class BatchNorm(nn.BatchNorm1d):
    """A lone node has no spread of its own, so it takes the running statistics."""

    def forward(self, x: Tensor) -> Tensor:
        if len(x) > 1:
            return super().forward(x)
        return nn.functional.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)


NORMS: dict[str, Callable[[int], nn.Module]] = {
    "none": nn.Identity,
    "batch": BatchNorm,
    "layer": nn.LayerNorm,
    "pair": lambda width: PairNorm(),
}
