"""What a Graph checks of its arguments, once, so that kernels need not."""

import operator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphshop.gnn.kernels.layout import MOST_IDS, Links
from graphshop.runtime.errors import InputError


def _copy(values: Any) -> Tensor:
    """Out of the caller's reach, unless it is being learned."""
    with torch.inference_mode(False):
        if isinstance(values, Tensor):
            return values if values.requires_grad else values.clone(memory_format=torch.contiguous_format)
        return torch.from_numpy(np.array(values, order="C"))


def whole_numbers(values: Any, name: str) -> Tensor:
    try:
        ids = _copy(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold whole numbers, in rows of equal length.") from error
    if ids.numel() and (ids.is_floating_point() or ids.is_complex() or ids.dtype == torch.bool):
        raise InputError(f"{name} must hold whole numbers, not {ids.dtype}.")
    return ids.long()


def bounded(ids: Tensor, size: int, what: str) -> int:
    size = operator.index(size)
    if not 0 <= size <= MOST_IDS:
        raise InputError(f"A graph has from 0 to {MOST_IDS:,} nodes, not {size:,}.")
    if len(ids) and (int(ids.min()) < 0 or int(ids.max()) >= size):
        position = int(((ids < 0) | (ids >= size)).nonzero()[0])
        raise InputError(f"The {what} {position} is {int(ids[position])}: out of range, as there are {size} from 0.")
    return size


def edge_values(given: Any, name: str, num_edges: int, dim: int) -> Tensor | None:
    if given is None:
        return None
    values = _copy(given)
    if not (isinstance(given, Tensor) and values.is_floating_point()):
        values = values.to(torch.get_default_dtype())
    values = values[:, None] if (values.dim(), dim) == (1, 2) else values
    if values.dim() != dim or len(values) != num_edges:
        entry = "number" if dim == 1 else "row"
        raise InputError(f"{name} needs one {entry} for each of {num_edges} edges, not {tuple(values.shape)}.")
    if values.numel() and not all(bound.isfinite() for bound in values.detach().aminmax()):
        raise InputError(f"{name} of edge {int((~values.isfinite()).nonzero()[0, 0])} is not a finite number.")
    return values


def batch_members(graph_index: Any, num_graphs: int | None, links: Links) -> Links:
    index = whole_numbers(graph_index, "graph_index")
    if index.shape != (links.num_receivers,):
        raise InputError(f"graph_index needs one entry for each of {links.num_receivers} nodes.")
    if num_graphs is None:
        num_graphs = int(index.max()) + 1 if len(index) else 0
    nodes = torch.arange(len(index), device=index.device)
    return Links(nodes, index, len(index), bounded(index, num_graphs, "graph of node"))
