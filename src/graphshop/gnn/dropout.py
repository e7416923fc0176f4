"""Dropout that keeps no mask: it is a hash of each entry's position, which the backward pass computes again."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.gnn.kernels.fused import DTYPES
from graphshop.gnn.kernels.operations import is_traced
from graphshop.gnn.sparse import SparseFeatures
from graphshop.runtime.compiling import kernel


class Dropout(nn.Dropout):
    """As torch.nn.Dropout, seeded by torch.manual_seed, but several times faster on the CPU."""

    def forward(self, x: Any) -> Any:
        if not self.training or self.p == 0:
            return x
        if isinstance(x, SparseFeatures):
            return x.with_values(self.forward(x.values))
        if self.p == 1 or is_traced() or not x.is_cpu or x.dtype not in DTYPES:
            return super().forward(x)
        return _Masked.apply(x, self.p, *torch.randint(2**32, (2,)).tolist())


class _Masked(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, share: float, key: int, second_key: int) -> Tensor:
        ctx.mask, out = (share, key, second_key), x.new_empty(x.shape)
        values = x.contiguous().numpy(force=True).ravel()
        _mask(values, out.numpy().ravel(), int(share * 2**32), values.dtype.type(1 / (1 - share)), key, second_key)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _Masked.apply(gradient, *ctx.mask), None, None, None


@kernel
def _mask(x: np.ndarray, out: np.ndarray, threshold: int, scale: float, key: int, second_key: int) -> None:
    word = np.uint32  # Numba widens every result, and narrow words vectorise twice as well
    for index in range(len(x)):
        bits = word(word(index + key) * word(0x9E3779B1))
        bits = word(word(bits ^ (bits >> word(16)) ^ word(second_key)) * word(0x7FEB352D))
        bits = word(word(bits ^ (bits >> word(15))) * word(0x846CA68B))
        out[index] = x[index] * (scale if bits >= word(threshold) else np.float32(0))
