"""The compiled policy as a scorer, and which shipped weights suit a shop."""

from collections.abc import Callable
from functools import cache

import numpy as np

from graphshop.dispatch.features import FEATURES
from graphshop.dispatch.front import look
from graphshop.dispatch.graph_view import VIEW
from graphshop.dispatch.network import empty_scratch, forward, pack
from graphshop.dispatch.outlook import empty_outlook
from graphshop.dispatch.policy_file import PolicyFile, read_policy
from graphshop.dispatch.scorer import Scorer
from graphshop.dispatch.state import State
from graphshop.runtime.errors import InputError
from graphshop.runtime.records import table
from graphshop.shop.arrays import ShopArrays


class CompiledPolicy(Scorer):
    def __init__(self, file: PolicyFile) -> None:
        if file.design.live:
            raise InputError("This policy is for live dispatching: run it with `graphshop simulate`.")
        if file.design.features != FEATURES or not file.design.compiled:
            raise InputError(
                f"This policy ({file.design.encoder} on {file.design.features}) has no compiled form for planning. "
                "Open it with graphshop.learn.load_policy."
            )
        self.layers = pack(file.tensors, file.design.rounds)

    def scoring(self, shop: ShopArrays, state: State) -> Callable[[], np.ndarray]:
        outlook, views, scratch = empty_outlook(shop), table(VIEW, 1), empty_scratch()
        count = views["num_candidates"]

        def score() -> np.ndarray:
            look(shop, state, outlook, views, 0)
            forward(self.layers, views, scratch)
            return scratch.scores[: count[0]]

        return score


def default_policy(shop: ShopArrays) -> CompiledPolicy:
    if not shop.makespan:
        return _shipped("plant")
    return _shipped("flexible" if shop.flexible or shop.has_changeovers else "classic")


@cache
def _shipped(name: str) -> CompiledPolicy:
    return CompiledPolicy(read_policy(name))
