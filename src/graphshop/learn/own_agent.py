"""A user's own network as a scorer: for planning, for live dispatching and for a fab."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
import torch
from torch import nn

from graphshop.dispatch.own_rule import OwnScorer
from graphshop.learn.agent import Agent, network_of
from graphshop.learn.own_network import OwnPolicyFile, module_of
from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.policy.network import Scratch
from graphshop.policy.policy_file import ANY_FEATURES, own_design
from graphshop.runtime.errors import InputError
from graphshop.simulate.fab import view  # noqa: F401 (registers the view of a fab)
from graphshop.simulate.state import State
from graphshop.simulate.views import Observation, open_view


class OwnAgent(Agent, OwnScorer):
    def __init__(self, file: OwnPolicyFile) -> None:
        super().__init__(file)
        self.network, self.name = network_of(file), f"policy:{type(file.module).__name__}"
        self._observe, self._is_stand_in = getattr(self.network.module, "observe", None), False

    def snapshots(self, situation: Any) -> Callable[[Any], Observation]:
        built_in = open_view(situation)

        def snapshot(situation: Any) -> Observation:
            state = State(situation, self.describer, built_in)
            return _checked(self._observe(state), state) if self._observe else state.observation

        return snapshot

    def logits(self, observations: np.ndarray, scratch: Scratch) -> np.ndarray:
        if self._is_stand_in:
            return np.zeros(MAX_CANDIDATES)
        if np.isnan(logits := super().logits(observations, scratch)).any():
            raise InputError(
                "The network gave a score that is not a number. If it is learning, lower the learning rate."
            )
        return logits

    def stand_in(self) -> "OwnAgent":
        agent = copy(self)
        agent._observe, agent._is_stand_in = None, True
        return agent


def module_policy(module: nn.Module) -> OwnAgent:
    """Of a module that was trained elsewhere. Nothing says for what, so it may run anywhere."""
    if isinstance(module, type):
        raise InputError(f"{module.__name__} is a class, which has no weights. Give a module, or open a policy's file.")
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise InputError("This network has lazy layers without weights. Train it, or load its weights, first.")
    return OwnAgent(OwnPolicyFile(own_design(ANY_FEATURES), {}, module=module_of(module)))


def _checked(given: Any, state: State) -> Observation:
    """From an `Observation`, or anything with its fields, such as PyTorch Geometric's `Data`."""
    if any(getattr(given, name, None) is None for name in ("x", "edge_index", "candidates")):
        raise InputError("The network's observe must return an Observation, with x, edge_index and candidates.")
    x, ends, nodes = _array(given.x, np.float32), _array(given.edge_index, np.int64), _array(given.candidates, np.int64)
    ends, count = ends if ends.size else ends.reshape(2, 0), len(state.observation.candidates)
    edge_attr = None if getattr(given, "edge_attr", None) is None else _array(given.edge_attr, np.float32)
    if x.ndim != 2 or not np.isfinite(x).all():
        raise InputError("An observation's x must be a table of finite numbers, with a row for each node.")
    if ends.ndim != 2 or len(ends) != 2 or ((ends < 0) | (ends >= len(x))).any():
        raise InputError("An observation's edge_index must have two rows, of senders and of receivers among its nodes.")
    if nodes.shape != (count,) or ((nodes < 0) | (nodes >= len(x))).any():
        raise InputError(f"An observation's candidates must be a node for each of the state's {count} candidates.")
    if edge_attr is not None and (edge_attr.shape[:1] != ends.shape[1:] or not np.isfinite(edge_attr).all()):
        raise InputError("An observation's edge_attr must have a row of finite numbers for each edge.")
    return Observation(x, ends, nodes, edge_attr)


def _array(values: Any, kind: type) -> np.ndarray:
    try:
        return np.array(values.detach().numpy() if isinstance(values, torch.Tensor) else values, kind)
    except (TypeError, ValueError) as error:
        raise InputError(f"An observation holds arrays of numbers, with rows of equal length: {error}") from error
