"""The compiled network as a chooser."""

import numpy as np

from graphshop.dispatch.graph_view import VIEW
from graphshop.dispatch.network import Scratch, empty_scratch, forward, pack
from graphshop.dispatch.policy_file import PolicyFile
from graphshop.runtime.compiling import kernel
from graphshop.runtime.errors import InputError
from graphshop.runtime.records import table
from graphshop.shop.arrays import ShopArrays
from graphshop.simulate.chooser import DECISIONS_AT_ONCE, CompiledChooser
from graphshop.simulate.features import FEATURES
from graphshop.simulate.floor import Floor
from graphshop.simulate.front import look, room_for_machines
from graphshop.simulate.simulation import Simulation
from graphshop.simulate.world import World, begin, next_decision

NOT_LIVE = "This policy plans whole shops. One for live dispatching comes from `graphshop train --scenario`."


class LivePolicy(CompiledChooser):
    def __init__(self, file: PolicyFile) -> None:
        if file.design.features != FEATURES:
            raise InputError(NOT_LIVE)
        if not file.design.compiled:
            raise InputError("This policy has no compiled form. Open it with graphshop.learn.load_policy.")
        self._layers = pack(file.tensors, file.design.rounds)

    def scores(self, shop: ShopArrays, floor: Floor) -> np.ndarray:
        views, scratch = table(VIEW, 1), empty_scratch()
        look(shop, floor, room_for_machines(), views, 0)
        forward(self._layers, views, scratch)
        return scratch.scores[: floor.totals["candidates"][0]]

    def advance(self, simulation: Simulation) -> bool:
        room = room_for_machines(), table(VIEW, 1), empty_scratch()
        return _advance(simulation.shop, simulation.floor, simulation.world, self._layers, *room)


@kernel
def _advance(
    shop: ShopArrays,
    floor: Floor,
    world: World,
    layers: np.ndarray,
    machines: np.ndarray,
    views: np.ndarray,
    scratch: Scratch,
) -> bool:
    for _ in range(DECISIONS_AT_ONCE):
        if not next_decision(shop, floor, world):
            return True
        look(shop, floor, machines, views, 0)
        forward(layers, views, scratch)
        best = 0
        for candidate in range(floor.totals[0].candidates):
            best = candidate if scratch.scores[candidate] > scratch.scores[best] else best
        begin(shop, floor, world, floor.candidates[best])
    return False
