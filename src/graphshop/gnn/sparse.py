"""Node features that are mostly zero, such as the words of a document."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphshop.gnn.kernels.layout import Links, as_ids
from graphshop.gnn.kernels.operations import weighted_sum


class SparseFeatures:
    """A SciPy matrix, a row to a node, that layers and models take in place of x.

    A product with it is a round of messages from columns to rows, so a Linear and dropout cost only its non-zeros.
    """

    def __init__(self, matrix: Any) -> None:
        rows = scipy.sparse.csr_array(matrix, dtype=np.float32, copy=True)
        rows.check_format(full_check=True)
        rows.sum_duplicates()
        nodes = as_ids(np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)))
        self._links = Links(as_ids(rows.indices), nodes, rows.shape[1], rows.shape[0])
        self._starts, self.values = rows.indptr, torch.from_numpy(rows.data)
        self.shape: tuple[int, int] = rows.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Tensor | slice) -> "SparseFeatures":
        if isinstance(rows, slice) and rows.start is None and rows.step is None:
            return self._first(len(range(len(self))[rows]))
        return SparseFeatures(self.to_scipy()[rows.numpy() if isinstance(rows, Tensor) else rows])

    def _first(self, size: int) -> "SparseFeatures":
        first, end = self.with_values(self.values), int(self._starts[size])
        first._links = self._links.first_receivers(size, end)
        first._starts, first.values, first.shape = self._starts[: size + 1], self.values[:end], (size, self.shape[1])
        return first

    def with_values(self, values: Tensor) -> "SparseFeatures":
        changed = object.__new__(SparseFeatures)
        vars(changed).update(vars(self), values=values)
        return changed

    def to_scipy(self) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array((self.values.numpy(), self._links.senders.numpy(), self._starts), self.shape)

    def to_dense(self) -> Tensor:
        return self.values.new_zeros(self.shape).index_put_((self._links.receivers, self._links.senders), self.values)

    def _linear(self, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        product = weighted_sum(self._links, weight.T.contiguous(), self.values)
        return product if bias is None else product + bias

    @classmethod
    def __torch_function__(cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear:
            return cls._linear(*args, **(kwargs or {}))
        return function(*map(dense, args), **(kwargs or {}))


def dense(x: Any) -> Any:
    if type(x) in (tuple, list):
        return type(x)(map(dense, x))
    return x.to_dense() if isinstance(x, SparseFeatures) else x
