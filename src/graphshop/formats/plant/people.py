"""The people who set up and run the machines, and their skills."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graphshop.formats.plant.classify import told_kind
from graphshop.formats.plant.kinds import IGNORE, PERIODS, UNSETTLED
from graphshop.formats.plant.machines import Fleet, split_names
from graphshop.formats.plant.reading import Names, Reading, natural_order, some
from graphshop.formats.plant.sheets import Record, Sheet
from graphshop.formats.plant.vocabulary import means
from graphshop.shop.model import Person
from graphshop.tables import cell_text
from graphshop.tables.cells import PLACEHOLDERS


class Staff:
    """People by name. Later steps of the reading replace them with fuller ones."""

    def __init__(self, people: Iterable[Person], reading: Reading) -> None:
        self.people = {person.name: person for person in people}
        self.reading = reading
        self.rows: dict[str, Record] = {}  # each person's row in a table of people; one with a calendar if any
        self._names = Names(self.people)
        self._full_names = Names()
        self._by_full_name: dict[str, list[str]] = {}

    def add(self, sheets: Sequence[Sheet], fleet: Fleet) -> None:
        """Tables with a row for each person, or for each skill of each, or with a column for each skill."""
        unknown: list[str] = []
        known, lists_skills = set(self.people), False
        for sheet in sheets:
            marked = _named_columns(sheet, fleet)
            lists_skills |= bool(marked) or "skills" in sheet.columns
            for record in sheet.records:
                if (name := self._add_person(record)) is None:
                    continue
                skills = [
                    skill for skill, at in marked.items() if _is_marked(cell_text(sheet.table.columns[at][record.row]))
                ]
                skills += fleet.skills_in(record.get("skills", ""), unknown)
                person = self.people[name]
                self.people[name] = replace(person, skills=tuple(dict.fromkeys((*person.skills, *skills))))
        if unknown:
            places = Names([*fleet.centres, *fleet.machines])
            hints = "".join(dict.fromkeys(map(places.hint, unknown)))
            self.reading.warn(
                f"These skills name no work centre or machine, so they are of no use: {some(unknown)}.{hints}"
            )
        if not lists_skills and (new := [name for name in self.rows if name not in known]):
            who = f"The new people ({some(new)})" if known else "The people"
            self.reading.note(f"{who} have no skills listed, so each can work every machine.")
            for name in new:
                self.people[name] = replace(self.people[name], skills=fleet.all_skills())

    def add_operators(self, operations: Iterable[Record], fleet: Fleet) -> None:
        """With no table of people: those whom steps name as their operators."""
        for text in {record["operators"]: None for record in operations if "operators" in record}:
            for name in map(self._names.add, split_names(text)):
                self.people.setdefault(name, Person(name, skills=fleet.all_skills()))
        if self.people:
            self.reading.note("With no table of people, the shop has those who are named as operators.")

    def lookup(self, text: str) -> str | None:
        """By number or, where only one person has it, by full name."""
        for name in dict.fromkeys((text, " ".join(reversed(text.split(","))).strip())):  # Bell, Anna is Anna Bell
            namesakes = self._by_full_name.get(self._full_names.get(name) or "", [])
            if found := self._names.get(name) or (namesakes[0] if len(namesakes) == 1 else None):
                return found
        return None

    def named(self, record: Record, role: str) -> list[str]:
        """The people that a cell names, one or several. An unknown name is reported."""
        if role not in record:
            return []
        if (name := self.lookup(record[role])) is not None:
            return [name]
        if means(record[role], "all"):
            return list(self.people)
        parts = split_names(record[role])
        if not all(map(self.lookup, parts)):  # names such as "Smith, Ann"
            parts = next((found for mark in "|;" if all(map(self.lookup, found := record[role].split(mark)))), parts)
        for part in (part for part in parts if self.lookup(part) is None):
            self.reading.refuse(
                record, role, f'the shop has no person "{part}".{self._names.hint(part)}', kind="person"
            )
        return list(filter(None, map(self.lookup, parts)))

    def in_order(self) -> tuple[Person, ...]:
        """Those whom the shop had before come first."""
        listed = sorted(self.rows, key=lambda name: (self.rows[name].get("sort_order", 0), natural_order(name)))
        return tuple(
            self.people[name] for name in dict.fromkeys((*(n for n in self.people if n not in self.rows), *listed))
        )

    def _add_person(self, record: Record) -> str | None:
        if (text := record.get("person") or record.get("name")) is None:
            self.reading.refuse(
                record, "person" if "person" in record.sheet.columns else "name", "the person has no name."
            )
            return None
        name = self.lookup(text) if "person" not in record else None
        name = name or self._names.add(text)
        self.people.setdefault(name, Person(name))
        if "name" in record and "person" in record and record["name"] != name:
            self.people[name] = replace(self.people[name], full_name=record["name"])
        if "name" in record:
            namesakes = self._by_full_name.setdefault(self._full_names.add(record["name"]), [])
            namesakes += [] if name in namesakes else [name]
        first = self.rows.setdefault(name, record)
        if "calendar" not in first and "calendar" in record:
            self.rows[name] = record
        elif record.get("calendar", first.get("calendar")) != first.get("calendar"):
            self.reading.refuse(record, "calendar", f"{name} has another shift in {first.where()}.", kind="two shifts")
        return name


def set_aside_bare_names(sheets: Sequence[Sheet], fleet: Fleet, reading: Reading) -> None:
    """A list of names may be the office's phone list. As the workforce, it would limit how many machines run at once.

    It counts only if the user says so, or if some table gives people skills, shifts, absences, steps or crews.
    """
    lists = [sheet for sheet in sheets if sheet.kind == "people"]
    others = (record for sheet in sheets if sheet.kind != "people" for record in sheet.records)
    if not lists or any("person" in row or "operators" in row or "crew" in row or "attention" in row for row in others):
        return
    listed = (row for sheet in lists for row in sheet.records)
    names = Names(row[role] for row in listed for role in ("person", "name") if role in row)
    times = (column for sheet in sheets if sheet.kind in PERIODS for column in sheet.table.columns)
    if any(names.get(cell) for column in times for cell in set(column) if isinstance(cell, str)):
        return  # under a heading that was not understood, which `account_for` reports
    for sheet in lists:
        has_matrix = any(fleet.skill(sheet.table.header[at]) for at in sheet.extras)
        if told_kind(sheet.table, reading) or has_matrix or sheet.columns.keys() & {"skills", "calendar", "sort_order"}:
            return
    for sheet in lists:
        sheet.kind, sheet.refused, sheet.columns = UNSETTLED, True, {}
        reading.warn(
            f"{sheet.table.source} was not used, as it gives no one a skill or a shift, so machines need no one. "
            f"If only these people work the machines, add {sheet.how_to_map_kind('people')}. "
            f'If not, add --map "{sheet.table.name}={IGNORE}".'
        )


def _named_columns(sheet: Sheet, fleet: Fleet) -> dict[str, int]:
    """The columns that are named after a work centre or a machine. From here on they count as used."""
    free = (at for at in sheet.extras if at not in sheet.told)
    marked = {skill: at for at in free if (skill := fleet.skill(sheet.table.header[at])) is not None}
    sheet.extras = [at for at in sheet.extras if at not in marked.values()]
    sheet.named_columns = list(marked.values())
    return marked


def _is_marked(text: str) -> bool:
    return text.lower() not in PLACEHOLDERS and not means(text, "no")
