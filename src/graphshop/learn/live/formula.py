"""The live teacher: a correction to a priority index, small enough to be tuned by evolution strategies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.graph_view import MAX_FEATURES
from graphshop.runtime.compiling import kernel
from graphshop.runtime.lanes import if_above, load, run_sums, store
from graphshop.runtime.workers import Workers
from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.chooser import DECISIONS_AT_ONCE, CompiledChooser
from graphshop.simulate.comparison import Runner
from graphshop.simulate.features import INDEX, describe_option, shortlist
from graphshop.simulate.floor import Floor
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.world import World, begin, next_decision

_INPUTS, _HIDDEN = 34, 16
_BIAS, _OUTPUT, _DIRECT = _INPUTS, _INPUTS + 1, _INPUTS + 2  # rows of the weights; from _DIRECT on, a linear term
_PAIRS = 16
_SPREAD, _RATE = 0.05, 0.015


def first_weights(rng: np.random.Generator) -> np.ndarray:
    weights = np.zeros((_DIRECT + 3, _HIDDEN), np.float32)
    weights[:_INPUTS] = rng.normal(0, 0.2, (_INPUTS, _HIDDEN))
    weights[_DIRECT:].flat[INDEX] = 4.0
    return weights


def formula_scores(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    hidden = np.maximum(rows[..., :_INPUTS] @ weights[:_INPUTS] + weights[_BIAS], 0)
    return hidden @ weights[_OUTPUT] + rows[..., :_INPUTS] @ weights[_DIRECT:].ravel()[:_INPUTS]


@dataclass(frozen=True)
class Formula(CompiledChooser):
    weights: np.ndarray

    def scores(self, shop: ShopArrays, floor: Floor) -> np.ndarray:
        _score(shop, floor, self.weights, np.zeros((1, MAX_FEATURES), np.float32))
        return floor.scores[: floor.totals["candidates"][0]]

    def advance(self, simulation: Simulation) -> bool:
        row = np.zeros((1, MAX_FEATURES), np.float32)
        return _advance(simulation.shop, simulation.floor, simulation.world, self.weights, row)


@dataclass(frozen=True)
class _Contest:
    """Two opposite changes on one stream. How much better the first does, as a log ratio."""

    runners: Sequence[Runner]
    weights: np.ndarray

    def __call__(self, seed: int) -> float:
        runner, change = self.runners[seed % len(self.runners)], _SPREAD * _direction(seed, self.weights)
        plus, minus = (runner((Formula(self.weights + sign * change), seed)) for sign in (1, -1))
        # A little flow time keeps the ratio finite, and gives a slope where no job is late.
        return float(np.log((minus.tardiness + 0.01 * minus.flow_time) / (plus.tardiness + 0.01 * plus.flow_time)))


def evolve(
    state: dict[str, np.ndarray], runners: Sequence[Runner], generations: int, seed: int, pool: Workers
) -> Iterator[int]:
    """Antithetic evolution strategies with momentum (Salimans et al. 2017), in place. Yields each generation's number."""
    for generation in range(int(state["generation"][0]) + 1, generations + 1):
        weights, seeds = (
            state["weights"],
            np.random.default_rng([seed, generation]).integers(2**62, size=_PAIRS).tolist(),
        )
        gains = np.array(list(pool.map(_Contest(runners, weights), seeds)))
        gains = np.tanh(gains / (1.5 * np.abs(gains).mean() + 1e-12))
        gradient = sum(float(gain) * _direction(each, weights) for gain, each in zip(gains, seeds, strict=True))
        state["momentum"] = (0.8 * state["momentum"] + 0.2 * gradient / _PAIRS**0.5).astype(np.float32)
        rate = _RATE * min(1.0, 0.1 + 1.3 * (1 - generation / generations))
        state["weights"], state["generation"] = weights + rate * state["momentum"], np.array([generation])
        yield generation


def _direction(seed: int, like: np.ndarray) -> np.ndarray:
    return np.random.default_rng([seed, 1]).standard_normal(like.shape, np.float32)


@kernel
def _advance(shop: ShopArrays, floor: Floor, world: World, weights: np.ndarray, row: np.ndarray) -> bool:
    for _ in range(DECISIONS_AT_ONCE):
        if not next_decision(shop, floor, world):
            return True
        best = _score(shop, floor, weights, row)
        begin(shop, floor, world, floor.candidates[best])
    return False


@kernel
def _score(shop: ShopArrays, floor: Floor, weights: np.ndarray, row: np.ndarray) -> int:
    """Return the best candidate."""
    shortlist(shop, floor)
    best = 0
    for candidate in range(floor.totals[0].candidates):
        describe_option(shop, floor, floor.candidates[candidate], row[0])
        hidden, direct = load(weights, _BIAS, 0, _HIDDEN), 0.0
        for column in range(_INPUTS):
            hidden = hidden + load(weights, column, 0, _HIDDEN) * load(row, 0, column, 1)
            direct += weights[_DIRECT + column // _HIDDEN, column % _HIDDEN] * row[0, column]
        store(row, 0, 0, run_sums(if_above(hidden, 0, hidden, 0) * load(weights, _OUTPUT, 0, _HIDDEN), 1))
        floor.scores[candidate] = direct + row[0, 0]
        best = candidate if floor.scores[candidate] > floor.scores[best] else best
    return best
