"""The part of a fab's graph that never changes: the routes' segments, and the edges between them and the families."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphshop.policy.fab_features import FAB
from graphshop.policy.shop_graph import MAX_FEATURES, ShopGraph, empty_graph
from graphshop.runtime.records import record, table
from graphshop.shop.fab import MINUTES_A_DAY, Fab
from graphshop.simulate.fab.capacity import loads, mean_time, tool_time

SEGMENT_HOURS = 3.0

# Edge weights fall by a factor of e over so many hours of processing.
_SHORT, _LONG, _WORK, _NEXT = 8.0, 20.0, 12.0, 4.0
_REACH = 2.5  # times those hours, beyond which there is no edge
_BATCH_REACH = 16.0  # hours
_NEXT_BATCH_REACH = 6.0
_FARTHEST = 40  # segments or steps that an edge may span
_BUSY = 0.8  # the load from which a family hears of the work that is coming
_YEAR = 365 * MINUTES_A_DAY

# Of a step. Lots from the step `first_within_reach` on are near enough to count towards a batch here.
PLACE = record(segment="i4", product="i4", hours_before="f4", bottleneck_work="f4", first_within_reach="i4")
SEGMENT = record(product="i4", batch="i4", lots="i4", hot_lots="i4")  # `batch` is the fewest lots in one, or 0
PRODUCT = record(hours="f8", releases="f8", lots="f8")  # of processing; an hour; in process


class Layout(NamedTuple):
    """The fields called `lots` are counted anew whenever the graph is drawn."""

    places: np.ndarray
    segments: np.ndarray
    products: np.ndarray


class _Edges(NamedTuple):
    """Each kind of node is numbered from 0 here."""

    senders: np.ndarray
    receivers: np.ndarray
    weights: np.ndarray

    def reversed(self, weights: np.ndarray) -> "_Edges":
        return _Edges(self.receivers, self.senders, weights)


class _Line(NamedTuple):
    """Steps or segments, one route after another."""

    product: np.ndarray
    at: np.ndarray  # the hours of processing before each

    def pairs(self, reach: float, stride: int = 1) -> _Edges:
        """From each to those after it on its route, with the hours between them as weights."""

        def each_offset() -> Iterator[_Edges]:
            for offset in range(stride, _FARTHEST + 1, stride):
                hours = self.at[offset:] - self.at[:-offset]
                (earlier,) = np.nonzero((self.product[offset:] == self.product[:-offset]) & (hours <= reach))
                yield _Edges(earlier, earlier + offset, hours[earlier])

        return _Edges(*map(np.concatenate, zip(*each_offset(), strict=True)))


def fab_graph(fab: Fab, width: int, candidates: int) -> tuple[Layout, ShopGraph]:
    """The graph with its edges and its constant features, and with room for so many candidates."""
    routes = _Routes(fab)
    segment, products = routes.segment, routes.products
    sizes = np.bincount(segment)
    firsts = sizes.cumsum() - sizes
    line = _Line(routes.line.product[firsts], np.bincount(segment, routes.line.at) / sizes)
    hours, batch = np.bincount(segment, routes.hours), routes.batch[firsts]
    batching, near_batch = _to_next_batch(line, batch)
    work = routes.to_families(_WORK, routes.tool_hours * (routes.load[routes.family] >= _BUSY))
    following = routes.to_families(_NEXT, routes.sampling)
    relations = [
        *_near(line, hours),
        *_far(line),
        batching,
        work._replace(weights=work.weights / routes.tools[work.receivers]),
        work.reversed(work.weights * 0.1 / (1 - np.minimum(routes.load, 0.95))[work.receivers]),
        following.reversed(following.weights),
    ]
    counts = len(sizes), len(fab.families), len(products)
    graph = empty_graph(FAB, counts, [len(edges.weights) for edges in relations], width=width)
    _write_edges(graph, relations)
    rows = graph.nodes[graph.kinds["first"][0] :][: len(sizes)]
    columns = list(FAB.kinds["segment"])
    rows[:, columns.index("progress")] = line.at / products["hours"][line.product]
    rows[:, columns.index("before_batch")], rows[:, columns.index("near_batch")] = near_batch > 0, near_batch
    layout = Layout(routes.places(), table(SEGMENT, len(sizes), product=line.product, batch=batch), products)
    room = candidates + 3  # the network reads four rows at a time
    links = np.zeros((room, len(FAB.links)), np.int32)
    return layout, graph._replace(candidates=np.zeros((room, MAX_FEATURES), np.float32), links=links)


class _Routes:
    """The steps of all routes as arrays, in the order of a running fab's. Times are for a lot of the mean size."""

    def __init__(self, fab: Fab) -> None:
        steps = [step for route in fab.routes.values() for step in route]
        lengths = np.array([len(route) for route in fab.routes.values()])
        wafers = float(np.mean([order.wafers for order in fab.orders] + [lot.wafers for lot in fab.initial_lots]))
        numbers = {name: number for number, name in enumerate(fab.family)}
        self.family = np.array([numbers[step.family] for step in steps])
        self.tools = np.array([family.tools for family in fab.families])
        self.load = np.array(list(loads(fab, 0, _YEAR).values()))
        self.sampling = np.array([step.sampling for step in steps])
        self.batch = np.array([max(1, np.ceil(step.batch[0] / wafers)) if step.batch else 0 for step in steps], int)
        minutes = np.array([mean_time(step, fab.family[step.family]) for step in steps]) @ (1, wafers)
        self.hours = np.maximum(minutes * self.sampling / 60, 1e-6)
        self.tool_hours = self.sampling * [tool_time(step, fab.family[step.family], 1, wafers) / 60 for step in steps]

        product, self._firsts = np.repeat(np.arange(len(lengths)), lengths), lengths.cumsum() - lengths
        self.line = _Line(product, self._before(self.hours, product))
        releases = dict.fromkeys(fab.routes, 0.0)
        for order in fab.orders:
            releases[order.product] += order.lots_between(0, _YEAR) * 60 / _YEAR
        self.products = table(
            PRODUCT, len(lengths), hours=np.bincount(product, self.hours), releases=list(releases.values())
        )
        at_batch = (self.batch[1:] > 0) | (self.batch[:-1] > 0)
        cuts = at_batch | (np.diff(product) != 0) | (np.diff(self.line.at // SEGMENT_HOURS) != 0)
        self.segment = np.r_[0, cuts.cumsum()]

    def places(self) -> np.ndarray:
        product = self.line.product
        # The high power singles out the few families that limit the fab's output.
        work = self.tool_hours * ((self.load / max(self.load.max(), 1e-9)) ** 32 / self.tools)[self.family]
        totals = np.bincount(product, work)
        left = (totals[product] - self._before(work, product)) / max(totals.mean(), 1e-9)
        elapsed = self.hours.cumsum() - self.hours
        within_reach = np.searchsorted(elapsed + self.hours, elapsed - _NEXT_BATCH_REACH)
        return table(
            PLACE,
            len(work),
            segment=self.segment,
            product=product,
            hours_before=self.line.at,
            bottleneck_work=left,
            first_within_reach=np.maximum(within_reach, self._firsts[product]),
        )

    def to_families(self, scale: float, amounts: np.ndarray) -> _Edges:
        """From each segment to the families that a lot in it will visit, by those steps' amounts and nearness."""
        here, later, hours = self.line.pairs(_REACH * scale)
        weights = amounts[later] * np.exp((self.hours[here] - hours) / scale)
        keys, edge = np.unique(self.segment[here] * len(self.tools) + self.family[later], return_inverse=True)
        segments, families = np.divmod(keys, len(self.tools))
        means = np.bincount(edge, weights) / np.bincount(self.segment)[segments]
        return _Edges(segments[means > 0], families[means > 0], means[means > 0])

    def _before(self, amounts: np.ndarray, product: np.ndarray) -> np.ndarray:
        """For each step, the sum over the earlier steps of its route."""
        sums = amounts.cumsum() - amounts
        return sums - sums[self._firsts][product]


def _along_routes(line: _Line, scale: float, stride: int) -> Iterator[_Edges]:
    """Edges from earlier segments, and then from later ones. Each segment also has one from itself, of half weight."""
    earlier, later, distance = line.pairs(_REACH * scale, stride)
    own = np.arange(len(line.at))
    weights = np.r_[np.full(len(own), 0.5), np.exp(-distance / scale)]
    for senders, receivers in ((earlier, later), (later, earlier)):
        yield _Edges(np.r_[own, senders], np.r_[own, receivers], weights)


def _near(line: _Line, hours: np.ndarray) -> Iterator[_Edges]:
    """They make a mean for a segment of the usual length."""
    for edges in _along_routes(line, _SHORT, 1):
        # At a route's ends, a mean over very few hours would be mostly chance.
        covered = np.maximum(np.bincount(edges.receivers, edges.weights * hours[edges.senders]), _SHORT / 2)
        yield edges._replace(weights=edges.weights * SEGMENT_HOURS / covered[edges.receivers])


def _far(line: _Line) -> Iterator[_Edges]:
    """They make a mean of what the near edges have already smoothed, so every third segment is enough."""
    for edges in _along_routes(line, _LONG, 3):
        yield edges._replace(weights=edges.weights / np.bincount(edges.receivers, edges.weights)[edges.receivers])


def _to_next_batch(line: _Line, batch: np.ndarray) -> tuple[_Edges, np.ndarray]:
    """The edges into each segment from itself and those up to the next batch step; and how near that step is."""
    own, (batches,) = np.arange(len(batch)), np.nonzero(batch)
    target = np.r_[batches, len(batch) - 1][np.searchsorted(batches, own)]
    hours = line.at[target] - line.at
    heads_there = (batch == 0) & (batch[target] > 0) & (line.product[target] == line.product) & (hours < _BATCH_REACH)
    earlier, later, _ = line.pairs(_BATCH_REACH)
    senders, receivers = np.r_[own, later], np.r_[own, earlier]
    kept = heads_there[receivers] & (senders <= target[receivers])
    edges = _Edges(senders[kept], receivers[kept], 1 / batch[target[receivers[kept]]])
    return edges, heads_there * (1 - hours / _BATCH_REACH)


def _write_edges(graph: ShopGraph, relations: list[_Edges]) -> None:
    firsts = dict(zip(FAB.kinds, graph.kinds["first"].tolist(), strict=True))
    for span, (sender, receiver), edges in zip(graph.relations, FAB.relations.values(), relations, strict=True):
        span["count"] = len(edges.weights)
        rows = graph.edges[span["first"] :][: span["count"]]
        rows["sender"], rows["receiver"] = edges.senders + firsts[sender], edges.receivers + firsts[receiver]
        rows["weight"] = edges.weights
