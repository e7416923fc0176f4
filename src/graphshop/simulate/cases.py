"""What one episode is about: a shop to plan or to dispatch live. Environments and training share these."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.own_rule import Describer, described
from graphshop.dispatch.planning import Planning
from graphshop.dispatch.rules import Rule, every_rule
from graphshop.dispatch.scorer import Scorer
from graphshop.engine.build import build_problem
from graphshop.engine.plans import to_plan
from graphshop.formats.read import holds_tables, read_shop
from graphshop.formats.shop_folder import shop_paths
from graphshop.runtime.errors import InputError
from graphshop.shop.model import Shop
from graphshop.shop.plan import Plan, choose_objective
from graphshop.shop.traits import traits_of
from graphshop.simulate.describer import LiveDescriber
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.projected_cost import projected_cost
from graphshop.simulate.replaying import logged_simulation, what_happened
from graphshop.simulate.resourced import ResourcedSimulation
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.streams import in_order_of_release

AnyScorer = TypeVar("AnyScorer", bound=Scorer)

_LIVE_RULES = (Rule("edd"), Rule("wspt"), *(Rule(name, k, 1.0) for name in ("atcs", "covert") for k in (2.0, 4.0, 8.0)))


class Case(ABC):
    """Every rollout of one case meets the same jobs and the same surprises."""

    describer: Any
    operations: float  # about so many are done in a run

    @property
    @abstractmethod
    def unit_of_cost(self) -> float:
        """What it costs when an average job is complete one average operation later."""

    @abstractmethod
    def begin(self, *, non_delay: bool = False) -> Rollout: ...

    @abstractmethod
    def projected_cost(self, rollout: Any) -> float:
        """A guess at `cost` during the run. Its fall from one decision to the next is the reward."""

    @abstractmethod
    def cost(self, rollout: Any) -> float:
        """Of a run that is over."""

    @abstractmethod
    def result(self, rollout: Any) -> Any:
        """Of a run that is over: what a user's objective is given."""

    @abstractmethod
    def by_rules(self) -> Iterator[Rollout]:
        """A whole run by each built-in rule, the most promising first."""

    def ready(self, scorer: AnyScorer) -> AnyScorer:
        """A user's rule or network must first be told the names in this case."""
        return cast(AnyScorer, described(scorer, lambda: self.describer))

    def run(self, scorer: Scorer) -> Rollout:
        self.ready(scorer).run(rollout := self.begin(non_delay=scorer.non_delay))
        return rollout


class ShopToPlan(Case):
    """Its cost is the objective, in ticks."""

    def __init__(self, shop: Shop, objective: str | None) -> None:
        if "pins" in traits_of(shop):
            raise InputError(f"{shop.name}: an episode cannot keep pinned starts. Use a copy of the shop without them.")
        self.shop, self.objective = shop, choose_objective(shop, objective)
        self.problem, self.describer = build_problem(shop, self.objective), Describer.of(shop)
        self.operations = shop.num_operations

    @property
    def unit_of_cost(self) -> float:
        return float(self.problem.mean_span * self.problem.mean_price)

    def begin(self, *, non_delay: bool = False) -> Planning:
        return _Planning(self.problem, non_delay=non_delay)

    def projected_cost(self, rollout: Planning) -> float:
        return projected_cost(rollout)

    def cost(self, rollout: Planning) -> float:
        return float(rollout.solution().cost.value)

    def result(self, rollout: Planning) -> Plan:
        return to_plan(self.shop, self.problem, rollout.solution())

    def by_rules(self) -> Iterator[Rollout]:
        return map(self.run, every_rule(self.problem))


class ShopToDispatch(Case):
    """Each job is unknown until its release. Its cost is the weighted tardiness, in ticks."""

    def __init__(self, shop: Shop, disturbances: Disturbances, seed: int) -> None:
        self.shop, self._disturbances, self._seed = in_order_of_release(shop), disturbances, seed
        self.describer, self.operations = LiveDescriber.of(self.shop), shop.num_operations

    @cached_property
    def unit_of_cost(self) -> float:
        problem = build_problem(self.shop, "tardiness")
        return float(problem.mean_span * problem.mean_price)

    def begin(self, *, non_delay: bool = False) -> Simulation | ResourcedSimulation:
        return logged_simulation(self.shop, self._disturbances, self._seed)

    def projected_cost(self, rollout: Simulation | ResourcedSimulation) -> float:
        return projected_cost(rollout) if isinstance(rollout, Simulation) else _tardiness_so_far(rollout)

    def cost(self, rollout: Simulation | ResourcedSimulation) -> float:
        if isinstance(rollout, Simulation):
            return projected_cost(rollout)
        return float(rollout.plan().tardiness * self.shop.clock.unit)

    def result(self, rollout: Simulation | ResourcedSimulation) -> Plan:
        return what_happened(self.shop, rollout, self._disturbances, self._seed)[0]

    def by_rules(self) -> Iterator[Rollout]:
        return map(self.run, _LIVE_RULES)


def shops_at(source: str | os.PathLike[str], now: Any = None) -> list[Shop]:
    """Of a shop's file, a folder of its tables, or a folder of shops."""
    path, paths = Path(source), [Path(source)]
    if path.is_dir() and holds_tables(path) and not any(path.glob("*.[cC][sS][vV]")):
        paths = shop_paths(path)
    return [read_shop(each, now=now) for each in paths]


class _Planning(Planning):
    """`Planning.take` writes to a slice of the plan's status, which a deep copy would part from the status."""

    def take(self, candidate: int) -> None:
        self.plan.status["chosen"][0] = self.plan.decision.options[candidate]


def _tardiness_so_far(simulation: ResourcedSimulation) -> float:
    """Each job counts as complete when its last booked step ends, and one with steps left no sooner than now."""
    plan = simulation.process.actual
    jobs, booked, now = plan.problem.jobs, plan.bookings.jobs, plan.decision.header["now"][0]
    ends = booked["ready"].clip(min=now * (booked["next_op"] < jobs["end_op"]))
    return float((jobs["charged"] * jobs["price"] * (ends - jobs["target"]).clip(min=0)).sum())
