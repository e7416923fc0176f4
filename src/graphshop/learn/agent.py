"""A network of any design as a scorer, which can also keep what it saw for training."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import nn

from graphshop.dispatch.front import look
from graphshop.dispatch.graph_view import VIEW
from graphshop.dispatch.network import Scratch, empty_scratch, forward, pack
from graphshop.dispatch.outlook import empty_outlook
from graphshop.dispatch.policy_file import Design, PolicyFile
from graphshop.dispatch.scorer import Scorer
from graphshop.dispatch.state import State
from graphshop.learn.network import PolicyNetwork
from graphshop.learn.whole_graph import WHOLE, WholeGraphNetwork, snapshot
from graphshop.shop.arrays import ShopArrays

_FIRST = np.zeros(1, np.int64)


def new_network(design: Design) -> nn.Module:
    return WholeGraphNetwork(design) if design.features == WHOLE else PolicyNetwork(design)


def network_of(file: PolicyFile) -> nn.Module:
    with torch.device("meta"):  # which leaves PyTorch's random numbers alone
        network = new_network(file.design)
    network.load_state_dict({name: torch.tensor(tensor) for name, tensor in file.tensors.items()}, assign=True)
    return network


def tensors_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()}


class Agent(Scorer):
    def __init__(self, file: PolicyFile) -> None:
        self.file = file

    def scoring(self, shop: ShopArrays, state: State) -> Callable[[], np.ndarray]:
        watcher = Watcher(self, shop, state, room=1)

        def score() -> np.ndarray:
            watcher.look()
            return watcher.scores()

        return score

    def logits(self, observations: np.ndarray, scratch: Scratch) -> np.ndarray:
        """For the first of the observations. Those past its candidates mean nothing."""
        if self.file.design.compiled:
            forward(self.layers, observations, scratch)
            return scratch.scores
        with torch.no_grad():
            return self.network(observations, _FIRST)[0][0].double().numpy()

    @cached_property
    def layers(self) -> np.ndarray:
        return pack(self.file.tensors, self.file.design.rounds)

    @cached_property
    def network(self) -> nn.Module:
        return network_of(self.file)


class Watcher:
    """Follows one state. `seen` holds the observations that were kept, for which there must be `room`."""

    def __init__(self, agent: Agent, shop: ShopArrays, state: State, *, room: int) -> None:
        self._agent, self._shop, self._state = agent, shop, state
        self._whole = agent.file.design.features == WHOLE
        self._observations = np.zeros(room, object if self._whole else VIEW)
        self._outlook, self._scratch, self._kept = empty_outlook(shop), empty_scratch(), 0
        self._count = state.turn["candidates"]

    @property
    def seen(self) -> np.ndarray:
        return self._observations[: self._kept]

    def look(self) -> None:
        """Observe the current decision, which may shorten its list of candidates."""
        if self._whole:
            self._observations[self._kept] = snapshot(self._shop, self._state)
        else:
            look(self._shop, self._state, self._outlook, self._observations, self._kept)

    def keep(self) -> None:
        self._kept += 1

    def scores(self) -> np.ndarray:
        return self._agent.logits(self._observations[self._kept :], self._scratch)[: self._count[0]]
