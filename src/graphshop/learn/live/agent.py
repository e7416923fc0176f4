"""A live network of any design as a chooser, and the experience that it gathers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.graph_view import MAX_CANDIDATES, VIEW
from graphshop.dispatch.network import empty_scratch
from graphshop.dispatch.scorer import draw_candidate
from graphshop.learn.agent import Agent
from graphshop.learn.live.formula import formula_scores
from graphshop.learn.ppo import Episode
from graphshop.learn.teacher import Lesson
from graphshop.runtime.randomness import random_state
from graphshop.runtime.records import table
from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.chooser import Chooser
from graphshop.simulate.comparison import Runner
from graphshop.simulate.floor import Floor
from graphshop.simulate.front import look, room_for_machines
from graphshop.simulate.projection import projected_cost

DECISIONS = 1000  # of one lesson or episode
_KEPT_ONE_IN = 3  # of a lesson's decisions, since neighbours are much alike
_SHARPNESS = 2.0


@dataclass(frozen=True)
class LiveAgent(Chooser):
    agent: Agent

    def scores(self, shop: ShopArrays, floor: Floor) -> np.ndarray:
        views = table(VIEW, 1)
        look(shop, floor, room_for_machines(), views, 0)
        return self.agent.logits(views, empty_scratch())[: floor.totals["candidates"][0]]


@dataclass(frozen=True)
class LiveTeacher:
    """Follows the tuned formula, whose scores are the labels."""

    runners: Sequence[Runner]
    weights: np.ndarray

    def __call__(self, seed: int) -> Lesson:
        simulation, machines = self.runners[seed % len(self.runners)].simulation(seed), room_for_machines()
        views, regrets, steps = table(VIEW, DECISIONS), np.zeros((DECISIONS, MAX_CANDIDATES), np.float32), 0
        while steps < DECISIONS * _KEPT_ONE_IN and simulation.next_decision():
            at, steps = steps // _KEPT_ONE_IN, steps + 1
            look(simulation.shop, simulation.floor, machines, views, at)
            scores = formula_scores(self.weights, views["ops"][at, : views["num_candidates"][at]])
            regrets[at] = np.inf
            regrets[at, : len(scores)] = _SHARPNESS * (scores.max() - scores)
            simulation.take(int(scores.argmax()))
        kept = -(-steps // _KEPT_ONE_IN)
        return Lesson(views[:kept], regrets[:kept].argmin(1), regrets[:kept], None)


@dataclass(frozen=True)
class LiveExplorer:
    runners: Sequence[Runner]
    agent: Agent

    def __call__(self, seed: int) -> Episode:
        simulation, machines = self.runners[seed % len(self.runners)].simulation(seed), room_for_machines()
        views, scratch, random, taken, costs = (
            table(VIEW, DECISIONS),
            empty_scratch(),
            random_state(seed),
            list[int](),
            [],
        )
        while simulation.next_decision() and len(taken) < DECISIONS:
            costs.append(projected_cost(simulation))
            look(simulation.shop, simulation.floor, machines, views, len(taken))
            scores = self.agent.logits(views[len(taken) :], scratch)
            taken.append(draw_candidate(scores, int(simulation.floor.totals["candidates"][0]), 1.0, random))
            simulation.take(taken[-1])
        totals = simulation.floor.totals[0]
        rewards = -np.diff([*costs, projected_cost(simulation)]) / (
            totals["span"] / totals["ops"] * totals["weight"] / totals["jobs"] or 1
        )
        # A stream has no natural end, so what counts is each reward against the usual one.
        return Episode(views[: len(taken)], np.array(taken, np.int64), rewards - rewards.mean() if taken else rewards)
