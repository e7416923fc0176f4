"""Training a policy to dispatch streams of jobs live."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from graphshop.dispatch.rules import Rule
from graphshop.dispatch.scorer import Scorer
from graphshop.learn.agent import Agent, fastest_scorer
from graphshop.learn.critic import Critic
from graphshop.learn.curriculum import VALIDATION_SEED, Curriculum
from graphshop.learn.episodes import STREAM_DECISIONS
from graphshop.learn.formula import REGRET_OF_A_POINT, Formula, first_weights, tune
from graphshop.learn.scenarios import runners_for
from graphshop.learn.settings import Settings
from graphshop.learn.stream_rollouts import StreamRollouts
from graphshop.learn.stream_teacher import REGRET_OF_A_LOGIT, StreamTeacher, teaching_policy
from graphshop.policy.policy_file import Design, PolicyFile
from graphshop.runtime.workers import Workers
from graphshop.simulate.comparison import Runner
from graphshop.simulate.simulation import Measures, Simulation

_VALIDATION_STREAMS = 16
_FORMULA_GENERATIONS = 200
_CRITIC_ROUNDS, _CRITIC_PASSES = 20, 3  # in which it learns alone, before the policy does
_LIVE_RULES = [Rule(name, look_ahead, 1.0) for name in ("atcs", "covert") for look_ahead in (2.0, 4.0, 8.0)]


class Streams(Curriculum):
    def __init__(self, settings: Settings, design: Design) -> None:
        super().__init__(settings)
        self._design = design
        if settings.teacher:
            self._imitated: tuple[Scorer, float] = teaching_policy(settings.teacher), REGRET_OF_A_LOGIT
        assert settings.scenario is not None
        self._runners = runners = runners_for(settings.scenario)
        self._begin, self._costs = partial(_simulation, runners), partial(_costs_of_streams, runners)
        self.tasks_per_round = max(2, settings.round_size // STREAM_DECISIONS)
        self._by_rules = min(map(self._validation_costs, _LIVE_RULES), key=lambda costs: np.log(costs).sum())

    def prepare(self, method: str, kept: dict[str, np.ndarray], pool: Workers) -> Iterator[float]:
        if method == "imitation" and not self._settings.teacher:
            seed, generations = self._settings.seed, self._settings.teacher_effort or _FORMULA_GENERATIONS
            if "weights" not in kept:
                kept.update(weights=first_weights(np.random.default_rng(seed)), generation=np.zeros(1, np.int64))
            by_clock = not self._design.has_outlook
            yield from (
                done / generations for done in tune(kept, self._costs, generations, seed, pool, by_clock=by_clock)
            )
            self._imitated = Formula({"weights": kept["weights"]}, by_clock), REGRET_OF_A_POINT
        elif method == "ppo" and self._settings.rollouts > 1:
            self._critic = Critic(kept, self._settings.seed, self._settings.gae_lambda)

    def gather(self, method: str, policy: PolicyFile, pool: Workers, rng: np.random.Generator) -> list[Any]:
        gather = partial(super().gather, method, policy, pool, rng)
        if method != "ppo" or self._settings.rollouts == 1:
            return gather()
        if self._critic.is_new:  # an untrained critic would make the policy short-sighted
            for _ in range(min(_CRITIC_ROUNDS, self._settings.decisions // (10 * self._settings.round_size))):
                groups = gather()
                for _ in range(_CRITIC_PASSES):
                    self._critic.judge(groups, rng)
        return self._critic.judge(gather(), rng)

    def validate(self, policy: PolicyFile) -> float:
        streams = _VALIDATION_STREAMS if policy.design.compiled else 1  # PyTorch takes a millisecond a decision
        ratios = self._validation_costs(fastest_scorer(policy), streams) / self._by_rules[:streams]
        return float(np.exp(np.log(ratios).mean()))

    def _rollouts(self, agent: Agent) -> StreamRollouts:
        return StreamRollouts(partial(_simulation, self._runners), agent, self._settings)

    def _teacher(self, agent: Agent) -> StreamTeacher:
        return StreamTeacher(self._begin, agent, *self._imitated)

    def _validation_costs(self, scorer: Scorer, streams: int = _VALIDATION_STREAMS) -> np.ndarray:
        runs = (self._runners[at % len(self._runners)]((scorer, VALIDATION_SEED + at)) for at in range(streams))
        return np.array([_stream_cost(run) for run in runs])


def _stream_cost(run: Measures) -> float:
    """A little flow time keeps ratios finite, and gives a slope where no job is late."""
    return run.tardiness + 0.01 * run.flow_time + 1e-9


def _simulation(runners: Sequence[Runner], seed: int) -> Simulation:
    simulation = runners[seed % len(runners)].simulation(seed)
    assert isinstance(simulation, Simulation)
    return simulation


def _costs_of_streams(
    runners: Sequence[Runner], policies: Sequence[PolicyFile | Scorer], seed: int
) -> tuple[list[float], int]:
    costs, decisions = [], 0
    for policy in policies:
        scorer = policy if isinstance(policy, Scorer) else fastest_scorer(policy)
        scorer.run(simulation := _simulation(runners, seed))
        costs.append(_stream_cost(simulation.measures()))
        decisions += int(simulation.world.statistics["started"][0])
    return costs, decisions
