"""Augmentations as a design names them: "degree", or with a setting, "cycles:4"."""

from collections.abc import Callable
from typing import Any

import scipy.sparse
import torch
from torch import Tensor

from graphshop.gnn.augment import edges, features
from graphshop.gnn.graph import Graph
from graphshop.gnn.sparse import SparseFeatures
from graphshop.runtime.errors import InputError

Augmentation = Callable[[Any, Graph], tuple[Any, Graph]]

_FEATURES: dict[str, Callable[..., Tensor]] = {
    "constant": features.constant_features,
    "degree": features.degree_features,
    "cycles": lambda *given: features.cycle_counts(*given).log1p(),
    "random_walk": features.random_walk_features,
}
_GRAPHS: dict[str, Callable[..., Graph]] = {
    "virtual_node": edges.with_virtual_node,
    "two_hop": edges.with_two_hop_edges,
    "rewire": edges.rewire,
}
AUGMENTATIONS = (*_FEATURES, *_GRAPHS, "drop_edges", "fully_adjacent")  # the model itself applies the last two
_SETTINGS = {
    "degree": (1, 1024),
    "cycles": (3, 12),
    "random_walk": (1, 64),
    "rewire": (0.0, 4.0),
    "drop_edges": (0.0, 1.0),
}


def parse(text: str) -> tuple[str, tuple[float, ...]]:
    """The name, and its setting if one is given."""
    name, colon, setting = text.partition(":")
    if name not in AUGMENTATIONS:
        raise InputError(f'There is no augmentation "{name}". Choose from {", ".join(AUGMENTATIONS)}.')
    if not colon:
        return name, ()
    if name not in _SETTINGS:
        raise InputError(f'"{text}": {name} takes no setting.')
    least, most = _SETTINGS[name]
    try:
        if least <= (value := type(least)(setting)) <= most:
            return name, (value,)
    except ValueError:
        pass
    raise InputError(f'"{text}": {name} takes a number from {least} to {most}.')


def apply(choice: str | Augmentation, x: Any, graph: Graph) -> tuple[Any, Graph]:
    if not isinstance(choice, str):
        return choice(x, graph)
    name, setting = parse(choice)
    if name in _FEATURES:
        return _widened(x, graph._view(choice, lambda: _FEATURES[name](graph, *setting), of_values=False)), graph
    if name in _GRAPHS:
        graph = graph._view(choice, lambda: _GRAPHS[name](graph, *setting))
    if name == "virtual_node":
        x = _widened(x, (torch.arange(graph.num_nodes, device=graph.senders.device) >= len(x))[:, None].float())
    return x, graph


def _widened(x: Any, columns: Tensor) -> Any:
    """More columns, and rows of zeros where they have more rows."""
    if isinstance(x, SparseFeatures):
        matrix = x.to_scipy().copy()
        matrix.resize(len(columns), x.shape[1])
        return SparseFeatures(scipy.sparse.hstack([matrix, scipy.sparse.csr_array(columns.numpy())]))
    return torch.cat([torch.nn.functional.pad(x, (0, 0, 0, len(columns) - len(x))), columns.to(x.dtype)], dim=1)
