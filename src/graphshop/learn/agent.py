"""A network of any design as a scorer, which can also keep what it saw for training."""

from collections.abc import Callable
from functools import cached_property, singledispatch
from typing import Any

import numpy as np
import torch
from torch import nn

from graphshop.dispatch.scorer import Scorer, Scoring
from graphshop.learn.network import PolicyNetwork
from graphshop.learn.shop_network import ShopNetwork
from graphshop.learn.shop_observer import ShopObserver
from graphshop.learn.whole_graph import WHOLE, WholeGraphNetwork, snapshot
from graphshop.policy.compiled import compiled_policy, viewer_for
from graphshop.policy.graph_view import VIEW, observe
from graphshop.policy.network import Scratch, empty_scratch, forward, pack
from graphshop.policy.policy_file import Design, PolicyFile
from graphshop.policy.shop_policy import ShopPolicy
from graphshop.runtime.records import joined

_FIRST = np.zeros(1, np.int64)


def new_network(design: Design) -> nn.Module:
    if design.typed:
        return ShopNetwork(design)
    return WholeGraphNetwork(design) if design.features == WHOLE else PolicyNetwork(design)


@singledispatch
def network_of(file: PolicyFile) -> nn.Module:
    """A user's own network registers its own."""
    with torch.device("meta"):  # which leaves PyTorch's random numbers alone
        network = new_network(file.design)
    network.load_state_dict({name: torch.tensor(tensor) for name, tensor in file.tensors.items()}, assign=True)
    return network


def tensors_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()}


def fastest_scorer(file: PolicyFile) -> Scorer:
    return compiled_policy(file) if file.design.compiled else Agent(file)


class Agent(Scorer):
    def __init__(self, file: PolicyFile) -> None:
        self.file, self.design = file, file.design
        self.non_delay = file.design.typed

    def scoring(self, situation: Any) -> Scoring:
        observer = Observer(self, situation, room=1)

        def scores(situation: Any) -> np.ndarray:
            observer.observe(situation)
            return observer.scores()

        return scores

    def snapshots(self, situation: Any) -> Callable[[Any], Any] | None:
        """What observes each decision of one run, if the observations are objects of any size."""
        return snapshot if self.design.features == WHOLE else None

    def logits(self, observations: np.ndarray, scratch: Scratch) -> np.ndarray:
        """For the first of the observations. Those past its candidates mean nothing."""
        if self.design.compiled:
            forward(self.layers, observations, scratch)
            return scratch.scores
        with torch.no_grad():
            return self.network(observations, _FIRST)[0][0].double().numpy()

    @cached_property
    def layers(self) -> np.ndarray:
        return pack(self.file.tensors, self.design.rounds)

    @cached_property
    def network(self) -> nn.Module:
        return network_of(self.file)


class Observer:
    """Follows one run. `kept` holds the observations that were kept; `room` is about how many there will be."""

    def __init__(self, agent: Agent, situation: Any, *, room: int) -> None:
        self._agent, self._scratch, self._kept, self._candidates = agent, empty_scratch(), 0, 0
        self._typed = ShopObserver(ShopPolicy(agent.file), situation) if agent.design.typed else None
        self._snapshot = agent.snapshots(situation)
        self._viewer = None if self._typed or self._snapshot else viewer_for(agent.design, situation)
        self._observations = np.zeros(room, object if self._viewer is None else VIEW)

    @property
    def kept(self) -> np.ndarray:
        return self._observations[: self._kept]

    def observe(self, situation: Any) -> Any:
        """The observation of the current decision. Making it may shorten the list of candidates."""
        if self._kept == len(self._observations):
            self._observations = joined([self._observations, np.zeros(1 + self._kept, self._observations.dtype)])
        if self._typed:
            self._observations[self._kept] = self._typed.observe(situation)
        elif self._snapshot:
            self._observations[self._kept] = self._snapshot(situation)
        else:
            observe(self._viewer, situation, self._observations, self._kept)
        self._candidates = len(situation.decision.candidates)
        return self._observations[self._kept]

    def keep(self) -> None:
        self._kept += 1

    def scores(self) -> np.ndarray:
        if self._typed:
            return self._typed.scores
        return self._agent.logits(self._observations[self._kept :], self._scratch)[: self._candidates]
