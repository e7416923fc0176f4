"""A user's own PyTorch module, given the call and the file of the built-in networks.

The module's `forward` takes a `Batch`, and returns a score for each candidate, or those and a value for each decision.
It may have a method `observe`, from a `State` to an `Observation` of its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.gnn import Graph
from graphshop.learn.agent import network_of
from graphshop.learn.network import padded
from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.errors import InputError
from graphshop.simulate.views import Observation

Network = nn.Module | Callable[[], nn.Module]  # a module, or what makes one, such as its class


class Batch:
    """Several decisions as one graph, under PyTorch Geometric's names.

    `batch` is each node's decision, and `candidates` are the nodes to score, decision by decision.
    """

    def __init__(self, observations: Sequence[Observation]) -> None:
        sizes = np.array([len(each.x) for each in observations])
        shifted = list(zip(observations, sizes.cumsum() - sizes, strict=True))
        edge_rows = [each.edge_attr for each in observations if each.edge_attr is not None]
        self.x = torch.from_numpy(np.concatenate([each.x for each in observations]))
        self.edge_index = torch.from_numpy(np.concatenate([each.edge_index + first for each, first in shifted], 1))
        self.edge_attr = torch.from_numpy(np.concatenate(edge_rows)) if edge_rows else None
        self.candidates = torch.from_numpy(np.concatenate([each.candidates + first for each, first in shifted]))
        self.batch = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes))
        self.num_graphs = len(sizes)

    @cached_property
    def graph(self) -> Graph:
        """The same edges, for the layers of `graphshop.gnn`."""
        return Graph(self.edge_index, len(self.x), edge_features=self.edge_attr, graph_index=self.batch)


class OwnNetwork(nn.Module):
    """It stays in evaluation mode, since PPO needs the network that learns to score as the one that acted did."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module.eval()

    def forward(self, observations: np.ndarray, picks: np.ndarray) -> tuple[Tensor, Tensor]:
        picked = observations[picks]
        returned = self.module(batch := Batch(picked))
        is_pair = isinstance(returned, tuple) and len(returned) == 2
        scores, values = returned if is_pair else (returned, torch.zeros(len(picked)))
        scores = _flat(scores, len(batch.candidates), "score for each of batch.candidates")
        if torch.is_grad_enabled() and not scores.requires_grad:
            raise InputError("The network's scores do not depend on its weights, so it cannot learn.")
        counts = np.array([len(each.candidates) for each in picked])
        is_candidate = torch.from_numpy(np.arange(MAX_CANDIDATES) < counts[:, None])
        return padded(scores, is_candidate), _flat(values, len(picked), "value for each decision of the batch")

    def state_dict(self, *_: Any, **__: Any) -> dict[str, Any]:  # type: ignore[override]
        """Under the module's own names. Counters become floats, since evolution adds a change to every tensor."""
        return {name: tensor.float() for name, tensor in self.module.state_dict().items()}

    def named_parameters(self, *_: Any, **__: Any) -> Iterator[tuple[str, nn.Parameter]]:
        """Frozen weights are left out, so that neither decay nor evolution moves them."""
        return ((name, weight) for name, weight in self.module.named_parameters() if weight.requires_grad)


@dataclass(frozen=True)
class OwnPolicyFile(PolicyFile):
    """Only the weights are written, never the code. Where `tensors` lacks a weight, `module` has it."""

    module: nn.Module = field(kw_only=True)


@network_of.register
def _(file: OwnPolicyFile) -> nn.Module:
    module = deepcopy(file.module)
    module.load_state_dict(_as_torch(file.tensors), strict=False)
    return OwnNetwork(module)


def module_of(network: Network) -> nn.Module:
    """A module that is ours to change."""
    module: object = (
        deepcopy(network) if isinstance(network, nn.Module) else network() if callable(network) else network
    )
    if not isinstance(module, nn.Module):
        raise InputError(f"A network is a torch.nn.Module or its class, not a {type(module).__name__}.")
    return module


def with_module(file: PolicyFile, network: Network, source: object) -> OwnPolicyFile:
    if not file.design.own:
        raise InputError(f"{source} holds a built-in network, so its weights do not go with one of your own.")
    try:
        (module := module_of(network)).load_state_dict(_as_torch(file.tensors))
    except RuntimeError as error:
        raise InputError(f"{source}: its weights do not fit this network. {error}") from error
    return OwnPolicyFile(file.design, file.tensors, file.recipe, module=module)


def _as_torch(tensors: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(tensor) for name, tensor in tensors.items()}


def _flat(values: Any, count: int, each: str) -> Tensor:
    if not isinstance(values, Tensor) or values.shape not in ((count,), (count, 1)):
        given = f"the shape {tuple(values.shape)}" if isinstance(values, Tensor) else f"a {type(values).__name__}"
        raise InputError(f"The network must return one {each}, which is {count} here, but it gave {given}.")
    return values.reshape(count).float()
