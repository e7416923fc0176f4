"""Several rollouts of one stream of jobs, which pause at the same instants so that their costs can be compared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphshop.dispatch.decision import next_decision, take
from graphshop.learn.agent import Agent
from graphshop.learn.critic_states import State, joined_states, state_of
from graphshop.learn.rollouts import DRAW, Group, explore
from graphshop.learn.settings import Settings
from graphshop.policy.compiled import NetworkParameters, viewer_for
from graphshop.policy.graph_view import VIEW, observe
from graphshop.policy.network import empty_scratch, forward
from graphshop.runtime.compiling import kernel_for
from graphshop.runtime.randomness import random_state
from graphshop.runtime.records import table
from graphshop.runtime.references import by_reference
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.world import World

_PERIOD = 4  # mean operations between two pauses
_LEAST_MACHINES = 10  # with fewer, a period is longer, so that it still holds enough decisions
_MOST_PERIODS = 1000
_MOST_KEPT = 3000  # for each rollout


@dataclass(frozen=True)
class StreamRollouts:
    """From a seed to a group whose costs are in mean operations of a job of mean weight."""

    begin: Callable[[int], Simulation]
    agent: Agent
    settings: Settings

    def __call__(self, seed: int) -> Group:
        simulations = [self.begin(seed) for _ in range(self.settings.rollouts)]
        for simulation in simulations:
            simulation.refill()
        problem = simulations[0].situation.problem
        span, weight = max(1.0, problem.ops["span"].mean()), problem.jobs["weight"].mean() or 1.0
        period = _PERIOD * span * max(1.0, _LEAST_MACHINES / len(problem.machines))
        explorer = _Explorer(self.agent, simulations[0], float(self.settings.temperature), len(simulations), seed)
        states, paid, draws, kept = list[State](), list[float](), explorer.draws, 0
        for number in range(_MOST_PERIODS):
            for rollout, simulation in enumerate(simulations):
                first = explorer.kept
                explorer.run(simulation, until=round(period * (number + 1)))
                draws["rollout"][first : explorer.kept], draws["period"][first : explorer.kept] = rollout, number
            if explorer.is_full:
                break
            kept = explorer.kept
            states += [state_of(simulation.situation) for simulation in simulations]
            paid += [simulation.world.statistics["tardiness"][0] for simulation in simulations]
            if all(simulation.is_over for simulation in simulations):
                break
        costs = np.diff(np.reshape(paid, (-1, len(simulations))).T, prepend=0.0) / (span * weight)
        return Group(explorer.views[:kept], draws[:kept], costs, joined_states(states))


class _Explorer:
    """Draws the decisions of any number of simulations, and keeps those to learn from in one array."""

    def __init__(self, agent: Agent, simulation: Simulation, temperature: float, rollouts: int, seed: int) -> None:
        self._agent, self._temperature, self._random = agent, temperature, random_state(seed)
        self.views, self.draws, self.kept = table(VIEW, rollouts * _MOST_KEPT), table(DRAW, rollouts * _MOST_KEPT), 0
        self._viewer, self._scratch = viewer_for(agent.design, simulation.situation), empty_scratch()
        if agent.design.compiled:
            self._network = NetworkParameters(self._viewer, self.views, agent.layers, self._scratch)
            self._compiled = kernel_for(_explore_compiled, simulation.world, self._network)

    @property
    def is_full(self) -> bool:
        return self.kept == len(self.views)

    def run(self, simulation: Simulation, *, until: int) -> None:
        simulation.pause_at(until)
        if not self._agent.design.compiled:
            self._explore_in_pytorch(simulation)
            return
        while True:
            self.kept = self._compiled(
                simulation.world, self._network, self.draws, self.kept, self._temperature, self._random
            )
            if self.is_full or not simulation.refill():
                return

    def _explore_in_pytorch(self, simulation: Simulation) -> None:
        while not self.is_full and simulation.next_decision():
            index = self.kept
            observe(self._viewer, simulation.situation, self.views, index)
            scores = self._agent.logits(self.views[index:], self._scratch)[: self.views["num_candidates"][index]]
            self.kept += explore(scores, self._temperature, self._random, self.draws, index)
            simulation.take(int(self.draws["taken"][index]))


def _explore_compiled(
    given: World, network: NetworkParameters, draws: np.ndarray, kept: int, temperature: float, random: np.ndarray
) -> int:
    """A call from Python takes several times as long as a decision, so a whole period is one call."""
    world, views, scratch = by_reference(given), network.views, network.scratch
    while kept < len(views) and next_decision(world):
        index = kept
        observe(network.viewer, world.floor, views, index)
        forward(network.layers, views[index:], scratch)
        kept += explore(scratch.scores[: views[index].num_candidates], temperature, random, draws, index)
        take(world, draws[index].taken)
    return kept
