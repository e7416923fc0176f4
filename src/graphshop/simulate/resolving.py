"""Planning the jobs that are present by annealing, again after each surprise, and following that plan."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshop.dispatch.rules import Rule
from graphshop.dispatch.scorer import roll_out
from graphshop.search.annealing import anneal
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.parts import take_jobs
from graphshop.simulate.chooser import Chooser
from graphshop.simulate.floor import NONE, RUNNING, WAITING, Floor
from graphshop.simulate.simulation import Simulation

_ABSENCE = 5  # mean operations that a machine which is down or away is taken to stay so


@dataclass(frozen=True)
class Resolving(Chooser):
    effort: int = 20  # iterations for each operation

    def scores(self, shop: ShopArrays, floor: Floor) -> np.ndarray:
        return _by_plan(shop, floor, *self._plan(shop, floor))

    def run(self, simulation: Simulation) -> Simulation:
        planned_on = None
        while simulation.next_decision():
            shop, floor = simulation.shop, simulation.floor
            if planned_on != (known := (int(simulation.world.course["news"][0]), id(shop))):
                planned_on, plan = known, self._plan(shop, floor)
            simulation.take(int(_by_plan(shop, floor, *plan).argmax()))
        return simulation

    def _plan(self, shop: ShopArrays, floor: Floor) -> tuple[np.ndarray, np.ndarray]:
        """For each of the shop's operations, its planned start and machine."""
        present, sources = _snapshot(shop, floor)
        first = roll_out(present, Rule("mwkr" if present.makespan else "atcs"))
        found = anneal(present, first, iterations=self.effort * len(present.ops), seed=0).solution
        starts, machines = np.zeros(len(shop.ops)), np.full(len(shop.ops), NONE)
        starts[sources] = (found.times["setup_start"] - floor.totals["now"][0]) / present.mean_span
        machines[sources] = present.options["machine"][found.choice]
        return starts, machines


def _by_plan(shop: ShopArrays, floor: Floor, starts: np.ndarray, machines: np.ndarray) -> np.ndarray:
    """What is planned on this machine goes first; it takes another's work rather than stand idle."""
    ops = shop.options["op"][floor.candidates[: floor.totals["candidates"][0]]]
    return -starts[ops] - 1e9 * (machines[ops] != floor.totals["machine"][0])


def _snapshot(shop: ShopArrays, floor: Floor) -> tuple[ShopArrays, np.ndarray]:
    """What remains of the jobs that are present, as a shop to plan; and where its operations came from."""
    totals, chosen = (
        floor.totals[0],
        np.flatnonzero(np.isin(floor.jobs["state"], (WAITING, RUNNING)) & ~floor.jobs["cancelled"]),
    )
    status = floor.jobs[chosen]
    part, sources = take_jobs(shop, chosen, shop.jobs["first_op"][chosen] + status["steps"])
    part.jobs["ready"], part.ops["running"] = np.maximum(status["ready"], totals["now"]), False
    mean_span = float(part.ops["span"].mean()) or 1.0
    absent = floor.machines["away"] | (floor.machines["down_since"] != NONE)
    for job in np.flatnonzero(status["state"] == RUNNING):
        op, machine = part.ops[part.jobs["first_op"][job]], status["machine"][job]
        option = part.options[op["first_option"]]
        op["running"], op["setup"], option["family"], option["machine"] = True, 0, NONE, machine
        option["duration"] = (
            max(0, floor.machines["free"][machine] - totals["now"]) * shop.machines["availability"][machine]
        )
        op["end_option"] = op["first_option"] + 1
    part.options["duration"] += absent[part.options["machine"]] * int(_ABSENCE * mean_span)
    machines = shop.machines.copy()
    machines["mounted"] = floor.machines["mounted"]
    part = take_jobs(part, np.arange(len(chosen)))[0]  # drops the other options of what is running
    means: dict[str, Any] = {
        "mean_duration": float(part.ops["shortest"].mean()) or 1.0,
        "mean_price": float(part.jobs["price"].mean()) or 1.0,
    }
    return part._replace(machines=machines, makespan=bool(totals["dated"] == 0), mean_span=mean_span, **means), sources
