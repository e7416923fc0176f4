"""The dispatching rules, live; and PT+WINQ+SL (Holthaus and Rajendran 1997), which needs the queues."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from graphshop.dispatch import rules
from graphshop.dispatch.rules import Tuning, priority
from graphshop.runtime.compiling import helper, kernel
from graphshop.runtime.errors import InputError
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.timing import setup_time
from graphshop.simulate.chooser import DECISIONS_AT_ONCE, CompiledChooser
from graphshop.simulate.floor import Floor, job_of, mean_duration, mean_span
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.world import World, begin, next_decision

RULES = (*rules.RULES, "pt+winq+sl")
_WINQ = len(RULES) - 1
_LOOK_AHEADS, _WAITINGS, _AVERSIONS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0), (0.0, 0.5, 1.0, 2.0, 4.0), (1.0, 3.0, 8.0)


@dataclass(frozen=True)
class LiveRule(CompiledChooser):
    """The parameters are those of `dispatch.rules.Rule`."""

    name: str
    look_ahead: float = 2.0
    waiting: float = 0.5
    setup_aversion: float = 2.0

    def __post_init__(self) -> None:
        if self.name not in RULES:
            raise InputError(f'"{self.name}" is not a rule. Choose from {", ".join(RULES)}.')

    def variants(self, *, has_setups: bool) -> list["LiveRule"]:
        """The settings among which to tune it."""
        if self.name not in ("atc", "atcs", "covert"):
            return [self]
        aversions = _AVERSIONS if self.name == "atcs" and has_setups else (self.setup_aversion,)
        return [LiveRule(self.name, *grid) for grid in product(_LOOK_AHEADS, _WAITINGS, aversions)]

    def scores(self, shop: ShopArrays, floor: Floor) -> np.ndarray:
        _score(shop, floor, self._tuning)
        return floor.scores[: floor.totals["candidates"][0]]

    def advance(self, simulation: Simulation) -> bool:
        return _advance(simulation.shop, simulation.floor, simulation.world, self._tuning)

    @property
    def _tuning(self) -> Tuning:
        return RULES.index(self.name), float(self.look_ahead), float(self.waiting), float(self.setup_aversion)


@kernel
def _advance(shop: ShopArrays, floor: Floor, world: World, rule: Tuning) -> bool:
    for _ in range(DECISIONS_AT_ONCE):
        if not next_decision(shop, floor, world):
            return True
        begin(shop, floor, world, floor.candidates[_score(shop, floor, rule)])
    return False


@kernel
def _score(shop: ShopArrays, floor: Floor, rule: Tuning) -> int:
    """Return the best candidate."""
    totals, best = floor.totals[0], 0
    for index in range(totals.candidates):
        option = floor.candidates[index]
        setup, ready = (
            setup_time(shop, option, floor.machines[totals.machine].mounted),
            floor.jobs[job_of(shop, option)].ready,
        )
        if rule[0] == _WINQ:
            floor.scores[index] = -(setup + _time_queue_and_slack(shop, floor, option))
        else:
            floor.scores[index] = priority(
                shop, rule, option, setup, ready, totals.now, mean_duration(floor), mean_span(floor)
            )
        best = index if floor.scores[index] > floor.scores[best] else best
    return best


@helper
def _time_queue_and_slack(shop: ShopArrays, floor: Floor, option: int) -> float:
    op, job, queue = shop.options[option].op, shop.jobs[job_of(shop, option)], 0.0
    if op + 1 < job.end_op:
        for choice in shop.options[shop.ops[op + 1].first_option : shop.ops[op + 1].end_option]:
            queue += choice.share * floor.machines[choice.machine].queued
    slack = job.due - floor.totals[0].now - shop.ops[op].span - shop.ops[op].tail
    return shop.options[option].duration + queue + min(0.0, slack)
