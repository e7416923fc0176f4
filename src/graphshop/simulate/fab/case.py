"""A run of a fab as an episode."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from graphshop.dispatch.decision import Rollout
from graphshop.dispatch.rules import Rule
from graphshop.shop.fab import MINUTES_A_DAY, Fab
from graphshop.simulate.cases import Case
from graphshop.simulate.fab import view  # noqa: F401 (registers the view of a fab)
from graphshop.simulate.fab.capacity import raw_process_time
from graphshop.simulate.fab.methods import open_method
from graphshop.simulate.fab.own_rule import FabDescriber
from graphshop.simulate.fab.results import FabRun
from graphshop.simulate.fab.simulation import FabSimulation, refuse_bad_days
from graphshop.simulate.fab.state import TICKS_A_DAY

_MONTH = 30  # days


class FabToDispatch(Case):
    """Its cost is the days that all lots together spend in the fab, which by Little's law stands for cycle time."""

    def __init__(self, fab: Fab, days: float, seed: int) -> None:
        refuse_bad_days(fab, days, 0)
        self.fab, self._days, self._seed, self.describer = fab, days, seed, FabDescriber(fab)
        self.operations = days * visits_a_day(fab)

    @cached_property
    def unit_of_cost(self) -> float:
        fab = self.fab
        each = [raw_process_time(fab, lot.product, lot.wafers) / len(fab.routes[lot.product]) for lot in fab.orders]
        return float(np.mean(each)) / MINUTES_A_DAY

    def begin(self, *, non_delay: bool = False) -> FabSimulation:
        """The tables' ranking does not narrow the candidates, just as under a pure rule."""
        method = open_method(Rule("fifo"), self.fab)._replace(name="policy")
        return FabSimulation(self.fab, method, self._seed, self._days)

    def projected_cost(self, rollout: FabSimulation) -> float:
        return float(rollout.state.run_state["lot_time"][0]) / TICKS_A_DAY

    def cost(self, rollout: FabSimulation) -> float:
        return self.projected_cost(rollout)

    def result(self, rollout: FabSimulation) -> FabRun:
        return rollout.result()

    def by_rules(self) -> Iterator[Rollout]:
        simulation = FabSimulation(self.fab, open_method("rule:fab", self.fab), self._seed, self._days)
        simulation.run()
        yield simulation


def visits_a_day(fab: Fab) -> float:
    """About how many steps the fab must do to keep up with its first month's releases."""
    released = (order.lots_between(0, _MONTH * MINUTES_A_DAY) * len(fab.routes[order.product]) for order in fab.orders)
    return sum(released) / _MONTH
