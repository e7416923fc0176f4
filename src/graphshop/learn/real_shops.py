"""Training the policy for real shops, whose few hundred weights evolution tunes on whole plans."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from graphshop.learn.evolution import Costs, both_ways
from graphshop.learn.settings import PRESETS, Settings
from graphshop.learn.shop_weights import scales_of
from graphshop.learn.sparse_evolution import PAIRS, Change, Trial, orthogonal_changes
from graphshop.learn.whole_shops import WholeShops
from graphshop.policy.policy_file import Design, PolicyFile
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers

_OPERATIONS_OF_ALL_SHOPS = 700_000  # the same shops are used again and again, as making one costs ten plans of it
_RUINOUS_TO_PPO = 0.1  # a learning rate; those of the presets for real shops are higher


class RealShops(WholeShops):
    def __init__(self, settings: Settings, first: PolicyFile) -> None:
        super().__init__(settings, first.design)
        self._scales = scales_of(first.tensors)
        self._shops = max(PAIRS, round(_OPERATIONS_OF_ALL_SHOPS / self._mean_operations))

    def gather(self, method: str, policy: PolicyFile, pool: Workers, rng: np.random.Generator) -> list[Any]:
        if method != "evolution":
            return super().gather(method, policy, pool, rng)
        blocks = max(1, round(self.tasks_per_round / (2 * PAIRS)))
        changes = [change for _ in range(blocks) for change in orthogonal_changes(self._scales, rng)]
        tasks = list(zip(changes, rng.integers(self._shops, size=len(changes)).tolist(), strict=True))
        return list(pool.map(partial(try_change, self._costs, policy, self._settings.spread), tasks))


def try_change(costs: Costs, policy: PolicyFile, spread: float, task: tuple[Change, int]) -> Trial:
    change, shop = task
    (changed, opposite), decisions = costs(both_ways(policy, change, spread), shop)
    return Trial(change, float(np.log(opposite / changed)), decisions)


def refuse_bad_design(settings: Settings, design: Design) -> None:
    usual = PRESETS["shop"].design
    if not design.for_real_shops:
        if settings.design.for_real_shops:
            raise InputError(
                f"These settings are for a policy for real shops, which {settings.start_from} is not. "
                "Leave out the preset, or start from shop or large-plant."
            )
        return
    if design not in (usual, replace(usual, encoder="none")):
        raise InputError('A policy for real shops has the width and rounds of the preset "shop".')
    if "imitation" in settings.methods:
        raise InputError("A policy for real shops is trained by evolution or ppo, not by imitation.")
    if "ppo" in settings.methods and (settings.learning_rate or 0) >= _RUINOUS_TO_PPO:
        raise InputError(
            f"A learning rate of {settings.learning_rate} suits evolution, but under ppo it ruins this policy. "
            "Give ppo a run of its own, with a --learning-rate of 0.001 or less."
        )
    if settings.scenario is not None:
        raise InputError("A policy for real shops is trained on whole shops. Leave out --scenario.")
