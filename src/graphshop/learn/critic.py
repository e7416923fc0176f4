"""A critic for streams: the tardiness still to come, as a sum over the jobs and the machines.

It learns only how rollouts of one stream differ at one instant. What the arrivals and breakdowns to come will cost is
the same for all of them and drops out, as if the critic could see the future.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from graphshop.learn.critic_states import JOB_FEATURES, JOB_WEIGHT, MACHINE_FEATURES, States
from graphshop.learn.optimiser import Optimiser
from graphshop.learn.ppo import discounted_sums
from graphshop.learn.rollouts import Group

_WIDTH = 48
_LEARNING_RATE = 1.5e-3
_JOB_SCALE, _MACHINE_SCALE = 3.0, 10.0  # in mean operations: about what an output of 1 should stand for
_PERIODS_IN_A_BATCH = 48


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.job, self.machine = _perceptron(JOB_FEATURES, 2), _perceptron(MACHINE_FEATURES, 1)

    def forward(self, states: States, first: int, end: int) -> Tensor:
        """The values of a range of states."""
        jobs = torch.from_numpy(states.jobs[states.first_job[first] : states.first_job[end]])
        own, to_others = self.job(jobs).unbind(1)
        state = torch.from_numpy(np.arange(end - first).repeat(np.diff(states.first_job[first : end + 1])))
        of_machines = self.machine(torch.from_numpy(states.machines[first:end])).sum((1, 2))
        value = _MACHINE_SCALE * of_machines + torch.from_numpy(states.certain[first:end]).float()
        return value.index_add(0, state, _JOB_SCALE * (jobs[:, JOB_WEIGHT] * own + to_others))


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, outputs)
    )


class Critic:
    """Its weights and its optimiser's state stay in `kept`, so that they survive a resume."""

    def __init__(self, kept: dict[str, np.ndarray], seed: int, gae_lambda: float) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed % 2**63)
            self._network = _Network()
        self._kept, self._gae_lambda, self._optimiser = kept, gae_lambda, Optimiser(self._network, _WIDTH)
        if weights := self._part("critic."):
            self._network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
            self._optimiser.restore(self._part("critic_optimiser."))

    @property
    def is_new(self) -> bool:
        return not self._part("critic.")

    def judge(self, groups: Sequence[Group], rng: np.random.Generator) -> list[Group]:
        """Add to each period's cost the change in what is still to come; then learn from the groups, by TD(lambda)."""
        judged, lessons = [], []
        for group in (group for group in groups if group.states):
            rollouts, periods = group.costs.shape
            with torch.no_grad():
                values = self._network(group.states, 0, group.costs.size).view(periods, rollouts).numpy().T
            costs = group.costs + np.diff(values, prepend=0.0)
            judged.append(group._replace(costs=costs, states=None))
            later = np.pad(discounted_sums(costs, self._gae_lambda)[:, 1:], ((0, 0), (0, 1)))
            targets = torch.from_numpy((values + later).T.copy()).float()
            lessons += [(group.states, targets, first) for first in range(0, periods, _PERIODS_IN_A_BATCH)]
        for lesson in rng.permutation(len(lessons)):
            self._learn(*lessons[lesson])
        self._kept |= {f"critic.{name}": each.numpy() for name, each in self._network.state_dict().items()}
        self._kept |= {f"critic_optimiser.{name}": each for name, each in self._optimiser.state().items()}
        return judged

    def _learn(self, states: States, targets: Tensor, first: int) -> None:
        wanted = targets[first : first + _PERIODS_IN_A_BATCH]
        first *= wanted.shape[1]
        errors = self._network(states, first, first + wanted.numel()).view_as(wanted) - wanted
        # Costs differ a hundredfold between streams, and the logarithm gives each the same say.
        self._optimiser.step((errors.var(1).mean() + 1).log(), _LEARNING_RATE)

    def _part(self, prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): each for name, each in self._kept.items() if name.startswith(prefix)}
