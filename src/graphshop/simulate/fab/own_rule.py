"""A user's own rule for a fab, as a Python function of one candidate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from graphshop.dispatch.own_rule import Candidate, scores_of
from graphshop.dispatch.scorer import Scorer, Scoring
from graphshop.runtime.compiling import kernel
from graphshop.runtime.records import record, table
from graphshop.runtime.references import by_reference
from graphshop.shop.fab import Fab, Step
from graphshop.shop.model import Job, Machine, Operation
from graphshop.simulate.fab.capacity import mean_time
from graphshop.simulate.fab.names import Names
from graphshop.simulate.fab.process import FabSituation
from graphshop.simulate.fab.queues import start_times
from graphshop.simulate.fab.state import NONE, TICKS_A_MINUTE

_TICKS_A_SECOND = TICKS_A_MINUTE // 60
_JOBS_KEPT = 20_000
_OFFER = record(
    serial="i8", order="i8", number="i8", release="i8", due="i8", weight="f8", step="i8", steps="i8", wafers="i8",
    priority="i8", deadline="i8", ready="i8", setup_start="i8", setup="i8", start="i8", duration="i8", work="f8",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class FabCandidate(Candidate):
    """A lot that a free tool could take. Times are in seconds from the run's start, and durations are means."""

    now: int
    product: str
    priority: int
    wafers: int
    tool_family: str
    setup: int  # the time of the setup that it needs on this tool
    deadline: int | None  # of its open queue-time limit


class OwnFabRule(Scorer):
    def __init__(self, fab: Fab, priority: Callable[[FabCandidate], float]) -> None:
        self._fab, self._priority = fab, priority

    def scoring(self, situation: FabSituation) -> Scoring:
        describer = FabDescriber(self._fab)
        return lambda situation: scores_of(self._priority, describer.candidates(situation))


class FabDescriber:
    """Shows lots, steps and tools as a shop's jobs, operations and machines, so that one function serves both."""

    def __init__(self, fab: Fab) -> None:
        self._fab, self.names = fab, Names(fab)
        self._machines = [Machine(f"{family.name}#{number}") for family, number in self.names.tools]
        self._tools: dict[str, list[str]] = {name: [] for name in fab.family}
        for (family, _), machine in zip(self.names.tools, self._machines, strict=True):
            self._tools[family.name].append(machine.name)
        self._route, self._job = cache(self._new_route), lru_cache(_JOBS_KEPT)(self._new_job)

    def candidates(self, situation: FabSituation) -> list[FabCandidate]:
        now, tool, *_ = situation.decision.header[0].item()
        return [self._candidate(now // _TICKS_A_SECOND, tool, offer) for offer in offers_of(situation).tolist()]

    def _candidate(self, now: int, tool: int, offer: tuple) -> FabCandidate:
        index, steps, wafers, priority, deadline, ready, setup_start, setup, start, duration, work = offer[6:]
        product, step = self.names.steps[index]
        job = self._job(product, wafers, *offer[:6])
        return FabCandidate(
            job=job,
            operation=job.operations[-steps],
            machine=self._machines[tool],
            ready=ready,
            setup_start=setup_start,
            start=start,
            end=start + duration,
            duration=duration,
            remaining_work=work,
            remaining_operations=steps,
            now=now,
            product=product,
            priority=priority,
            wafers=wafers,
            tool_family=step.family,
            setup=setup,
            deadline=None if deadline == NONE else deadline,
        )

    def _new_job(
        self, product: str, wafers: int, serial: int, order: int, number: int, release: int, due: int, weight: float
    ) -> Job:
        name = self.names.lot(serial, order, number)
        return Job(name, self._route(product, wafers), release=release, due=due, weight=weight)

    def _new_route(self, product: str, wafers: int) -> tuple[Operation, ...]:
        return tuple(self._operation(step, wafers) for step in self._fab.routes[product])

    def _operation(self, step: Step, wafers: int) -> Operation:
        per_lot, per_wafer = mean_time(step, self._fab.family[step.family])
        durations = dict.fromkeys(self._tools[step.family], round(60 * (per_lot + per_wafer * wafers)))
        return Operation(str(step.number), durations, family=step.setup, extra={"description": step.description})


def offers_of(situation: FabSituation) -> np.ndarray:
    """A record for each candidate, with its times in seconds."""
    _list_offers(situation, offers := table(_OFFER, len(situation.decision.candidates)))
    return offers


@kernel
def _list_offers(situation: FabSituation, offers: np.ndarray) -> None:
    fab, header = by_reference(situation).fab, situation.decision.header[0]
    tool = fab.tools[header.machine]
    for place in range(header.count):
        lot, offer = fab.lots[situation.decision.options[place]], offers[place]
        step = fab.steps[lot.step]
        setup_start, setup_end, begin = start_times(fab, tool, step)
        offer.serial, offer.order, offer.number, offer.weight = lot.serial, lot.order, lot.number, lot.weight
        offer.step, offer.steps = lot.step, step.last - lot.step + 1
        offer.wafers, offer.priority = lot.wafers, lot.priority
        offer.release, offer.due = lot.release // _TICKS_A_SECOND, lot.due // _TICKS_A_SECOND
        offer.deadline = NONE if lot.limit_to == NONE else lot.deadline // _TICKS_A_SECOND
        offer.ready, offer.setup_start = lot.ready // _TICKS_A_SECOND, setup_start // _TICKS_A_SECOND
        offer.setup = (setup_end - setup_start) // _TICKS_A_SECOND
        offer.start = (begin - fab.families[tool.family].load) // _TICKS_A_SECOND
        offer.duration, offer.work = round(lot.duration / _TICKS_A_SECOND), lot.work / _TICKS_A_SECOND
