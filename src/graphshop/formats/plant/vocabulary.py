"""What a table's or a column's name means. The names themselves are in names.toml."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from graphshop.tables import name_key

SECONDS_PER = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}
IGNORE = "ignore"

_PLACE = "machine work_centre"
_ORDER = "release due priority weight quantity"
# The roles of each kind of table. `a+b` is role a, under its own names and then those of b.
_ROLES = {
    "operations": f"job step {_PLACE} alternatives duration time_per_piece base_quantity unit setup family lag status "
    f"actual_machine remaining actual_start actual_end pin_machine pin_start {_ORDER} "
    "sort_order setup_left setup_began run_began predecessor operators",
    "setups": f"{_PLACE} from_family to_family changeover+setup+duration unit",
    "shifts": f"{_PLACE} calendar days start end",
    "downtime": f"{_PLACE} start end duration unit",
    "orders": "job release+order_start due+order_end priority weight quantity status held_until sort_order predecessor",
    "machines": f"{_PLACE} calendar mounted+family+setup sort_order capacity operators",
    "settings": "setting value",
    "plan": "job step machine setup_start start end",
}
# A table needs one role of each group.
NEEDS = {
    "operations": ("job", f"{_PLACE} alternatives", "duration time_per_piece"),
    "setups": ("from_family", "to_family", "changeover"),
    "shifts": ("days", "start", "end"),
    "orders": ("job", f"{_ORDER} held_until"),
    "downtime": ("start", f"end duration {_PLACE}"),
    "machines": (_PLACE, "machine calendar"),
    "settings": ("setting", "value"),
}
SPANS = frozenset({"duration", "time_per_piece", "setup", "lag", "remaining", "setup_left", "changeover"})

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_WORDS = re.compile(r"[A-Z]?[a-zäöüß]+|[A-ZÄÖÜ]+(?![a-z])|[^\W_]+|/")
_PER = ("/", "per", "pro", "je")


class Heading(NamedTuple):
    """A column name taken apart: `Run Time (min/pc)` has the stem `runtime`, a unit, and is per piece."""

    whole: str
    stem: str
    unit: str | None
    per_piece: bool
    remark: str  # what else stood in brackets


@cache
def meanings(section: str) -> Mapping[str, str]:
    """Each name of a section of names.toml, as a key, with what it stands for."""
    return {key: meaning for meaning in _names()[section] for key in _keys(section, meaning)}


def means(text: str, word: str) -> bool:
    return meanings("words").get(name_key(text)) == word or (word == "all" and text == "*")


@cache
def roles(kind: str) -> Mapping[str, tuple[str, int]]:
    """For each column name that a kind of table knows: its role, and its rank among that role's names."""
    known: dict[str, tuple[str, int]] = {}
    for groups in (entry.split("+") for entry in _ROLES[kind].split()):
        for rank, key in enumerate(key for group in groups for key in _keys("columns", group)):
            known.setdefault(key, (groups[0], rank))
    return known


def role_names(kind: str) -> list[str]:
    return [entry.split("+")[0] for entry in _ROLES[kind].split()]


def is_column_name(text: str) -> bool:
    heading = parse_heading(text)
    return heading.whole in meanings("columns") or heading.stem in meanings("columns")


def kind_named(name: str) -> str | None:
    """The kind of table that a file or sheet name suggests: `Open Orders 2027` suggests orders."""
    kinds = meanings("tables")
    found = {kinds.get(name_key(word)) for word in (name, *_WORDS.findall(name))}
    return kinds.get(name_key(name)) or next((kind for kind in _names()["tables"] if kind in found), None)


def unit_in(text: str) -> str | None:
    """The unit that a title or sheet name spells out."""
    words = (word.lower() for word in _WORDS.findall(text) if len(word) > 2 or f"({word})" in text)
    return next(filter(None, map(meanings("units").get, words)), None)


def parse_heading(text: str) -> Heading:
    units = meanings("units")
    outside = [word.lower() for word in _WORDS.findall(_BRACKETS.sub(" ", text))]
    inside = [word.lower() for word in _WORDS.findall(" ".join(_BRACKETS.findall(text)))]
    unit, per_piece = None, False
    for words in (outside, inside):
        if len(words) > 1 and words[-2] in _PER and means(words[-1], "piece"):
            per_piece = True
            del words[-2:]
        if words and words[-1] in units:
            unit = units[words.pop()]
            if words and words[-1] in ("in", "/"):
                words.pop()
    stem = name_key("".join(outside)) or ("time" if unit else "")
    return Heading(name_key(text), stem, unit, per_piece, " ".join(inside))


def _keys(section: str, meaning: str) -> list[str]:
    return [name_key(name) for name in _names()[section][meaning].split(",")]


@cache
def _names() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))
