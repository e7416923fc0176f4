"""Graph augmentation: more features for the nodes, and other edges for the messages."""

from graphshop.gnn.augment.edges import drop_edges, fully_adjacent, rewire, with_two_hop_edges, with_virtual_node
from graphshop.gnn.augment.features import constant_features, cycle_counts, degree_features, random_walk_features

__all__ = [
    "constant_features",
    "cycle_counts",
    "degree_features",
    "drop_edges",
    "fully_adjacent",
    "random_walk_features",
    "rewire",
    "with_two_hop_edges",
    "with_virtual_node",
]
