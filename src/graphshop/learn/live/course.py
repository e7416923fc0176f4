"""Training on streams of arriving jobs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from graphshop.dispatch.policy_file import PolicyFile
from graphshop.learn.agent import Agent
from graphshop.learn.evolution import Contest
from graphshop.learn.live.agent import DECISIONS, LiveAgent, LiveExplorer, LiveTeacher
from graphshop.learn.live.formula import cost_of, first_weights, tune
from graphshop.learn.live.scenarios import runners_for
from graphshop.learn.settings import Settings
from graphshop.runtime.workers import Workers
from graphshop.simulate.chooser import Chooser
from graphshop.simulate.comparison import Runner
from graphshop.simulate.policy import LivePolicy
from graphshop.simulate.rules import LiveRule

_EXAM_SEED = 2**62  # training draws its seeds from below this
_EXAM_STREAMS = 16
_GENERATIONS = 200
_RULES = [LiveRule(name, look_ahead, 1.0) for name in ("atcs", "covert") for look_ahead in (2.0, 4.0, 8.0)]


class Streams:
    def __init__(self, settings: Settings) -> None:
        assert settings.scenario is not None
        self._settings, self._runners = settings, runners_for(settings.scenario)
        self.tasks_per_round = max(2, settings.round_size // DECISIONS)
        self._by_rules = min((self._costs(rule) for rule in _RULES), key=lambda costs: np.log(costs).sum())

    def prepare(self, method: str, kept: dict[str, np.ndarray], pool: Workers) -> Iterator[float]:
        if method == "imitation":
            if not kept:
                weights = first_weights(np.random.default_rng(self._settings.seed))
                kept.update(weights=weights, generation=np.zeros(1, np.int64))
            generations = self._settings.teacher_effort or _GENERATIONS
            yield from (
                done / generations for done in tune(kept, self._runners, generations, self._settings.seed, pool)
            )
            self._teacher = LiveTeacher(self._runners, kept["weights"])

    def experience(self, method: str, policy: PolicyFile) -> Callable[[int], Any]:
        if method == "evolution":
            return Contest(policy, self._settings.spread, partial(_duel, self._runners))
        return LiveExplorer(self._runners, Agent(policy)) if method == "ppo" else self._teacher

    def examine(self, policy: PolicyFile) -> float:
        streams = _EXAM_STREAMS if policy.design.compiled else 1  # PyTorch takes a millisecond a decision
        return float(np.exp(np.log(self._costs(_chooser(policy), streams) / self._by_rules[:streams]).mean()))

    def _costs(self, chooser: Chooser, streams: int = _EXAM_STREAMS) -> np.ndarray:
        runs = (self._runners[at % len(self._runners)]((chooser, _EXAM_SEED + at)) for at in range(streams))
        return np.array([cost_of(run) for run in runs])


def _chooser(policy: PolicyFile) -> Chooser:
    return LivePolicy(policy) if policy.design.compiled else LiveAgent(Agent(policy))


def _duel(runners: Sequence[Runner], policies: Sequence[PolicyFile], seed: int) -> tuple[list[float], int]:
    runs = [_chooser(policy).run(runners[seed % len(runners)].simulation(seed)) for policy in policies]
    return [cost_of(run.measures()) for run in runs], sum(int(run.world.course["started"][0]) for run in runs)
