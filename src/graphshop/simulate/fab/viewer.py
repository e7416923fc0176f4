"""What a policy sees of the whole fab. It looks once a simulated hour."""

from typing import NamedTuple

import numpy as np

from graphshop.policy.fab_features import FAB
from graphshop.policy.shop_graph import ShopGraph, redraw
from graphshop.runtime.compiling import helper, subroutine
from graphshop.runtime.records import record, table
from graphshop.shop.fab import Fab
from graphshop.simulate.fab.graph import SEGMENT_HOURS, fab_graph
from graphshop.simulate.fab.process import FabSituation
from graphshop.simulate.fab.state import NONE, ON_TOOL, TICKS_A_MINUTE, UNUSED, FabView

TICKS_AN_HOUR = 60 * TICKS_A_MINUTE
SEGMENTS, FAMILIES, PRODUCTS = range(len(FAB.kinds))
_DENSITY, _LOTS, _SPARE_LOTS, _HOT_LOTS, _PROGRESS, _BEFORE_BATCH, _NEAR_BATCH = range(len(FAB.kinds["segment"]))
_QUEUE, _WAIT, _DOWN = range(len(FAB.kinds["family"]))
_X_FACTOR, _LENGTH = range(len(FAB.kinds["product"]))

_CLOCK = record(next_drawing="i8", decisions="i8", x_factor="f8")
_LISTING = record(decision="i8", candidate="i8")  # where a lot was last a candidate
_SETUP_COUNTS = record(lots="i4", tools="i4")


class FabViewer(NamedTuple):
    places: np.ndarray
    segments: np.ndarray
    products: np.ndarray
    clock: np.ndarray  # one record
    listings: np.ndarray  # for each step, and for lots without and with a dedication
    setups: np.ndarray  # the counts for the family that is choosing


def open_viewer(fab: Fab, steps: np.ndarray, width: int) -> tuple[FabViewer, ShopGraph]:
    # A step gives at most two candidates, one with a dedication and one without. Waiting is one more.
    layout, graph = fab_graph(fab, width, candidates=2 * int(np.bincount(steps["family"]).max()) + 1)
    setups = table(_SETUP_COUNTS, steps["setup"].max() + 1)
    return FabViewer(*layout, table(_CLOCK, 1), np.zeros((len(steps), 2), _LISTING), setups), graph


@redraw.register(FabViewer)
@helper
def _redraw(viewer: FabViewer, situation: FabSituation, graph: ShopGraph) -> bool:
    now = situation.fab.run_state[0].now
    if now < viewer.clock[0].next_drawing:
        return False
    viewer.clock[0].next_drawing = now + TICKS_AN_HOUR
    _draw_nodes(viewer, situation.fab, graph)
    return True


@subroutine
def _draw_nodes(viewer: FabViewer, fab: FabView, graph: ShopGraph) -> None:
    _count_lots(viewer, fab)
    _draw_products(viewer, graph)
    for index in range(len(viewer.segments)):
        segment, row = viewer.segments[index], graph.nodes[graph.kinds[SEGMENTS].first + index]
        product = viewer.products[segment.product]
        density = segment.lots / (product.lots * SEGMENT_HOURS / product.hours + 0.3)
        row[_DENSITY], row[_LOTS] = density / (1 + density / 12), segment.lots / 10
        row[_SPARE_LOTS] = (segment.lots % segment.batch if segment.batch else segment.lots) / 10
        row[_HOT_LOTS] = segment.hot_lots > 0 and segment.lots < segment.batch
    for index in range(len(fab.families)):
        family, row = fab.families[index], graph.nodes[graph.kinds[FAMILIES].first + index]
        down, hours = 0, max(family.queued_work, 0.0) / TICKS_AN_HOUR
        for tool in range(family.first_tool, family.first_tool + family.tools):
            down += fab.tools[tool].outage != NONE
        row[_QUEUE], row[_WAIT] = hours / family.tools, hours / (hours + 3 * (family.tools - down + 0.3))
        row[_DOWN] = down / family.tools


@helper
def _count_lots(viewer: FabViewer, fab: FabView) -> None:
    """A lot on a tool counts at its next step, which is where it can still be hurried or held up."""
    for segment in viewer.segments:
        segment.lots = segment.hot_lots = 0
    for product in viewer.products:
        product.lots = 0
    for lot in fab.lots:
        if lot.state != UNUSED:
            place = viewer.places[min(lot.step + (lot.state == ON_TOOL), fab.steps[lot.step].last)]
            viewer.segments[place.segment].lots += 1
            viewer.segments[place.segment].hot_lots += lot.weight > 1
            viewer.products[place.product].lots += 1


@helper
def _draw_products(viewer: FabViewer, graph: ShopGraph) -> None:
    """By Little's law, lots in process over the rate of release are the cycle time."""
    lots = least_lots = hours = 0.0
    for product in viewer.products:
        lots += product.lots
        least_lots += product.releases * product.hours
        hours += product.hours / len(viewer.products)
    x_factor = viewer.clock[0].x_factor = min(max((lots + 1) / (least_lots + 1), 1.0), 10.0)
    for index in range(len(viewer.products)):
        product, row = viewer.products[index], graph.nodes[graph.kinds[PRODUCTS].first + index]
        row[_X_FACTOR] = min(max(np.log((product.lots + 5) / (x_factor * product.releases * product.hours + 5)), -1), 1)
        row[_LENGTH] = min(max(np.log(product.hours / hours), -1), 1)
