"""One decision, as a user's network, reward or environment sees it."""

from functools import cached_property
from typing import Any

from graphshop.dispatch.own_rule import Candidate
from graphshop.dispatch.partial_plan import PartialPlan
from graphshop.runtime.errors import InputError
from graphshop.shop.model import Shop
from graphshop.shop.plan import Task
from graphshop.simulate.views import Columns, Node, Observation, View, columns_of, option_node


class State:
    """Read it before the decision is taken: most of it is worked out only when asked for."""

    observation: Observation  # the built-in graph of the decision

    def __init__(self, situation: Any, describer: Any, view: View) -> None:
        self._situation, self._describer, self._view = situation, describer, view
        self.observation = view.observe(situation)

    @cached_property
    def columns(self) -> Columns:
        """For "operation", "machine" and "edge", the column of each feature of `observation`."""
        return columns_of(self._view.features)

    @cached_property
    def candidates(self) -> list[Candidate]:
        return self._describer.candidates(self._situation)

    @cached_property
    def nodes(self) -> list[Node]:
        """The kind, job, step and machine of each node of `observation`."""
        return self._view.nodes(self._situation, self._describer)

    @property
    def is_live(self) -> bool:
        return not isinstance(self._situation, PartialPlan)

    @property
    def shop(self) -> Shop:
        """In planning only."""
        self._refuse_if_live("shop")
        return self._describer.shop

    @cached_property
    def tasks(self) -> list[Task]:
        """Those planned so far, in planning only."""
        self._refuse_if_live("tasks")
        plan, now = self._situation, self._describer.now
        options = plan.choice[plan.order[: plan.status["placed"][0]]]
        times = plan.offers[options][["setup_start", "start", "end"]].tolist()
        return [
            Task._make([*option_node(plan, self._describer, option)[1:], *(now + time for time in three)])
            for option, three in zip(options, times, strict=True)
        ]

    def _refuse_if_live(self, name: str) -> None:
        if self.is_live:
            raise InputError(
                f"A live decision has no state.{name}, since jobs to come are not known. Use its candidates."
            )
