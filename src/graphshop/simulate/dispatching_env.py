"""What all the Gymnasium environments share: episodes, observations, rewards, rendering and copying."""

from abc import abstractmethod
from copy import deepcopy
from typing import Any, Self

import gymnasium
import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.policy.features import FeatureList
from graphshop.policy.graph_view import MAX_CANDIDATES
from graphshop.runtime.errors import InputError
from graphshop.simulate.cases import Case
from graphshop.simulate.observation_spaces import encoded, space_of
from graphshop.simulate.rendering import as_picture, as_text
from graphshop.simulate.state import State
from graphshop.simulate.views import Node, columns_of, open_view


class DispatchingEnv(gymnasium.Env[Any, np.integer]):
    """Action k starts node k of the graph. The last node feature marks machines.

    A masked action counts as the candidate with its number modulo their count, and `info["masked"]` says so.
    """

    metadata = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}  # noqa: RUF012 (Gymnasium's own)
    features: FeatureList  # the names and meanings of the nodes' columns
    _has_an_end = True  # otherwise an episode is cut off after a time

    def __init__(self, observation: str, render_mode: str | None, **options: Any) -> None:
        """`options` say what an episode is about, and are those of `_open_case`."""
        if render_mode not in (None, *(modes := self.metadata["render_modes"])):
            raise InputError(f'"{render_mode}" is not a way to render. Choose from {", ".join(modes)}.')
        self.observation_space, self.action_space = space_of(observation), gymnasium.spaces.Discrete(MAX_CANDIDATES)
        self.render_mode, self.columns = render_mode, columns_of(self.features)
        self._encoding, self._options = observation, options
        self._state: State | None = None
        self._case: Case | None = None

    @abstractmethod
    def _open_case(self, seed: int, **options: Any) -> tuple[Case, Rollout]:
        """A new episode."""

    @abstractmethod
    def _result(self, case: Any, rollout: Any) -> tuple[float, dict[str, Any]]:
        """At the end of an episode, its cost and what `info` gains."""

    @property
    def state(self) -> State:
        """The decision at hand: its candidates, its nodes and, in planning, the tasks so far."""
        if self._state is None:
            raise gymnasium.error.ResetNeeded("The episode is over, or has not begun: call reset.")
        return self._state

    def nodes(self) -> list[Node]:
        """The kind, job, step and machine of each node of the observation."""
        return self.state.nodes

    def action_masks(self) -> np.ndarray:
        return np.arange(MAX_CANDIDATES) < (len(self._observation.candidates) if self._case else 0)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """For this episode alone, `options` take the place of the constructor's arguments."""
        if unknown := [name for name in options or () if name not in self._options]:
            raise InputError(f'reset has no option "{unknown[0]}". Choose from {", ".join(self._options)}.')
        super().reset(seed=seed)
        self._state = self._case = None
        case, self._rollout = self._open_case(int(self.np_random.integers(2**62)), **self._options | (options or {}))
        self._view, self._cost = open_view(self._rollout.situation), 0.0
        if not self._look(case):
            raise InputError("This shop leaves no decision: no two operations ever compete for a machine.")
        self._case = case
        return encoded(self._encoding, self._observation), {}

    def step(self, action: np.integer) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        count, case, rollout = len(self.state.observation.candidates), self._case, self._rollout
        assert case
        rollout.take(int(action) % count)
        over = not self._look(case)
        cost, result = self._result(case, rollout) if over else (case.projected_cost(rollout), {})
        reward, self._cost = self._cost - cost, cost
        ends = over and self._has_an_end, over and not self._has_an_end
        return encoded(self._encoding, self._observation), reward, *ends, {"masked": not 0 <= action < count, **result}

    def render(self) -> Any:
        """Once an episode is over, its last decision."""
        if self._case is None:
            raise gymnasium.error.ResetNeeded("There is nothing to render before reset.")
        return self._frame if self.render_mode != "human" else None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The shop or fab never changes, so copies share it."""
        fixed = [*self._options.values(), self._case, *(vars(self._case).values() if self._case else ())]
        memo |= {id(each): each for each in fixed}
        memo[id(self)] = twin = object.__new__(type(self))
        vars(twin).update(deepcopy(vars(self), memo))
        return twin

    def _look(self, case: Case) -> bool:
        """Move on to the next decision and observe it. Return whether there is one."""
        self._state = None
        if not self._rollout.next_decision():
            return False
        self._state = state = State(self._rollout.situation, case.describer, self._view)
        self._observation = state.observation
        self._frame = self.render_mode and (as_picture if self.render_mode == "rgb_array" else as_text)(state)
        if self.render_mode == "human":
            print(self._frame, end="\n\n")
        return True
