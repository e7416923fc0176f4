"""Training with a user's own network, reward or objective."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from graphshop.learn.agent import Agent, network_of, tensors_of
from graphshop.learn.curriculum import VALIDATION_SEED, Curriculum
from graphshop.learn.evolution import AntitheticPair
from graphshop.learn.own_agent import OwnAgent
from graphshop.learn.own_cases import Cases, open_cases
from graphshop.learn.own_experience import Experience, Objective, Reward, cost_of, greedy_scorer
from graphshop.learn.own_network import Network, OwnPolicyFile, module_of, with_module
from graphshop.learn.real_shops import try_change
from graphshop.learn.settings import Settings
from graphshop.learn.shop_weights import scales_of
from graphshop.learn.sparse_evolution import orthogonal_changes
from graphshop.learn.stream_teacher import teaching_policy
from graphshop.learn.teacher import Demonstration
from graphshop.policy.policy_file import Design, PolicyFile, own_design, read_policy
from graphshop.runtime.errors import InputError
from graphshop.runtime.workers import Workers
from graphshop.shop.traits import has_resources
from graphshop.simulate.cases import Case, ShopToPlan


class OwnParts(NamedTuple):
    """What a user gave to `train`. Each that is None stays as it is built in."""

    network: Network | None
    reward: Reward | None
    objective: Objective | None

    @property
    def names(self) -> dict[str, str]:
        """Of those that were given, for the record."""
        given = {part: each for part, each in self._asdict().items() if each is not None}
        return {part: getattr(each, "__name__", type(each).__name__) for part, each in given.items()}

    def refuse_misuse(self, settings: Settings) -> None:
        if problems := list(self._problems(settings)):
            raise InputError(*problems)

    def _problems(self, settings: Settings) -> Iterator[str]:
        if self.reward is not None and not callable(self.reward):
            yield "A reward is a function of the state and the chosen candidate."
        if self.objective is not None and not callable(self.objective):
            yield "An objective of your own is a function of a plan. A built-in one's name goes in Settings."
        if self.reward and "ppo" not in settings.methods:
            yield "Only PPO learns from a reward. Add ppo to the methods."
        if self.objective and set(settings.methods) == {"imitation"}:
            yield "Imitation's teacher does not know your objective. Add ppo or evolution to the methods."
        if self.names and settings.rollouts > 1:
            yield "With a network, reward or objective of your own, PPO takes one rollout of each case."
        if self.names and settings.scenario is not None and settings.teacher_effort:
            yield "With a network, reward or objective of your own, the live teacher is a policy and takes no effort."
        if self.network is not None and settings.fabs and "imitation" in settings.methods:
            yield "A fab has no teacher to imitate. Train your network by ppo or evolution."
        if self.network is not None and settings.design != Design():
            yield "A network of your own has no design: leave out the encoder, width, rounds and features."


class OwnCurriculum(Curriculum):
    def __init__(self, settings: Settings, first: PolicyFile, own: OwnParts) -> None:
        super().__init__(settings)
        self._first, self._own, self._cases = first, own, open_cases(settings)
        self._live_teacher = teaching_policy(settings.teacher or "live")
        self._validation = [self._cases.draw(VALIDATION_SEED + number) for number in range(self._cases.validations)]
        if "imitation" in settings.methods:
            _refuse_without_teacher(self._validation)
        best = {case: self._best_rules_cost(case) for case in dict.fromkeys(self._validation)}
        self._by_rules = float(np.mean([best[case] for case in self._validation]))
        self._decisions = max(1, round(float(np.mean([case.operations for case in self._validation]))))
        self.tasks_per_round = max(2, round(min(settings.round_size, settings.decisions) / self._decisions))

    def experience(self, method: str, policy: PolicyFile) -> Callable[[int], Any]:
        settings, tasks = self._settings, self._tasks(policy)
        if method == "evolution":
            learning = dict(network_of(policy).named_parameters())
            fixed = {name: tensor for name, tensor in policy.tensors.items() if name not in learning}
            return AntitheticPair(policy, settings.spread, partial(tasks.costs, fixed))
        if method == "imitation":
            return partial(tasks.demonstration, settings.teacher_effort, self._live_teacher)
        return tasks.episode

    def gather(self, method: str, policy: PolicyFile, pool: Workers, rng: np.random.Generator) -> list[Any]:
        if method != "evolution" or not policy.design.for_real_shops:
            return super().gather(method, policy, pool, rng)
        changes = orthogonal_changes(scales_of(self._first.tensors), rng)
        trial = partial(try_change, partial(self._tasks(policy).costs, {}), policy, self._settings.spread)
        return list(pool.map(trial, list(zip(changes, rng.integers(2**62, size=len(changes)).tolist(), strict=True))))

    def validate(self, policy: PolicyFile) -> float:
        scorer = greedy_scorer(policy)
        costs = {case: cost_of(case, case.run(scorer), self._own.objective) for case in dict.fromkeys(self._validation)}
        # The offset is that of the built-in curricula, so that scores compare. It keeps the ratio finite.
        offset = (1e-9 if self._own.objective else 1) / len(self._validation)
        return (offset + float(np.mean([costs[case] for case in self._validation]))) / (offset + self._by_rules)

    def _tasks(self, policy: PolicyFile) -> Experience:
        _, reward, objective = self._own
        return Experience(self._cases.draw, policy, reward, objective, self._by_rules or 1.0, self._decisions)

    def _teacher(self, agent: Agent) -> Callable[[int], Demonstration]:
        return self.experience("imitation", agent.file)

    def _best_rules_cost(self, case: Case) -> float:
        return min(cost_of(case, rollout, self._own.objective) for rollout in case.by_rules())


def first_own_policy(settings: Settings, network: Network) -> OwnPolicyFile:
    cases = open_cases(settings)
    if settings.start_from:
        policy = with_module(read_policy(settings.start_from), network, settings.start_from)
        if policy.design.features != cases.features:
            raise InputError(
                f"{settings.start_from} reads the features {policy.design.features}, not {cases.features}."
            )
        return policy
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed % 2**63)
        agent = OwnAgent(policy := OwnPolicyFile(own_design(cases.features), {}, module=module_of(network)))
        _decide_once(agent, cases)
    if not list(agent.network.parameters()):
        raise InputError("This network has no weights to learn.")
    return replace(policy, tensors=tensors_of(agent.network), module=agent.network.get_submodule("module"))


def _decide_once(agent: OwnAgent, cases: Cases) -> None:
    """This gives lazy layers their weights, and shows a mistake in the network before any time is spent."""
    for seed in range(cases.validations):
        case = cases.draw(VALIDATION_SEED + seed)
        scoring = case.ready(agent).scoring((rollout := case.begin()).situation)
        if rollout.next_decision():
            scoring(rollout.situation)
            return
    raise InputError("These shops leave no decision to learn from: no two operations ever compete for a machine.")


def _refuse_without_teacher(cases: list[Case]) -> None:
    if any(isinstance(case, ShopToPlan) and has_resources(case.shop) for case in cases):
        raise InputError(
            "With a network, reward or objective of your own, imitation needs shops without people, tools, loads, "
            "assemblies or outside work. Train by ppo or evolution."
        )
