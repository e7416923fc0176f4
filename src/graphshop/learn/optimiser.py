"""Muon (Jordan et al. 2024) for the square matrices, and AdamW for the rest."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_DECAY = 0.02
_QUINTIC = 3.4445, -4.7750, 2.0315


class Stepper(Protocol):
    """What the training loop needs of an optimiser."""

    def step(self, loss: Tensor, learning_rate: float) -> None: ...

    def state(self) -> dict[str, np.ndarray]: ...

    def restore(self, state: Mapping[str, np.ndarray]) -> None: ...


class Optimiser:
    """PyTorch's own Muon works in bfloat16, matrix by matrix, which on a CPU costs as much as the backward pass."""

    def __init__(self, network: nn.Module, width: int, paces: Mapping[str, float] | None = None) -> None:
        """`paces` multiply the steps of the weights that they name."""
        self.paced = [(each, paces[name]) for name, each in network.named_parameters() if paces and name in paces]
        self.parameters = list(network.parameters())
        self.square = [parameter for parameter in self.parameters if parameter.shape == (width, width)]
        self.rest = [parameter for parameter in self.parameters if parameter.shape != (width, width)]
        self.adam = torch.optim.AdamW(self.rest, betas=(_MOMENTUM, 0.99), weight_decay=_DECAY, fused=True)
        self.momentum = torch.zeros(len(self.square), width, width)

    def step(self, loss: Tensor, learning_rate: float) -> None:
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        self.adam.param_groups[0]["lr"] = learning_rate
        before = [parameter.detach().clone() for parameter, _ in self.paced]
        self.adam.step()
        for (parameter, pace), old in zip(self.paced, before, strict=True):
            parameter.detach().lerp_(old, 1 - pace)
        if not self.square:
            return
        with torch.no_grad():
            gradients = torch.stack([torch.zeros_like(p) if p.grad is None else p.grad for p in self.square])
            updates = _orthogonal(gradients.lerp(self.momentum.lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM))
            size = 0.2 * learning_rate * updates.shape[1] ** 0.5  # as large as a step of AdamW's
            for parameter, update in zip(self.square, updates, strict=True):
                parameter.mul_(1 - learning_rate * _DECAY).sub_(update, alpha=size)

    def state(self) -> dict[str, np.ndarray]:
        moments = self.adam.state_dict()["state"]
        flat = {f"{index}.{name}": value.numpy() for index, parts in moments.items() for name, value in parts.items()}
        return {"momentum": self.momentum.numpy(), **flat}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.momentum.copy_(torch.tensor(state["momentum"]))
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            index, _, name = key.partition(".")
            if name:
                moments.setdefault(int(index), {})[name] = torch.tensor(value).reshape(
                    () if name == "step" else value.shape
                )
        self.adam.load_state_dict({**self.adam.state_dict(), "state": moments})


def _orthogonal(matrices: Tensor) -> Tensor:
    """Push all singular values towards 1, by Newton-Schulz iteration."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_QUINTIC[1], alpha=_QUINTIC[2]), x, beta=_QUINTIC[0])
    return x
