"""Why a GNN may fail on a graph: it cannot tell nodes apart, it smooths them together, or it loses distant news."""

from graphshop.gnn.diagnose.expressiveness import inseparable_graphs, wl_colours, wl_distinguishes
from graphshop.gnn.diagnose.report import write_report
from graphshop.gnn.diagnose.smoothing import dirichlet_energy, mean_distance, smoothing_by_depth
from graphshop.gnn.diagnose.squashing import bottleneck_edges, reach, sensitivity_by_distance

__all__ = [
    "bottleneck_edges",
    "dirichlet_energy",
    "inseparable_graphs",
    "mean_distance",
    "reach",
    "sensitivity_by_distance",
    "smoothing_by_depth",
    "wl_colours",
    "wl_distinguishes",
    "write_report",
]
