"""Whatever ranks the candidates of a decision: a rule, a user's function or a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from graphshop.dispatch.decision import Rollout, next_decision, take
from graphshop.runtime.budget import Budget
from graphshop.runtime.compiling import generic, helper, kernel, kernel_for
from graphshop.runtime.randomness import random_state, uniform
from graphshop.runtime.references import by_reference

Scoring = Callable[[Any], np.ndarray]  # from a situation to the scores of its candidates
Advance = Callable[[int], bool]  # takes up to so many decisions, and says whether the run is over


class Scorer(ABC):
    non_delay = False  # in planning: whether it chooses among the operations that can begin first

    @abstractmethod
    def scoring(self, situation: Any) -> Scoring:
        """The scoring function for one run, which begins in this situation. Highest is best."""

    def run(self, rollout: Rollout, budget: Budget | None = None, *, temperature: float = 0.0, seed: int = 0) -> None:
        """Take decisions to the end or while the budget lasts: the best candidates, or draws from their softmax."""
        (budget or Budget()).run(self.advancing(rollout, float(temperature), random_state(seed)))

    def advancing(self, rollout: Rollout, temperature: float, random: np.ndarray) -> Advance:
        scoring = self.scoring(rollout.situation)

        def advance(decisions: int) -> bool:
            for _ in range(decisions):
                if not rollout.next_decision():
                    return True
                scores = np.asarray(scoring(rollout.situation), np.float64)
                rollout.take(draw_candidate(scores, temperature, random) if temperature else int(scores.argmax()))
            return False

        return advance


class CompiledScorer(Scorer):
    """A scorer whose whole run is one compiled loop."""

    @abstractmethod
    def parameters(self, situation: Any) -> Any:
        """A named tuple with all that one run needs, for whose type `score` is registered."""

    def scoring(self, situation: Any) -> Scoring:
        return self.scoring_with(self.parameters(situation), situation)

    def scoring_with(self, parameters: Any, situation: Any) -> Scoring:
        compiled = kernel_for(_score, parameters, situation)
        return lambda situation: situation.decision.scores[: compiled(parameters, situation)]

    def advancing(self, rollout: Rollout, temperature: float, random: np.ndarray) -> Advance:
        parameters = self.parameters(rollout.situation)
        compiled = kernel_for(_advance, rollout.process, parameters)

        def advance(decisions: int) -> bool:
            ran_out = compiled(rollout.process, rollout.situation, parameters, temperature, random, decisions)
            return ran_out and not rollout.refill()

        return advance


@generic
def score(parameters: Any, situation: Any) -> None:
    """Write the scores of the situation's decision."""
    raise NotImplementedError


def _score(parameters: Any, situation: Any) -> int:
    score(parameters, by_reference(situation))
    return situation.decision.header[0].count


def _advance(
    process: Any, situation: Any, parameters: Any, temperature: float, random: np.ndarray, decisions: int
) -> bool:
    running, seen = by_reference(process), by_reference(situation)
    decision = seen.decision
    for _ in range(decisions):
        if not next_decision(running):
            return True
        score(parameters, seen)
        take(running, _draw(decision.scores, decision.header[0].count, temperature, random))
    return False


@kernel
def draw_candidate(scores: np.ndarray, temperature: float, random: np.ndarray) -> int:
    return _draw(scores, len(scores), temperature, random)


@helper
def _draw(scores: np.ndarray, count: int, temperature: float, random: np.ndarray) -> int:
    """The highest score after adding Gumbel noise, which is a draw from the softmax."""
    best, highest = 0, -np.inf
    for index in range(count):
        value = float(scores[index])
        if temperature > 0:
            value -= temperature * np.log(-np.log(uniform(random)))
        if value > highest:
            best, highest = index, value
    return best
