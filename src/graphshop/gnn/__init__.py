"""Graph neural networks on PyTorch: message, aggregation, layer connectivity, graph augmentation and objective."""
# ruff: noqa: E402

from graphshop.runtime.errors import require

require("torch", extra="learn")

from graphshop.gnn.aggregate import LSTM, Attention, Max, Mean, Pool, Sum
from graphshop.gnn.graph import Graph
from graphshop.gnn.layers.base import MessagePassing
from graphshop.gnn.layers.gat import GAT
from graphshop.gnn.layers.gcn import GCN
from graphshop.gnn.layers.gin import GIN
from graphshop.gnn.layers.sage import SAGE
from graphshop.gnn.readout import Readout

__all__ = [
    "GAT",
    "GCN",
    "GIN",
    "LSTM",
    "SAGE",
    "Attention",
    "Graph",
    "Max",
    "Mean",
    "MessagePassing",
    "Pool",
    "Readout",
    "Sum",
]
