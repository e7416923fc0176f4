"""What one reading of a plant's tables is told, and what it finds to say."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache

from graphshop.formats.plant.vocabulary import IGNORE, NEEDS, meanings, role_names
from graphshop.runtime.errors import InputError
from graphshop.tables import name_key
from graphshop.tables.dates import DATE_ORDERS

_MOST_PROBLEMS = 60
_MOST_OF_A_KIND = 10
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(\.0+)?")


@dataclass
class Reading:
    """The user's options (see `read_shop`), and the problems and assumptions that are collected on the way."""

    names: Mapping[str, str] | None = None
    unit: str | None = None
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    notes: list[str] = field(default_factory=list, init=False)
    _problems: dict[object, list[str]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.unit is not None:
            if name_key(self.unit) not in meanings("units"):
                raise InputError(f'"{self.unit}" is not a unit of time. Choose seconds, minutes, hours or days.')
            self.unit = meanings("units")[name_key(self.unit)]
        if self.dates not in (None, *DATE_ORDERS):
            raise InputError(f'"{self.dates}" is not an order of dates. Choose dmy or mdy.')

    @cached_property
    def mapped(self) -> Mapping[str, str]:
        """The user's own names of tables, columns and statuses, as keys, with what each stands for."""
        columns = (role for kind in NEEDS for role in role_names(kind))
        targets = {name_key(target): target for target in (*NEEDS, *columns, *meanings("statuses").values(), IGNORE)}
        targets["workcenter"] = "work_centre"
        mapped = {}
        for name, target in (self.names or {}).items():
            if name_key(target) not in targets and name_key(name) in targets:
                name, target = target, name
            if name_key(target) not in targets:
                choices = ", ".join(dict.fromkeys(targets.values()))
                raise InputError(f'--map {name}={target}: "{target}" is none of {choices}.')
            mapped[name_key(name)] = targets[name_key(target)]
        return mapped

    def problem(self, message: str, *, kind: object = None) -> None:
        """Only the first few problems of one `kind` are shown, so that they do not bury the others."""
        self._problems.setdefault(kind or message, []).append(message)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def raise_problems(self) -> None:
        shown = []
        for messages in (list(dict.fromkeys(messages)) for messages in self._problems.values()):
            shown += messages[:_MOST_OF_A_KIND]
            if len(messages) > _MOST_OF_A_KIND:
                shown.append(f"... and {len(messages) - _MOST_OF_A_KIND:,} more like these.")
        if len(shown) > _MOST_PROBLEMS:
            shown[_MOST_PROBLEMS:] = ["... and more."]
        if shown:
            raise InputError(*shown)


class Names:
    """Names that are the same whatever their case or leading zeros. The first spelling is kept."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._exact = set(names := list(names))
        self._spellings = {identity(name): name for name in reversed(names)}
        self._hints = 0

    def add(self, name: str) -> str:
        return name if name in self._exact else self._spellings.setdefault(identity(name), name)

    def get(self, name: str) -> str | None:
        return name if name in self._exact else self._spellings.get(identity(name))

    def hint(self, name: str) -> str:
        """` Did you mean ...?`, or nothing."""
        self._hints += 1
        close = self._hints <= _MOST_OF_A_KIND and get_close_matches(identity(name), self._spellings, 1, 0.7)
        return f" Did you mean {self._spellings[close[0]]}?" if close else ""


@lru_cache(maxsize=4096)
def identity(name: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(name)
    return number[1] if number else " ".join(name.casefold().split())


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key under which M2 comes before M10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts)], name


def some(names: Iterable[str], most: int = 6) -> str:
    """A list for a message, cut short."""
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
