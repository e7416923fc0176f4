"""The seam between a running shop and whatever ranks a free machine's candidates."""

from abc import ABC, abstractmethod

import numpy as np

from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.floor import Floor
from graphshop.simulate.simulation import Simulation

DECISIONS_AT_ONCE = 1000  # then a kernel returns, so that Ctrl-C works


class Chooser(ABC):
    @abstractmethod
    def scores(self, shop: ShopArrays, floor: Floor) -> np.ndarray:
        """Of the floor's candidates, highest best. It may reorder them, and score only the first few."""

    def run(self, simulation: Simulation) -> Simulation:
        """To the end. Compiled choosers replace this loop with a kernel."""
        while simulation.next_decision():
            simulation.take(int(self.scores(simulation.shop, simulation.floor).argmax()))
        return simulation


class CompiledChooser(Chooser):
    @abstractmethod
    def advance(self, simulation: Simulation) -> bool:
        """Take up to DECISIONS_AT_ONCE decisions; return whether the jobs at hand have run out."""

    def run(self, simulation: Simulation) -> Simulation:
        while not self.advance(simulation) or simulation.refill():
            pass
        return simulation
