"""The message-passing network of quantum chemistry."""

from torch import Tensor, nn

from graphshop.gnn.aggregate import Aggregator, Sum, aggregator
from graphshop.gnn.graph import Graph
from graphshop.gnn.kernels.operations import weighted_sum
from graphshop.gnn.layers.base import MessagePassing, Nodes, both_ends, edge_features
from graphshop.gnn.sparse import dense


class MPNN(MessagePassing):
    """h_v = GRU(h_v, sum of A(e_uv) h_u over the neighbours u). Gilmer et al. 2017.

    The edge network A is an MLP with `hidden` units. Its last layer is linear, so A(e) is a mixture of hidden + 1 fixed
    matrices, and no edge needs a matrix of its own. Without `edge_width`, A is one matrix. Unequal widths add a Linear.
    """

    def __init__(
        self,
        in_width: int,
        out_width: int | None = None,
        *,
        edge_width: int | None = None,
        hidden: int = 8,
        aggregate: str | Aggregator = "sum",
    ) -> None:
        width = in_width if out_width is None else out_width
        super().__init__(aggregator(aggregate, width))
        self.enter = nn.Identity() if in_width == width else nn.Linear(in_width, width)
        self.edge_network = None if edge_width is None else nn.Linear(edge_width, hidden)
        self.matrices = nn.Linear(width, width * (1 if edge_width is None else hidden + 1), bias=False)
        self.gru = nn.GRUCell(width, width)

    def forward(self, x: Nodes, graph: Graph) -> Tensor:
        senders, receivers = both_ends(dense(x), graph)
        entered = self.enter(senders)
        return super().forward((entered, entered if receivers is senders else self.enter(receivers)), graph)

    def gather(self, senders: Tensor, receivers: Tensor, graph: Graph) -> Tensor:
        sent = self.matrices(senders)
        if self.edge_network is None:
            return self.aggregate(sent, graph)
        units = self.edge_network(edge_features(graph, self.edge_network.in_features, senders)).relu()
        mixture = nn.functional.pad(units, (0, 1), value=1.0)
        parts = mixture.shape[1], senders.shape[1]
        if type(self.aggregate) is Sum:
            mixture = mixture if graph.edge_weight is None else mixture * graph.edge_weight[:, None]
            return weighted_sum(graph._links, sent, mixture).unflatten(1, parts).sum(1)
        messages = (sent.index_select(0, graph.senders).unflatten(1, parts) * mixture[:, :, None]).sum(1)
        return self.aggregate(messages, graph.incidence())

    def update(self, own: Tensor, gathered: Tensor) -> Tensor:
        return self.gru(gathered, own)
