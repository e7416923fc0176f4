"""From node vectors to one vector for each graph."""

from torch import Tensor, nn

from graphshop.gnn.aggregate import Aggregator, aggregator
from graphshop.gnn.graph import Graph


class Readout(nn.Module):
    """Aggregates the nodes of each graph in a batch: "sum", "mean", "max", "attention" (give the width) or your own."""

    def __init__(self, aggregate: str | Aggregator = "mean", width: int | None = None) -> None:
        super().__init__()
        self.aggregate = aggregator(aggregate, width)

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        return self.aggregate(x, graph.membership())
