"""Lay a fab out as arrays for the kernels, at time zero."""

import copy
import zlib
from collections.abc import Callable, Sequence

import numpy as np

from graphshop.dispatch.decision import empty_decision
from graphshop.runtime.records import joined, table
from graphshop.shop.fab import Distribution, Fab, Family, Step
from graphshop.simulate.fab import state
from graphshop.simulate.fab.capacity import mean_time
from graphshop.simulate.fab.events import LAST_EVENT, NEVER, OWNER_BITS
from graphshop.simulate.fab.state import NONE, TICKS_A_MINUTE, FabState

# The ranks that narrow a family's candidates, and the one that `rule:fab` then scores them by.
Ranking = Callable[[Family], tuple[Sequence[str], str]]

_SPARE_LOTS = 256
_RESULT_ROWS, _TRACE_ROWS = 4096, 65_536


def initial_state(fab: Fab, ranking: Ranking, seed: int, *, traced: bool = False) -> FabState:
    starts = np.cumsum([0, *map(len, fab.routes.values())]).tolist()
    first_steps = dict(zip(fab.routes, starts, strict=False))
    steps, changes = _steps(fab, first_steps)
    families, trips = _families(fab, steps, ranking)
    tools, outages = _tools(fab, families, seed)
    orders, lots = _orders(fab, first_steps, seed), _initial_lots(fab, first_steps)
    # A lot is still to come to the step at which it starts, and to every later step of that route.
    for rows, counts, field in ((orders, orders["total"], "first_step"), (lots, 1, "step")):
        joining = np.zeros(len(steps), np.int64)
        np.add.at(joining, rows[field], counts)
        steps["to_come"] += np.concatenate([route.cumsum() for route in np.split(joining, starts[1:-1])])
    # The first event of each outage calendar, order and lot. A sorted array is a valid heap.
    times = np.concatenate(
        [
            np.where(outages["kind"] == state.BY_WAFERS, NEVER, outages["due"]),
            np.where(orders["total"] > 0, np.rint(orders["next_release"]).astype(np.int64), NEVER),
            np.zeros(len(lots), np.int64),
        ]
    )
    events = np.sort((times << OWNER_BITS | np.arange(len(times)))[times < NEVER])
    run_state = table(state.RUN_STATE, 1, heap_size=len(events), first_unused=NONE, first_arrived=NONE, filling=NONE)
    run_state["released"] = run_state["in_process"] = len(lots)
    mean_duration = max(1.0, float(np.mean(steps["duration"] @ (1, np.r_[orders["wafers"], lots["wafers"]].mean()))))
    laid_out = FabState(
        steps=steps,
        changes=changes,
        trips=trips,
        families=families,
        tools=tools,
        outages=outages,
        orders=orders,
        lots=lots,
        futures=table(state.LOT_FUTURE, len(lots), random=_seeds(seed, "initial lots", len(lots))),
        dedications=np.full((len(lots), steps["dedication"].max() + 1), NONE, np.int32),
        heap=np.concatenate([[0], events, np.full(len(times) - len(events) + 2, LAST_EVENT)]),
        called=np.zeros(2 ** len(tools).bit_length(), np.int32),
        results=table(state.RESULT, _RESULT_ROWS),
        visits=table(state.VISIT, _TRACE_ROWS * traced),
        stoppages=table(state.STOPPAGE, _TRACE_ROWS * traced),
        run_state=run_state,
        decision=empty_decision(len(lots), mean_duration, mean_duration),
    )
    return with_more_lots(laid_out)


def with_more_lots(fab: FabState) -> FabState:
    """Once all its records of lots are in use: the same fab with room for a quarter more."""
    old, added = len(fab.lots), len(fab.lots) // 4 + _SPARE_LOTS
    fab = fab._replace(
        lots=joined([fab.lots, table(state.LOT, added, state=state.UNUSED, next=[*range(old + 1, old + added), NONE])]),
        futures=joined([fab.futures, table(state.LOT_FUTURE, added)]),
        dedications=np.pad(fab.dedications, ((0, added), (0, 0))),
        heap=np.pad(fab.heap, (0, added), constant_values=LAST_EVENT),
        decision=empty_decision(old + added)._replace(header=fab.decision.header),
    )
    fab.run_state["first_unused"] = old
    return fab


def with_another_future(fab: FabState, seed: int) -> FabState:
    """A copy of a running fab, in which all that is yet to be drawn comes from this seed."""
    fab = copy.deepcopy(fab)
    for name, rows in (("later outages", fab.outages), ("later orders", fab.orders), ("later steps", fab.futures)):
        rows["random"] = _seeds(seed, name, len(rows))
    return fab


def _ticks(minutes: float) -> int:
    return round(minutes * TICKS_A_MINUTE)


def _draw(distribution: Distribution, scale: float = TICKS_A_MINUTE) -> tuple[float, float, float]:
    return distribution.mean * scale, distribution.half_width * scale, distribution.kind == "exponential"


def _seeds(seed: int, name: str, count: int) -> np.ndarray:
    """A random state each for the first `count` things of a kind. Adding more leaves these as they are."""
    return np.random.SeedSequence([seed % 2**64, zlib.crc32(name.encode())]).generate_state(count, np.uint64)[:, None]


def _steps(fab: Fab, first_steps: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    every_step = [step for route in fab.routes.values() for step in route]
    setups = {name: number for number, name in enumerate(dict.fromkeys(step.setup for step in every_step)) if name}
    leading_to: dict[str, list[tuple[int, int]]] = {name: [] for name in setups}
    for (before, after), minutes in fab.setups.items():
        if after in setups and (before is None or before in setups):
            leading_to[after].append((NONE if before is None else setups[before], _ticks(minutes)))
    changes: list[tuple[int, int]] = []
    spans = {}
    for name, rows in leading_to.items():
        spans[name] = len(changes), len(changes) + len(rows)
        changes += sorted(rows, reverse=True)
    families = {name: number for number, name in enumerate(fab.family)}
    routes = [_route(fab, route, first_steps[product]) for product, route in fab.routes.items()]
    steps = joined(routes)
    steps["family"] = [families[step.family] for step in every_step]
    steps["setup"] = [setups[step.setup] if step.setup else NONE for step in every_step]
    tabled = [spans[step.setup] if step.setup and step.setup_time is None else (0, 0) for step in every_step]
    steps["first_change"], steps["end_change"] = np.transpose(tabled)
    return steps, np.array(changes, state.CHANGE)


def _route(fab: Fab, route: Sequence[Step], first: int) -> np.ndarray:
    columns = {later: column for column, later in enumerate({step.dedicates for step in route} - {None})}
    durations = np.array([mean_time(step, fab.family[step.family]) for step in route]) * TICKS_A_MINUTE
    expected = durations * [[step.sampling] for step in route]
    return table(
        state.STEP,
        len(route),
        last=first + len(route) - 1,
        time=[_draw(step.time) for step in route],
        per_wafer=[step.per_wafer for step in route],
        interval=[NONE if step.interval is None else step.interval * TICKS_A_MINUTE for step in route],
        sampling=[step.sampling for step in route],
        rework=[step.rework[1] if step.rework else 0 for step in route],
        rework_to=[first + step.rework[0] if step.rework else NONE for step in route],
        limit_to=[first + step.limit[0] if step.limit else NONE for step in route],
        limit=[_ticks(step.limit[1]) if step.limit else 0 for step in route],
        duration=durations,
        tail=expected[::-1].cumsum(0)[::-1] - expected,
        own_setup_time=[NONE if step.setup_time is None else _ticks(step.setup_time) for step in route],
        minimum_run=[fab.family[step.family].minimum_runs.get(step.setup or "", 0) for step in route],
        dedication=[columns.get(position, NONE) for position in range(len(route))],
        dedicates=[columns.get(step.dedicates, NONE) for step in route],
        batch_min=[step.batch[0] if step.batch else 0 for step in route],
        batch_max=[step.batch[1] if step.batch else 0 for step in route],
    )


def _families(fab: Fab, steps: np.ndarray, ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    places = {name: number for number, name in enumerate(dict.fromkeys(family.location for family in fab.families))}
    trips = np.zeros((len(places), len(places)), state.TRIP)
    for (origin, destination), time in fab.transport.items():
        trips["time"][places[origin], places[destination]] = _draw(time)
    counts = np.array([family.tools for family in fab.families])
    families = table(
        state.FAMILY,
        len(counts),
        first_waiting=NONE,
        last_waiting=NONE,
        first_free=counts.cumsum() - counts,
        last_free=counts.cumsum() - 1,
        first_tool=counts.cumsum() - counts,
        tools=counts,
        location=[places[family.location] for family in fab.families],
        capacity=[family.capacity for family in fab.families],
        wake_least_setup=[family.wake_least_setup for family in fab.families],
        load=[_ticks(family.load) for family in fab.families],
        unload=[_ticks(family.unload) for family in fab.families],
    )
    restricting = (steps["batch_min"] > 0) | (steps["dedication"] != NONE) | (steps["minimum_run"] > 0)
    families["restricted"][steps["family"][restricting]] = True
    families["has_changes"][steps["family"][steps["end_change"] > steps["first_change"]]] = True
    families["has_setups"][steps["family"][steps["setup"] != NONE]] = True
    for row, family in zip(families, fab.families, strict=True):
        narrowing, last = ranking(family)
        row["shortlist_ranks"] = len(narrowing)
        row["ranks"][: len(narrowing) + 1] = [state.RANKS.index(rank) for rank in (*narrowing, last)]
    return families, trips


def _tools(fab: Fab, families: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    family = np.repeat(np.arange(len(families)), families["tools"])
    numbers, calendars = np.arange(len(family)), np.array([len(each.outages) for each in fab.families])[family]
    tools = table(
        state.TOOL,
        len(family),
        family=family,
        is_free=True,
        previous_free=np.where(numbers == families["first_free"][family], NONE, numbers - 1),
        next_free=np.where(numbers == families["last_free"][family], NONE, numbers + 1),
        first_held=NONE,
        setup=NONE,
        outage=NONE,
        first_outage=calendars.cumsum() - calendars,
        end_outage=calendars.cumsum(),
    )
    outages = joined([_outages(each, seed) for each in fab.families])
    outages["tool"] = np.repeat(numbers, calendars)
    return tools, outages


def _outages(family: Family, seed: int) -> np.ndarray:
    outages = np.zeros((family.tools, len(family.outages)), state.OUTAGE)
    for copies, outage in zip(outages.T, family.outages, strict=True):
        scale = 1 if outage.kind == "wafers" else TICKS_A_MINUTE
        seeds = _seeds(seed, f"{family.name}/{outage.name}", 2 * family.tools)
        copies["kind"], copies["random"] = state.OUTAGE_KINDS.index(outage.kind), seeds[::2]
        copies["between"], copies["duration"] = _draw(outage.between, scale), _draw(outage.duration)
        mean, half_width, exponential = _draw(outage.first, scale)
        chances = ((seeds[1::2, 0] >> np.uint64(12)) + 0.5) * 2.0**-52
        first = -mean * np.log(chances) if exponential else mean + half_width * (2 * chances - 1)
        if outage.kind != "breakdown":  # staggered, so that a family's tools do not all stop together
            first = first * np.arange(1, family.tools + 1) / family.tools
        copies["due"] = np.ceil(np.minimum(first, NEVER).round(6))
    return outages.ravel()


def _weights(fab: Fab, priorities: Sequence[int]) -> list[float]:
    """For the rules that weigh jobs: a lot's priority as a multiple of the lowest, or plus 1 if that is 0."""
    lowest = min({order.priority for order in fab.orders} | {lot.priority for lot in fab.initial_lots})
    return [priority / lowest if lowest else priority + 1 for priority in priorities]


def _orders(fab: Fab, first_steps: dict[str, int], seed: int) -> np.ndarray:
    orders = fab.orders
    lead_times = [Distribution(order.lead_time, "uniform", order.lead_time * fab.due_spread) for order in orders]
    return table(
        state.ORDER,
        len(orders),
        first_step=[first_steps[order.product] for order in orders],
        priority=[order.priority for order in orders],
        weight=_weights(fab, [order.priority for order in orders]),
        wafers=[order.wafers for order in orders],
        lots=[order.lots for order in orders],
        total=[order.lots * order.releases for order in orders],
        next_release=[order.start * TICKS_A_MINUTE for order in orders],
        interval=np.reshape([_draw(order.interval) for order in orders], (-1, 3)),
        lead_time=np.reshape([_draw(lead_time) for lead_time in lead_times], (-1, 3)),
        random=_seeds(seed, "orders", len(orders)),
    )


def _initial_lots(fab: Fab, first_steps: dict[str, int]) -> np.ndarray:
    lots = fab.initial_lots
    return table(
        state.LOT,
        len(lots),
        state=state.MOVING,
        serial=np.arange(len(lots)),
        order=NONE,
        limit_to=NONE,
        step=[first_steps[lot.product] + lot.step for lot in lots],
        priority=[lot.priority for lot in lots],
        weight=_weights(fab, [lot.priority for lot in lots]),
        wafers=[lot.wafers for lot in lots],
        due=[_ticks(lot.due) for lot in lots],
    )
