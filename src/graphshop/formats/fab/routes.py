"""Products and their routes."""

from itertools import pairwise

from graphshop.formats.fab.folder import Folder, Row
from graphshop.formats.fab.names import TOOLS
from graphshop.shop.fab import MAX_STEPS, Family, Step

_NEEDED = "ROUTE STEP STNFAM PDIST PTIME PTUNITS PTPER"
_OPTIONAL = (
    "DESC PTIME2 BATCHMN BATCHMX SETUP WHEN STIME STUNITS SVESTN FORSTEP BatchInterval BatchIntUnits PartInterval "
    "PartIntUnits RWKSTEP REWORK RWKTYPE StepPercent STEP_CQT CQT CQTUNITS"
)
_ONLY_FOR = {"BATCHMN": "per_batch", "BATCHMX": "per_batch", "PartInterval": "per_piece", "BatchInterval": "per_lot"}
_MOST_REWORK = 99  # percent; a lot that is always reworked never ends


def read_routes(folder: Folder, families: dict[str, Family]) -> dict[str, tuple[Step, ...]]:
    files: dict[str, dict[str, list[Row]]] = {}
    routes: dict[str, tuple[Step, ...]] = {}
    listed: dict[str, tuple[str, str]] = {}  # each product's file and route
    followed: dict[str, set[str]] = {}
    steps = 0
    for row in folder.rows("part.txt", "PART ROUTEFILE ROUTE", labels="PARTGRP PARTFAM"):
        product, file = row.new_name("PART", listed), row.name("ROUTEFILE")
        if not folder.has(file):
            row.refuse("ROUTEFILE", f"there is no file {file} in {folder.path}.")
        if file not in files:
            files[file] = {}
            for step in folder.rows(file, _NEEDED, _OPTIONAL):
                files[file].setdefault(step.name("ROUTE"), []).append(step)
        route = row.one_of("ROUTE", files[file], f"a ROUTE in {file}")
        listed[product] = file, route
        if (steps := steps + len(files[file][route])) > MAX_STEPS:
            row.refuse("ROUTE", f"the products have more than {MAX_STEPS:,} steps in all, which is the limit.")
    for product, (file, route) in listed.items():
        routes[product] = _Route(files[file][route], families).steps()
        if route not in followed.get(file, ()):
            _note_disorder(folder, files[file][route])
        followed.setdefault(file, set()).add(route)
    for file, found in files.items():
        for route in sorted(found.keys() - followed[file]):
            _leave_out(folder, found[route], [row for name in followed[file] for row in found[name]])
    return routes


def _note_disorder(folder: Folder, rows: list[Row]) -> None:
    for before, row in pairwise(rows):
        if row.count("STEP") < before.count("STEP"):
            order = f"step {row.text('STEP')} stands below step {before.text('STEP')}"
            folder.notes.append(f"{row.where('STEP')}: {order}. Steps are done in the order of their numbers.")
            return


def _leave_out(folder: Folder, unused: list[Row], used: list[Row]) -> None:
    """A route of its own repeats other routes' step numbers. Rows that do not are steps with a mistyped ROUTE."""
    problem = f"no product follows {unused[0].text('ROUTE')}"
    if {row.count("STEP") for row in unused}.isdisjoint(row.count("STEP") for row in used):
        unused[0].refuse("ROUTE", f"{problem}. Did you mean {used[0].text('ROUTE')}?")
    folder.notes.append(f"{unused[0].where('ROUTE')}: {problem}, so its steps are left out.")


class _Route:
    def __init__(self, rows: list[Row], families: dict[str, Family]) -> None:
        self._rows, self._families = sorted(rows, key=lambda row: row.count("STEP")), families
        self._positions: dict[int, int] = {}
        for position, row in enumerate(self._rows):
            row.add_once("STEP", self._positions, row.count("STEP"), position)

    def steps(self) -> tuple[Step, ...]:
        steps = tuple(self._step(row, position) for position, row in enumerate(self._rows))
        limited_until = 0
        dedicated: dict[int, int] = {}
        for position, (row, step) in enumerate(zip(self._rows, steps, strict=True)):
            if step.limit:
                if position < limited_until:
                    row.refuse("STEP_CQT", "this queue-time limit begins inside an earlier one. They must not overlap.")
                limited_until = step.limit[0]
            if step.dedicates is not None:
                row.add_once("FORSTEP", dedicated, step.dedicates, position)
                if (later := steps[step.dedicates]).family != step.family:
                    row.refuse("FORSTEP", f"step {later.number} is done by {later.family}, not by {step.family}.")
                if later.batch:
                    row.refuse("FORSTEP", f"step {later.number} is done in batches, which cannot be dedicated.")
        return steps

    def _step(self, row: Row, position: int) -> Step:
        family = self._families[row.one_of("STNFAM", self._families, f"a tool family in {TOOLS}")]
        per = row.word("PTPER", ["per_lot", "per_piece", "per_batch"], "a basis for a time")
        for column, basis in _ONLY_FOR.items():
            if row.text(column) and per != basis:
                row.refuse(column, f"this is for {basis} steps, and PTPER is {per}.")
        row.word("WHEN", ["need"], "a time to set up", "")
        row.word("RWKTYPE", ["lot"], "a type of rework", "")
        dedicates = row.word("SVESTN", ["yes", "no"], "a setting", "no") == "yes"
        if row.text("FORSTEP") and not row.text("SVESTN"):
            row.refuse("SVESTN", "FORSTEP is given, so this must be yes or no.")
        return Step(
            row.count("STEP"),
            family.name,
            row.distribution("PDIST", "PTIME", "PTUNITS"),
            description=row.text("DESC"),
            per_wafer=per == "per_piece",
            batch=self._batch(row, family) if per == "per_batch" else None,
            interval=self._interval(row),
            setup=row.name("SETUP") if row.text("STIME") else row.text("SETUP") or None,
            setup_time=row.minutes("STIME", "STUNITS") if row.text("STIME") else None,
            dedicates=self._other_step(row, "FORSTEP", position, later=True) if dedicates else None,
            sampling=row.percent("StepPercent", default=1.0),
            rework=self._rework(row, position),
            limit=self._limit(row, position),
        )

    def _batch(self, row: Row, family: Family) -> tuple[int, int]:
        if family.capacity > 1:
            row.refuse("PTPER", f"{family.name} cascades (its STNCAP is {family.capacity}), so it cannot do batches.")
        fewest, most = row.count("BATCHMN", 0, default=0), row.count("BATCHMX")
        if fewest > most:
            row.refuse("BATCHMN", f"this is more than BATCHMX, {most}.")
        return fewest, most

    def _interval(self, row: Row) -> float | None:
        if row.text("PartInterval"):
            return row.minutes("PartInterval", "PartIntUnits")
        return row.minutes("BatchInterval", "BatchIntUnits") if row.text("BatchInterval") else None

    def _rework(self, row: Row, position: int) -> tuple[int, float] | None:
        if not (row.text("RWKSTEP") or row.text("REWORK")) or not (chance := row.percent("REWORK", _MOST_REWORK)):
            return None
        return self._other_step(row, "RWKSTEP", position, later=False), chance

    def _limit(self, row: Row, position: int) -> tuple[int, float] | None:
        if not (row.text("STEP_CQT") or row.text("CQT")):
            return None
        return self._other_step(row, "STEP_CQT", position, later=True), row.minutes("CQT", "CQTUNITS")

    def _other_step(self, row: Row, column: str, position: int, *, later: bool) -> int:
        if (other := self._positions.get(number := row.count(column))) is None:
            row.refuse(column, f"route {row.text('ROUTE')} has no step {number}.")
        if (other > position) != later:
            row.refuse(column, f"step {number} must {'come' if later else 'not come'} after this one.")
        return other
