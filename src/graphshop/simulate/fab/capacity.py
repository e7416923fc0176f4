"""What the tables imply without a simulation: raw process times, and the load on each tool family."""

from collections.abc import Sequence

from graphshop.shop.fab import Fab, Family, Step


def mean_time(step: Step, family: Family) -> tuple[float, float]:
    """Load, processing and unload: the minutes for the lot, and those for each of its wafers."""
    handling = family.load + family.unload
    if not step.per_wafer:
        return handling + step.time.mean, 0.0
    if step.interval is None:
        return handling, step.time.mean
    return handling + step.time.mean - step.interval, step.interval


def visits(route: Sequence[Step]) -> list[float]:
    """How often a lot does each step on average, with sampling and rework."""
    counts, returning = [0.0] * len(route), [0.0] * len(route)
    passing = 0.0  # the reworked lots that will come through this step again
    for position in reversed(range(len(route))):
        step = route[position]
        back = step.sampling * step.rework[1] if step.rework else 0.0
        reached = (1 + passing) / (1 - back)
        if step.rework:
            returning[step.rework[0]] += reached * back
        passing += reached * back - returning[position]
        counts[position] = reached * step.sampling
    return counts


def raw_process_time(fab: Fab, product: str, wafers: float) -> float:
    """The mean minutes that a lot would take if it never waited, transport included and setups not."""
    route, minutes = fab.routes[product], 0.0
    origins: dict[str, float] = {}  # the chance that the lot comes from each location
    for step, count in zip(route, visits(route), strict=True):
        family = fab.family[step.family]
        per_lot, per_wafer = mean_time(step, family)
        trips = ((chance, fab.transport.get((origin, family.location))) for origin, chance in origins.items())
        minutes += count * (per_lot + per_wafer * wafers + sum(chance * trip.mean for chance, trip in trips if trip))
        origins = {origin: chance * (1 - step.sampling) for origin, chance in origins.items() if step.sampling < 1}
        origins[family.location] = origins.get(family.location, 0.0) + step.sampling
    return minutes


def loads(fab: Fab, start: float, end: float) -> dict[str, float]:
    """For each family, the work released between two times as a share of its tools' time after outages.

    Setups are left out and batches are taken to be full, so a family at 1 or more cannot keep up under any rule.
    """
    lots, wafers = dict.fromkeys(fab.routes, 0.0), dict.fromkeys(fab.routes, 0.0)  # released in a minute
    for order in fab.orders:
        rate = order.lots_between(start, end) / (end - start)
        lots[order.product] += rate
        wafers[order.product] += rate * order.wafers
    work, handled = dict.fromkeys(fab.family, 0.0), dict.fromkeys(fab.family, 0.0)
    for product, route in fab.routes.items():
        for step, count in zip(route, visits(route), strict=True):
            work[step.family] += count * tool_time(step, fab.family[step.family], lots[product], wafers[product])
            handled[step.family] += count * wafers[product]
    return {name: _load(family, work[name], handled[name]) for name, family in fab.family.items()}


def tool_time(step: Step, family: Family, lots: float, wafers: float) -> float:
    """The least time that a step takes of its tools, for so many lots with so many wafers in all."""
    per_lot, per_wafer = mean_time(step, family)
    if step.batch:
        return per_lot * wafers / step.batch[1]
    held = per_lot * lots + per_wafer * wafers
    if family.capacity == 1:
        return held
    # A cascading tool is held back by the interval between starts, or by the number of lots that it has room for.
    gap = step.time.mean if step.interval is None else step.interval
    return max(gap * (wafers if step.per_wafer else lots), held / family.capacity)


def _load(family: Family, work: float, wafers: float) -> float:
    lost = 0.0
    for outage in family.outages:
        between, duration = outage.between.mean, outage.duration.mean
        if outage.kind == "wafers":
            lost += wafers / family.tools * duration / between
        else:
            lost += duration / (between + duration if outage.kind == "breakdown" else between)
    return work / family.tools / max(1 - lost, 0.01)
