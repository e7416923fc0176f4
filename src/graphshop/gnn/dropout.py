"""Dropout that keeps no mask: it is a hash of each entry's position, which the backward pass computes again."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.gnn.kernels.fused import DTYPES
from graphshop.gnn.kernels.operations import is_traced
from graphshop.gnn.sparse import SparseFeatures
from graphshop.runtime.compiling import kernel
from graphshop.runtime.lanes import count, if_above, load, noise, store

_LANES = 32
_SIZE = count(_LANES)


class Dropout(nn.Dropout):
    """As torch.nn.Dropout, seeded by torch.manual_seed, but several times faster on the CPU."""

    def forward(self, x: Any) -> Any:
        if not self.training or self.p == 0:
            return x
        if isinstance(x, SparseFeatures):
            return x.with_values(self.forward(x.values))
        if self.p == 1 or is_traced() or not x.is_cpu or x.dtype not in DTYPES or x.numel() < _LANES:
            return super().forward(x)
        return _Masked.apply(x, self.p, int(torch.randint(2**62, ())))


class _Masked(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, share: float, key: int) -> Tensor:
        ctx.mask, out = (share, key), x.new_empty(x.shape)
        _mask(x.contiguous().numpy(force=True).reshape(1, -1), out.numpy().reshape(1, -1), share, key)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _Masked.apply(gradient, *ctx.mask), None, None


@kernel
def _mask(x: np.ndarray, out: np.ndarray, share: float, key: int) -> None:
    for offset in range(0, x.shape[1], _LANES):
        at = min(offset, x.shape[1] - _LANES)
        store(out, 0, at, load(x, 0, at, _SIZE) * if_above(share * 2**24, noise(x, at, key, _SIZE), 0, 1 / (1 - share)))
