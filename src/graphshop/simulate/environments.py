"""Gymnasium environments. Importing this registers graphshop/Static-v0, graphshop/Live-v0 and graphshop/Fab-v0."""

# ruff: noqa: E402
from graphshop.runtime.errors import require

require("gymnasium", extra="learn")

import os
from dataclasses import replace
from typing import Any

import gymnasium

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.planning import Planning
from graphshop.formats.fab.read import read_fab
from graphshop.policy.features import LIVE, PLANNING
from graphshop.runtime.errors import InputError
from graphshop.shop.fab import Fab
from graphshop.shop.generate import KINDS, generate_shop
from graphshop.shop.model import Shop
from graphshop.simulate.cases import Case, ShopToDispatch, ShopToPlan, shops_at
from graphshop.simulate.dispatching_env import DispatchingEnv
from graphshop.simulate.disturbances import Disturbances
from graphshop.simulate.fab.case import FabToDispatch
from graphshop.simulate.fab.simulation import FabSimulation
from graphshop.simulate.fab.view import LOTS
from graphshop.simulate.scenario import Scenario, is_scenario, read_scenario
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.streams import Arrivals
from graphshop.solving.candidate_lists import is_non_delay

__all__ = ["LiveFab", "LiveShop", "StaticShop"]

Shops = Shop | list[Shop] | str | os.PathLike[str]


class StaticShop(DispatchingEnv):
    """Plan a shop. Rewards add up to minus the objective, in ticks, and at the end `info["plan"]` is the plan.

    `shop` is a shop, its file or its folder; several, as a list or a folder, of which each episode draws one; or a kind
    to generate afresh for each episode.
    """

    features = PLANNING

    def __init__(
        self,
        shop: Shops = "classic",
        *,
        jobs: int = 10,
        machines: int = 10,
        objective: str | None = None,
        now: Any = None,
        candidates: str = "giffler-thompson",
        observation: str = "graph",
        render_mode: str | None = None,
    ) -> None:
        self._now, shop = now, shop if shop in KINDS else _shops(shop, now)
        options = {"shop": shop, "jobs": jobs, "machines": machines, "objective": objective, "candidates": candidates}
        super().__init__(observation, render_mode, **options)
        self._open_case(0, **options)  # so that a mistake shows here, and not in a worker's first reset

    def _open_case(self, seed: int, **options: Any) -> tuple[Case, Rollout]:
        if (source := options["shop"]) in KINDS:
            shop = generate_shop(source, jobs=options["jobs"], machines=options["machines"], seed=seed)
        else:
            shop = _drawn(source, self._now, seed)
        case = ShopToPlan(shop, options["objective"])
        return case, case.begin(non_delay=is_non_delay(options["candidates"]))

    def _result(self, case: ShopToPlan, rollout: Planning) -> tuple[float, dict[str, Any]]:
        plan = case.result(rollout)
        return float(plan.value(case.objective) * case.shop.clock.unit), {"plan": plan}


class LiveShop(DispatchingEnv):
    """Dispatch jobs as they are released. Rewards add up to minus their weighted tardiness, in ticks.

    They are a stream of so many `jobs` from a scenario, or those of a `shop`, given as for `StaticShop`. At the end,
    `info["measures"]` has the means.
    """

    features = LIVE

    def __init__(
        self,
        scenario: Scenario | str | os.PathLike[str] = "arrivals",
        *,
        jobs: int = 300,
        shop: Shops | None = None,
        now: Any = None,
        disturbances: Disturbances | None = None,
        observation: str = "graph",
        render_mode: str | None = None,
    ) -> None:
        if shop is not None and scenario != "arrivals":
            raise InputError("Give a scenario or a shop, not both.")
        self._now, shop = now, None if shop is None else _shops(shop, now)
        options = {"scenario": _scenario(scenario), "jobs": jobs, "shop": shop, "disturbances": disturbances}
        super().__init__(observation, render_mode, **options)

    def _open_case(self, seed: int, **options: Any) -> tuple[Case, Rollout]:
        if options["shop"] is None:
            scenario = replace(_scenario(options["scenario"]), jobs=options["jobs"], warm_up=0)
            shop, usual = Arrivals(scenario).shop(seed), scenario.disturbances
        elif options["scenario"] is not self._options["scenario"]:
            raise InputError('Give a scenario or a shop, not both. Add "shop": None to the options.')
        else:
            shop, usual = _drawn(options["shop"], self._now, seed), Disturbances()
        case = ShopToDispatch(shop, options["disturbances"] or usual, seed)
        return case, case.begin()

    def _result(self, case: ShopToDispatch, rollout: Simulation) -> tuple[float, dict[str, Any]]:
        return case.cost(rollout), {"measures": rollout.measures()}


class LiveFab(DispatchingEnv):
    """Dispatch a wafer fab for so many days. Rewards add up to minus the days that all lots together spend in it.

    The episode is then truncated, and `info["run"]` is what `simulate_fab` would return.
    """

    features = LOTS
    _has_an_end = False

    def __init__(
        self,
        fab: Fab | str | os.PathLike[str],
        *,
        days: float = 7,
        observation: str = "graph",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(observation, render_mode, fab=_fab(fab), days=days)

    def _open_case(self, seed: int, **options: Any) -> tuple[Case, Rollout]:
        case = FabToDispatch(_fab(options["fab"]), options["days"], seed)
        return case, case.begin()

    def _result(self, case: FabToDispatch, rollout: FabSimulation) -> tuple[float, dict[str, Any]]:
        return case.cost(rollout), {"run": case.result(rollout)}


def _shops(source: Shops, now: Any) -> list[Shop]:
    if isinstance(source, str | os.PathLike):
        return shops_at(source, now)
    shops = list(source) if isinstance(source, list | tuple) else [source]
    if not shops or not all(isinstance(shop, Shop) for shop in shops):
        raise InputError("shop= takes a Shop, a list of them, a file or a folder.")
    return shops


def _drawn(source: Shops, now: Any, seed: int) -> Shop:
    shops = _shops(source, now)
    return shops[seed % len(shops)]


def _scenario(source: Scenario | str | os.PathLike[str]) -> Scenario:
    if isinstance(source, Scenario):
        return source
    if isinstance(source, Shop) or (not is_scenario(str(source)) and os.path.exists(source)):  # noqa: PTH110
        raise InputError("This is not a scenario. A shop, its file or its folder goes in shop=.")
    return read_scenario(source)


def _fab(source: Fab | str | os.PathLike[str]) -> Fab:
    return source if isinstance(source, Fab) else read_fab(source)


gymnasium.register("graphshop/Static-v0", f"{__name__}:StaticShop")
gymnasium.register("graphshop/Live-v0", f"{__name__}:LiveShop")
gymnasium.register("graphshop/Fab-v0", f"{__name__}:LiveFab")
