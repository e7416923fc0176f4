"""What the workers gather when a user brings a network, a reward or an objective."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.own_rule import Candidate
from graphshop.dispatch.scorer import Scorer, draw_candidate
from graphshop.learn.agent import Agent, Observer, fastest_scorer
from graphshop.learn.own_agent import OwnAgent
from graphshop.learn.own_network import OwnPolicyFile
from graphshop.learn.ppo import Episode
from graphshop.learn.shops import Given
from graphshop.learn.stream_teacher import REGRET_OF_A_LOGIT, StreamTeacher
from graphshop.learn.teacher import Demonstration, SearchTeacher
from graphshop.policy.policy_file import PolicyFile
from graphshop.runtime.errors import InputError
from graphshop.runtime.randomness import random_state
from graphshop.simulate.cases import Case, ShopToPlan
from graphshop.simulate.state import State
from graphshop.simulate.views import open_view

Reward = Callable[[State, Candidate], float]
Objective = Callable[[Any], float]  # of a `Plan`, or in a fab of a `FabRun`


def agent_of(policy: PolicyFile) -> Agent:
    return OwnAgent(policy) if isinstance(policy, OwnPolicyFile) else Agent(policy)


def greedy_scorer(policy: PolicyFile) -> Scorer:
    return OwnAgent(policy) if isinstance(policy, OwnPolicyFile) else fastest_scorer(policy)


def cost_of(case: Case, rollout: Rollout, objective: Objective | None) -> float:
    return case.cost(rollout) if objective is None else checked_cost(objective, case.result(rollout))


def checked_cost(objective: Objective, result: Any) -> float:
    cost = objective(result)
    if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
        raise InputError(f"The objective gave {cost!r}. It must be a cost to bring down: a number, 0 or more.")
    return float(cost)


@dataclass(frozen=True)
class Experience:
    """Each method is a task for the workers."""

    draw: Callable[[int], Case]
    policy: PolicyFile
    reward: Reward | None
    objective: Objective | None
    usual_cost: float  # of a case under the best rule; above 0
    decisions: int  # about so many in a case

    def episode(self, seed: int) -> Episode:
        """The agent draws each decision from its softmax."""
        case, random = self.draw(seed), random_state(seed)
        rollout, observer = self._begin(case)
        view, taken, rewards, costs = open_view(rollout.situation), list[int](), list[float](), list[float]()
        while rollout.next_decision():
            observer.observe(rollout.situation)
            taken.append(draw_candidate(observer.scores(), 1.0, random))
            observer.keep()
            if self.reward:
                rewards.append(_reward(self.reward, State(rollout.situation, case.describer, view), taken[-1]))
            elif not self.objective:
                costs.append(case.projected_cost(rollout))
            rollout.take(taken[-1])
        earned = (
            np.array(rewards) if self.reward or not taken else self._usual_rewards(case, rollout, costs, len(taken))
        )
        return Episode(observer.kept, np.array(taken, np.int64), earned)

    def demonstration(self, effort: int | None, live_teacher: Scorer, seed: int) -> Demonstration:
        """In planning the teacher is the search."""
        agent = (case := self.draw(seed)).ready(agent_of(self.policy))
        if isinstance(case, ShopToPlan):
            return SearchTeacher(Given((case.problem,)), agent, effort)(seed)
        return StreamTeacher(lambda _: case.begin(), agent, live_teacher, REGRET_OF_A_LOGIT)(seed)

    def costs(
        self, fixed: Mapping[str, np.ndarray], policies: Sequence[PolicyFile], seed: int
    ) -> tuple[list[float], int]:
        """For evolution, which has changed every tensor: the `fixed` ones are put back."""
        case = self.draw(seed)
        scorers = (greedy_scorer(replace(policy, tensors={**policy.tensors, **fixed})) for policy in policies)
        # Without this offset, the ratio of two small costs could be huge.
        costs = [cost_of(case, case.run(scorer), self.objective) + 0.1 * self.usual_cost for scorer in scorers]
        return costs, len(policies) * self.decisions

    def _usual_rewards(self, case: Case, rollout: Rollout, costs: list[float], count: int) -> np.ndarray:
        if self.objective:
            # Every decision gets the whole episode's gain over a rule, so that early ones get credit at any GAE lambda.
            by_rule, own = (cost_of(case, each, self.objective) for each in (next(case.by_rules()), rollout))
            return np.full(count, (by_rule - own) / self.usual_cost)
        rewards = -np.diff([*costs, case.cost(rollout)]) / (case.unit_of_cost or 1.0)
        # While jobs keep coming, what counts is each reward against the usual one.
        return rewards if isinstance(case, ShopToPlan) else rewards - rewards.mean()

    def _begin(self, case: Case) -> tuple[Rollout, Observer]:
        agent = case.ready(agent_of(self.policy))
        rollout = case.begin(non_delay=agent.non_delay)
        return rollout, Observer(agent, rollout.situation, room=self.decisions)


def _reward(reward: Reward, state: State, taken: int) -> float:
    given = reward(state, state.candidates[taken])
    if not (isinstance(given, Real | np.bool_) and math.isfinite(given)):
        raise InputError(f"The reward gave {given!r}; it must return a finite number.")
    return float(given)
