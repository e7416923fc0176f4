"""The live teacher: a correction to a priority index, small enough to be tuned by evolution strategies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.graph_view import MAX_FEATURES
from graphshop.learn.evolution import Duel, ascent, direction
from graphshop.runtime.compiling import kernel
from graphshop.runtime.lanes import if_above, load, run_sums, store
from graphshop.runtime.workers import Workers
from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.chooser import DECISIONS_AT_ONCE, CompiledChooser
from graphshop.simulate.comparison import Runner
from graphshop.simulate.features import INDEX, describe_option, shortlist
from graphshop.simulate.floor import Floor
from graphshop.simulate.simulation import Measures, Simulation
from graphshop.simulate.world import World, begin, next_decision

_INPUTS, _HIDDEN = 34, 16
_BIAS, _OUTPUT, _DIRECT = _INPUTS, _INPUTS + 1, _INPUTS + 2  # rows of the weights; from _DIRECT on, a linear term
_PAIRS = 16
_SPREAD, _RATE, _DECAY = 0.12, 0.1, 0.02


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
    runners: Sequence[Runner]
    weights: np.ndarray

    def __call__(self, seed: int) -> Duel:
        runner = self.runners[seed % len(self.runners)]
        change = _SPREAD * direction(seed, {"weights": self.weights})["weights"]
        plus, minus = (cost_of(runner((Formula(self.weights + sign * change), seed))) for sign in (1, -1))
        return Duel(seed, float(np.log(minus / plus)), 0)


def cost_of(run: Measures) -> float:
    """A little flow time keeps ratios finite, and gives a slope where no job is late."""
    return run.tardiness + 0.01 * run.flow_time + 1e-9


def tune(
    state: dict[str, np.ndarray], runners: Sequence[Runner], generations: int, seed: int, pool: Workers
) -> Iterator[int]:
    """Improve state["weights"] in place. Yields each generation's number."""
    for generation in range(int(state["generation"][0]) + 1, generations + 1):
        weights = state["weights"]
        seeds = np.random.default_rng([seed, generation]).integers(2**62, size=_PAIRS).tolist()
        upwards = ascent(list(pool.map(_Contest(runners, weights), seeds)), {"weights": weights})["weights"]
        # Noise would carry the weights ever further, so they decay a little.
        rate = _RATE * (1 - generation / (generations + 1))
        state["weights"], state["generation"] = weights + rate * (upwards - _DECAY * weights), np.array([generation])
        yield generation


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
