"""Training a policy to dispatch streams of jobs live."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from graphshop.dispatch.rules import Rule
from graphshop.dispatch.scorer import Scorer
from graphshop.learn.agent import Agent, fastest_scorer
from graphshop.learn.curriculum import VALIDATION_SEED, Curriculum
from graphshop.learn.episodes import STREAM_DECISIONS
from graphshop.learn.formula import FormulaTeacher, first_weights, stream_cost, tune
from graphshop.learn.scenarios import runners_for
from graphshop.learn.settings import Settings
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.workers import Workers
from graphshop.simulate.comparison import Runner
from graphshop.simulate.simulation import Simulation

_VALIDATION_STREAMS = 16
_FORMULA_GENERATIONS = 200
_LIVE_RULES = [Rule(name, look_ahead, 1.0) for name in ("atcs", "covert") for look_ahead in (2.0, 4.0, 8.0)]


class Streams(Curriculum):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.scenario is not None
        self._runners = runners = runners_for(settings.scenario)
        self._begin, self._costs = partial(_simulation, runners), partial(_costs_of_streams, runners)
        self.tasks_per_round = max(2, settings.round_size // STREAM_DECISIONS)
        self._by_rules = min(map(self._validation_costs, _LIVE_RULES), key=lambda costs: np.log(costs).sum())

    def prepare(self, method: str, kept: dict[str, np.ndarray], pool: Workers) -> Iterator[float]:
        if method == "imitation":
            seed, generations = self._settings.seed, self._settings.teacher_effort or _FORMULA_GENERATIONS
            if not kept:
                kept.update(weights=first_weights(np.random.default_rng(seed)), generation=np.zeros(1, np.int64))
            yield from (done / generations for done in tune(kept, self._runners, generations, seed, pool))
            self._formula = kept["weights"]

    def validate(self, policy: PolicyFile) -> float:
        streams = _VALIDATION_STREAMS if policy.design.compiled else 1  # PyTorch takes a millisecond a decision
        ratios = self._validation_costs(fastest_scorer(policy), streams) / self._by_rules[:streams]
        return float(np.exp(np.log(ratios).mean()))

    def _teacher(self, agent: Agent) -> FormulaTeacher:
        return FormulaTeacher(self._begin, agent, self._formula)

    def _validation_costs(self, scorer: Scorer, streams: int = _VALIDATION_STREAMS) -> np.ndarray:
        runs = (self._runners[at % len(self._runners)]((scorer, VALIDATION_SEED + at)) for at in range(streams))
        return np.array([stream_cost(run) for run in runs])


def _simulation(runners: Sequence[Runner], seed: int) -> Simulation:
    simulation = runners[seed % len(runners)].simulation(seed)
    assert isinstance(simulation, Simulation)
    return simulation


def _costs_of_streams(runners: Sequence[Runner], policies: Sequence[PolicyFile], seed: int) -> tuple[list[float], int]:
    costs, decisions = [], 0
    for policy in policies:
        fastest_scorer(policy).run(simulation := _simulation(runners, seed))
        costs.append(stream_cost(simulation.measures()))
        decisions += int(simulation.world.statistics["started"][0])
    return costs, decisions
