"""The live teacher: a correction to a priority index, small enough to be tuned by evolution strategies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphshop.dispatch.floor import Floor
from graphshop.dispatch.scorer import CompiledScorer, score
from graphshop.learn.evolution import AntitheticPair, Costs, ascent
from graphshop.policy.graph_view import MAX_FEATURES
from graphshop.policy.live_features import OP, describe_option, shortlist, time_by_work, time_since_start
from graphshop.runtime.compiling import helper
from graphshop.runtime.lanes import if_above, load, run_sums, store
from graphshop.runtime.workers import Workers

REGRET_OF_A_POINT = 2.0  # what a point of its score stands for in a label, in mean operations
_INPUTS, _HIDDEN = 34, 16
_BIAS, _OUTPUT, _DIRECT = _INPUTS, _INPUTS + 1, _INPUTS + 2  # rows of the weights; from _DIRECT on, a linear term
_PAIRS = 16
_SPREAD, _RATE, _DECAY = 0.12, 0.1, 0.02


def first_weights(rng: np.random.Generator) -> np.ndarray:
    weights = np.zeros((_DIRECT + 3, _HIDDEN), np.float32)
    weights[:_INPUTS] = rng.normal(0, 0.2, (_INPUTS, _HIDDEN))
    weights[_DIRECT:].flat[OP.priority_index] = 4.0
    return weights


class FormulaParameters(NamedTuple):
    weights: np.ndarray
    row: np.ndarray  # room for one candidate's features
    by_clock: bool


@dataclass(frozen=True)
class Formula(CompiledScorer):
    tensors: Mapping[str, np.ndarray]  # only "weights"
    by_clock: bool  # whether it reads the utilisation of "live-1"

    def parameters(self, situation: Floor) -> FormulaParameters:
        return FormulaParameters(self.tensors["weights"], np.zeros((1, MAX_FEATURES), np.float32), self.by_clock)


def tune(
    state: dict[str, np.ndarray], costs: Costs, generations: int, seed: int, pool: Workers, *, by_clock: bool
) -> Iterator[int]:
    """Improve state["weights"] in place. Yields each generation's number."""
    for generation in range(int(state["generation"][0]) + 1, generations + 1):
        weights = state["weights"]
        seeds = np.random.default_rng([seed, generation]).integers(2**62, size=_PAIRS).tolist()
        formula = Formula({"weights": weights}, by_clock)
        upwards = ascent(list(pool.map(AntitheticPair(formula, _SPREAD, costs), seeds)), formula.tensors)["weights"]
        # Noise would carry the weights ever further, so they decay a little.
        rate = _RATE * (1 - generation / (generations + 1))
        state["weights"], state["generation"] = weights + rate * (upwards - _DECAY * weights), np.array([generation])
        yield generation


@score.register(FormulaParameters)
@helper
def _score(parameters: FormulaParameters, floor: Floor) -> None:
    weights, row, by_clock = parameters
    elapsed = time_since_start(floor) if by_clock else time_by_work(floor)
    shortlist(floor)
    for candidate in range(floor.decision.header[0].count):
        describe_option(floor, floor.decision.options[candidate], elapsed, row[0])
        hidden, direct = load(weights, _BIAS, 0, _HIDDEN), 0.0
        for column in range(_INPUTS):
            hidden = hidden + load(weights, column, 0, _HIDDEN) * load(row, 0, column, 1)
            direct += weights[_DIRECT + column // _HIDDEN, column % _HIDDEN] * row[0, column]
        store(row, 0, 0, run_sums(if_above(hidden, 0, hidden, 0) * load(weights, _OUTPUT, 0, _HIDDEN), 1))
        floor.decision.scores[candidate] = direct + row[0, 0]
