"""Labels for imitation on a stream of jobs: the scores of the tuned formula, or of another policy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.scorer import Scorer
from graphshop.learn.agent import Agent, Observer, fastest_scorer
from graphshop.learn.episodes import STREAM_DECISIONS
from graphshop.learn.loading import checked_policy
from graphshop.learn.settings import Settings
from graphshop.learn.teacher import Demonstration
from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.runtime.errors import InputError

_KEPT_ONE_IN = 3  # of the teacher's decisions, since neighbours are much alike
REGRET_OF_A_LOGIT = Settings().tolerance  # so that by default the labels are the teacher's own chances


def teaching_policy(source: str) -> Scorer:
    if not (file := checked_policy(source)).design.live:
        raise InputError(f"The teacher {source} is not a policy for live dispatching.")
    return fastest_scorer(file)


@dataclass(frozen=True)
class StreamTeacher:
    begin: Callable[[int], Rollout]
    agent: Agent
    teacher: Scorer
    regret_of_a_point: float  # of the teacher's scores

    def __call__(self, seed: int) -> Demonstration:
        rollout, steps = self.begin(seed), 0
        observer = Observer(self.agent, rollout.situation, room=STREAM_DECISIONS)
        scoring = self.teacher.scoring(rollout.situation)
        regrets = np.full((STREAM_DECISIONS, MAX_CANDIDATES), np.inf, np.float32)
        while len(observer.kept) < STREAM_DECISIONS and rollout.next_decision():
            scores, steps = scoring(rollout.situation), steps + 1
            if steps % _KEPT_ONE_IN == 0:
                regrets[len(observer.kept), : len(scores)] = self.regret_of_a_point * (scores.max() - scores)
                observer.observe(rollout.situation)
                observer.keep()
            rollout.take(int(scores.argmax()))
        regrets = regrets[: len(observer.kept)]
        return Demonstration(observer.kept, regrets.argmin(1), regrets, None)
