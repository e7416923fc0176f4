"""Who sends to whom, and the two sparse layouts of that which kernels walk."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from graphshop.runtime.compiling import kernel

MOST_IDS = 2**31 - 1


class Rows(NamedTuple):
    """Edges grouped by one end: row r owns the slots from starts[r] up to starts[r + 1], in the order given."""

    starts: np.ndarray
    neighbours: np.ndarray  # the other end of each slot's edge
    edges: np.ndarray  # its position in the edge list


class Links:
    """The bare structure of a graph. Its ids are trusted: kernels check no bounds."""

    def __init__(self, senders: Tensor, receivers: Tensor, num_senders: int, num_receivers: int) -> None:
        self.senders, self.receivers = senders, receivers
        self.num_senders, self.num_receivers = num_senders, num_receivers
        self._prefixes: dict[int, Links] = {}

    def __len__(self) -> int:
        return len(self.senders)

    def first_receivers(self, size: int, edges: int) -> "Links":
        """Of links in order of receiver, the part that holds the first `size` receivers and their edges."""
        if size not in self._prefixes:
            self._prefixes = {size: Links(self.senders[:edges], self.receivers[:edges], self.num_senders, size)}
        return self._prefixes[size]

    @cached_property
    def incoming(self) -> Rows:
        return _grouped(self.receivers, self.senders, self.num_receivers)

    @cached_property
    def outgoing(self) -> Rows:
        return _grouped(self.senders, self.receivers, self.num_senders)


def _grouped(ends: Tensor, other_ends: Tensor, size: int) -> Rows:
    rows = Rows(np.zeros(size + 1, np.uint32), np.empty(len(ends), np.uint32), np.empty(len(ends), np.uint32))
    _counting_sort(ends.cpu().contiguous().numpy(), other_ends.cpu().contiguous().numpy(), rows)
    return rows


def rows_of(rows: Rows, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slots of the chosen rows, one row after another, and for each slot its row's position among the chosen."""
    starts = rows.starts[chosen].astype(np.int64)
    sizes = rows.starts[chosen + 1] - starts
    owners = np.repeat(np.arange(len(chosen)), sizes)
    return np.arange(len(owners)) + (starts - (np.cumsum(sizes) - sizes))[owners], owners


def as_ids(ids: np.ndarray, device: torch.device | None = None) -> Tensor:
    return torch.from_numpy(ids.astype(np.int64)).to(device)


@kernel
def _counting_sort(ends: np.ndarray, other_ends: np.ndarray, rows: Rows) -> None:
    starts = rows.starts
    for edge in range(len(ends)):
        starts[ends[edge]] += 1
    for row in range(1, len(starts)):
        starts[row] += starts[row - 1]
    for edge in range(len(ends) - 1, -1, -1):
        starts[ends[edge]] -= 1
        slot = starts[ends[edge]]
        rows.neighbours[slot] = other_ends[edge]
        rows.edges[slot] = edge
