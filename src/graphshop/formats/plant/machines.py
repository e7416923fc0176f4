"""The plant's machines and work centres, and what a name in a table stands for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from graphshop.formats.plant.reading import Names, Reading, natural_order, some
from graphshop.formats.plant.sheets import Record, Sheet
from graphshop.formats.plant.vocabulary import is_named, means
from graphshop.shop.limits import refuse_too_large
from graphshop.shop.model import Machine

_SEPARATORS = re.compile(r"\s*[|;,\n]\s*")
_LOOSE_SEPARATORS = re.compile(r"\s+(?:or|oder|and|und|&)\s+|[\s/+|;,]+")
_MACHINE_ROLES = ("machine", "alternatives", "actual_machine", "pin_machine")


class Fleet:
    """Machines by name, in the shop's order. Later steps of the reading replace them with fuller ones."""

    def __init__(self, machines: Iterable[Machine], reading: Reading) -> None:
        self.machines = {machine.name: machine for machine in machines}
        refuse_too_large(machines=len(self.machines))
        self.reading = reading
        self.centres: dict[str, list[str]] = {}
        for machine in self.machines.values():
            if machine.work_centre is not None:
                self.centres.setdefault(machine.work_centre, []).append(machine.name)
        self._positions = {name: at for at, name in enumerate(self.machines)}
        self._with_capacity = {name for name, machine in self.machines.items() if machine.capacity is not None}
        self._machine_names, self._centre_names = Names(self.machines), Names(self.centres)
        self._lists: dict[tuple[str, bool], list[str]] = {}

    @property
    def has_capacities(self) -> bool:
        return bool(self._with_capacity)

    def takes_loads(self, names: Iterable[str]) -> bool:
        return not self._with_capacity.isdisjoint(names)

    def in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self._positions.__getitem__)

    def lookup(self, text: str, *, centre_first: bool = False) -> list[str]:
        """The machine of that name, or the work centre's machines; none if it is unknown."""
        machine, centre = self._machine_names.get(text), self._centre_names.get(text)
        if centre is not None and (centre_first or machine is None):
            return self.centres[centre]
        return [] if machine is None else [machine]

    def named(self, record: Record, role: str) -> list[str]:
        """The machines that a cell names, one or several. An unknown name is reported."""
        if role not in record:
            return []
        text, is_centre = record[role], role == "work_centre"
        if found := self._lists.get((text, is_centre)) or self.lookup(text, centre_first=is_centre):
            return found
        parts = self._parts(text)
        found = [name for part in parts for name in self.lookup(part, centre_first=is_centre)]
        unknown = [part for part in parts if not self.lookup(part)]
        for part in unknown:
            what, names = ("work centre", self._centre_names) if is_centre else ("machine", self._machine_names)
            self.reading.refuse(record, role, f'the shop has no {what} "{part}".{names.hint(part)}', kind=what)
        if not unknown:
            self._lists[text, is_centre] = found
        return found

    def scope(self, record: Record) -> tuple[int, list[str]]:
        """The machines that a row applies to, and how specific it is: 0 the plant, 1 a work centre, 2 a machine."""
        for role in ("machine", "work_centre"):
            if role in record and (
                self.lookup(record[role]) or not means(self.reading.in_english(record[role]), "all")
            ):
                is_centre = role == "work_centre" or (
                    self.lookup(record[role]) and not self._machine_names.get(record[role])
                )
                return 1 if is_centre else 2, self.named(record, role)
        return 0, list(self.machines)

    def skill(self, text: str) -> str | None:
        """The work centre or the machine of that name."""
        return self._centre_names.get(text) or self._machine_names.get(text)

    def all_skills(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(machine.work_centre or name for name, machine in self.machines.items()))

    def skills_in(self, text: str, unknown: list[str]) -> list[str]:
        """The skills that a cell lists. Those that name nothing here are kept, and also added to `unknown`."""
        if self.skill(text) is None and means(text, "all"):
            return list(self.all_skills())
        parts = [text] if self.skill(text) else self._parts(text)
        unknown += [part for part in parts if self.skill(part) is None]
        return [self.skill(part) or part for part in parts]

    def _parts(self, text: str) -> list[str]:
        """Names may hold spaces, slashes and commas, so these separate names only where all the parts are known."""
        for parts in (text.split("|"), text.split(";"), _LOOSE_SEPARATORS.split(text)):
            if all(self.lookup(part.strip()) for part in parts):
                return [part.strip() for part in parts]
        return split_names(text)


def split_names(text: str) -> list[str]:
    return list(filter(None, _SEPARATORS.split(text)))


def listed_machines(records: Sequence[Record], families: Names, reading: Reading) -> dict[str, tuple[Machine, Record]]:
    """The machines table. Without a column of machines, each work centre is one, or as many as its count says."""
    names, centres = Names(), Names()
    for spelling, _ in Counter(record["work_centre"] for record in records if "work_centre" in record).most_common():
        centres.add(spelling)  # so that one slip of the pen does not rename a work centre
    listed: dict[str, tuple[Machine, Record]] = {}
    refuse_too_large(machines=sum(record.get("count", 1) for record in records))
    named = Names(record["work_centre"] for record in records if record.keys() >= {"machine", "work_centre"})
    for record in records:
        text = record.get("machine" if "machine" in record.sheet.columns else "work_centre")
        if text is None:
            if not record.broken:
                reading.refuse(record, "machine", "the machine has no name.")
            continue
        if named.get(text) and (
            "machine" not in record.sheet.columns or (record.sheet.export and "work_centre" not in record)
        ):
            continue  # a row for a work centre whose machines have rows of their own: see `_inherit`
        count = record.get("count", 1)
        centre = record.get("work_centre", text if count != 1 else None)
        for name in map(names.add, [text] if count == 1 else (f"{text}-{number}" for number in range(1, count + 1))):
            if name in listed:
                message = f"machine {name} is listed already, in {listed[name][1].where()}."
                reading.refuse(record, "machine", message, kind="repeated machine")
            else:
                listed[name] = Machine(name, work_centre=centre and centres.add(centre)), record
        if count > 1:
            reading.note(f"{record.sheet.place('count')}: a row for several machines gives NAME-1, NAME-2 and so on.")
    _inherit(listed.values(), records, centres)
    centres.warn_of_lookalikes("work centres", reading)
    order = sorted(listed, key=lambda name: (listed[name][1].get("sort_order", 0), natural_order(name)))
    return {name: (_with_traits(*listed[name], families), listed[name][1]) for name in order}


def refuse_unclear_capacity(sheets: Sequence[Sheet], reading: Reading) -> None:
    """A bare Capacity could be a load, a number of machines or hours a day, unless the steps speak of loads."""
    if any(sheet.columns.keys() & {"cycle", "size", "size_per_piece"} for sheet in sheets):
        return
    for sheet in (sheet for sheet in sheets if "capacity" in sheet.columns):
        if sheet.columns["capacity"] in sheet.told or not is_named(sheet.heading("capacity"), "any_capacity"):
            continue
        if any(capacity != 1 for capacity in [record.pop("capacity", 1) for record in sheet.records]):
            sheet.doubtful.add(sheet.columns["capacity"])
            reading.problem(
                f"{sheet.place('capacity')} could be the size of a load (capacity), a number of machines (count), or "
                f"something else (ignore). Say which, such as {sheet.how_to_map(sheet.heading('capacity'), 'count')}."
            )


def implied_machines(operations: Sequence[Record], reading: Reading) -> list[Machine]:
    """With no machines table: those that operations name, each in the work centre that it is named with."""
    names, centres = Names(), Names()
    centre_of: dict[str, str | None] = {}
    all_centres: dict[str, None] = {}
    inside = (record for record in operations if not record.get("outside", record.get("outside_days")))
    for *texts, centre in dict.fromkeys(tuple(map(record.get, (*_MACHINE_ROLES, "work_centre"))) for record in inside):
        centre = centre and centres.add(centre)
        for name in (names.add(name) for text in filter(None, texts) for name in split_names(text)):
            centre_of[name] = centre_of.get(name) or centre
        if centre is not None and not any(texts[:2]):
            all_centres[centre] = None
    staffed = set(centre_of.values())
    alone = [centre for centre in all_centres if centre not in staffed and names.get(centre) is None]
    if alone:
        reading.note(f"With no table of machines, each of these work centres is one machine: {some(alone, 10)}.")
    if shared := [centre for centre in all_centres if centre in staffed]:
        reading.note(f"With no table of machines, these work centres have those named beside them: {some(shared)}.")
    centre_of |= {centre: centre for centre in alone}
    if undecided := [f'"{name}"' for name in centre_of if means(name, "undecided")]:
        reading.warn(f"Steps were planned on machines called {some(undecided)}. Name the machines that can do them.")
    Names(centre_of).warn_of_lookalikes("machines", reading)
    return [Machine(name, work_centre=centre_of[name]) for name in sorted(centre_of, key=natural_order)]


def _inherit(machines: Iterable[tuple[Machine, Record]], records: Sequence[Record], centres: Names) -> None:
    """What a machine's row leaves blank is taken from its work centre's row, if there is a table of those."""
    rows = {centres.get(row["work_centre"]): row for row in records if "work_centre" in row and "machine" not in row}
    for machine, record in machines:
        for role, value in rows.get(machine.work_centre or "", record).items():
            record.setdefault(role, value)


def _with_traits(machine: Machine, record: Record, families: Names) -> Machine:
    mounted, capacity = record.get("mounted"), record.get("capacity")
    return Machine(
        machine.name,
        family=None if mounted is None or means(mounted, "nothing") else families.add(mounted),
        work_centre=machine.work_centre,
        efficiency=record.get("efficiency", 1.0),
        lights_out=record.get("lights_out", False),
        capacity=None if capacity is None else float(capacity),
    )
