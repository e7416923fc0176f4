"""What a table's or a column's name means. The names themselves are in names.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from graphshop.formats.plant.kinds import TIMED, role_groups
from graphshop.tables import name_key

SECONDS_PER = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_WORDS = re.compile(r"[A-Z]?[a-zäöüß]+|[A-ZÄÖÜ]+(?![a-z])|[^\W_]+|/")
_UNIT_OF = re.compile(r"(unit|uom|einheit)(ofmeas[a-z]*)?$")
_PER = ("/", "per", "pro", "je")
_PER_MANY = re.compile(r"(?<=[^\W\d]|[ .(])(?:/|(?i:\b(?:per|pro|je) )) ?(10+|1[.,]000)(?!\d) ?([^\W\d]*)")
_RATE = re.compile(r"([^\W\d_]+)\.?(?: ?/ ?|[ _](?:per|pro|je)[ _])([^\W\d_]+)")
_PER_PIECE = {"duration": "time_per_piece", "time_per_piece": "time_per_piece", "size": "size_per_piece"}
_NOT_IN_PER_CENT = ("complete", "quantity_done", "status", "size", "duration", "setup", "quantity")
_OF_ORDERS = ("operations", "orders", "progress", "materials")
_OF_RECORDS = frozenset({"created", "modified", "changed", "updated", "printed", "hire", "copy", "cost", "price"})
_LOOSER = 1000  # added to a name's rank for each liberty taken with the heading


class Heading(NamedTuple):
    """A column name taken apart: `Run Time (min/pc)` has the words `run time`, a unit, and is per piece."""

    whole: str
    words: tuple[str, ...]
    unit: str | None
    per_piece: bool
    remark: str  # what else stood in brackets
    pieces: int = 1  # that a time per piece is for, as in `min/100 pcs`

    @property
    def stem(self) -> str:
        return name_key("".join(self.words))


@cache
def meanings(section: str) -> Mapping[str, str]:
    """Each name of a section of names.toml, as a key, with what it stands for."""
    return {name_key(name) or name: meaning for meaning in _names()[section] for name in _listed(section, meaning)}


def means(text: str, word: str) -> bool:
    return (name_key(text) or text) in _keys("words", word) or (word == "all" and text == "*")


def mentions(text: str, word: str) -> bool:
    """Whether a remark has one of the phrases in that list of words."""
    return bool(_phrases(word).search(text))


def is_named(text: str, group: str) -> bool:
    """Whether a heading is one of the names in that list of columns."""
    return any(key in _keys("columns", group) for key, _ in _spellings(parse_heading(text)))


@lru_cache(maxsize=8192)
def possible_roles(kind: str, text: str) -> tuple[tuple[str, int], ...]:
    """The roles that a heading may stand for in a kind of table, best first, each with the rank of its name."""
    heading = parse_heading(text)
    if kind in _OF_ORDERS and (is_erps_plan(text) or heading.whole in _keys("harmless", "dates")):
        return ()
    if kind in ("operations", "routings") and _names_a_rate(text) and heading.whole not in _roles(kind):
        return (("rate", _LOOSER),)
    for key, liberties in _spellings(heading):
        found = [(role, rank + liberties * _LOOSER) for role, rank in _roles(kind).get(key, {}).items()]
        in_per_cent = "%" in text or not {"percent", "pct"}.isdisjoint(heading.words)
        found = [pair for pair in found if pair[0] not in (_NOT_IN_PER_CENT if in_per_cent else ("share_done",))]
        if not in_per_cent and key in _keys("words", "needs_per_cent"):
            found = [pair for pair in found if pair[0] != "attention"]
        if not (heading.unit or any(means(word, "lead") for word in heading.words)):
            found = [pair for pair in found if pair[0] != "outside_days"]  # a bare Vendor is a vendor's number
        if key != heading.whole:
            found = [(role, rank) for role, rank in found if _suits(role, heading)]
            if heading.per_piece:
                found = [(_PER_PIECE.get(role, role), rank) for role, rank in found]
        if found:
            return tuple(found)
    return (("unit", _LOOSER),) if (_UNIT_OF.search(heading.stem) or "(=" in text) and "unit" in _roles(kind) else ()


def _names_a_rate(text: str) -> bool:
    """Run Rate (pcs/min) does; Scrap (pcs/h) does not."""
    return bool(rate_unit(text)) and all(means(word, "rate") for word in _words(_RATE.sub(" ", text)))


def _suits(role: str, heading: Heading) -> bool:
    """Whether the rest of a heading agrees with the role that its stem suggests."""
    if role == "weight":
        return not heading.remark  # Weight (kg)
    if role == "step":
        return heading.words[-1:] not in (("name",), ("code",)) and not heading.unit
    if heading.per_piece:
        return role in (*_PER_PIECE, "size_per_piece", "quantity_per")
    return not heading.unit or role in TIMED


def is_column_name(text: str) -> bool:
    return any(key in _all_columns() for key, _ in _spellings(parse_heading(text)))


def is_erps_plan(text: str) -> bool:
    """Whether a heading names a start or an end that the ERP has planned, which a new plan replaces."""
    return name_key("".join(_spelled_out(parse_heading(text).words))) in _keys("harmless", "planned")


def is_harmless(text: str) -> bool:
    """Whether a heading names something that has no bearing on a plan, such as a customer or a price."""
    if is_erps_plan(text) or name_key(text) in _keys("harmless", "headings") | _keys("harmless", "dates"):
        return True
    words = _spelled_out(_words(text))
    if _OF_RECORDS.isdisjoint(words) and (is_telling(text)):
        return False  # Customer Due Date
    return not _keys("harmless", "words").isdisjoint(words)


def is_harmless_date(text: str) -> bool:
    """A customer's or a vendor's date may well bear on a plan; the day on which a row was entered does not."""
    return (
        is_erps_plan(text) or name_key(text) in _keys("harmless", "dates") or not _OF_RECORDS.isdisjoint(_words(text))
    )


def is_telling(text: str) -> bool:
    """Whether a heading speaks of times, quantities, statuses or resources."""
    return bool(parse_heading(text).unit) or not _keys("telling", "words").isdisjoint(_spelled_out(_words(text)))


def kind_named(name: str) -> str | None:
    """The kind of table that a file or sheet name suggests: `Open Orders 2027` suggests orders."""
    return meanings("tables").get(name_key(name)) or next(iter(kinds_in(name)), None)


def kinds_in(name: str) -> list[str]:
    """Every kind of table that a name has a word for, in the order of names.toml."""
    kinds, words = meanings("tables"), _words(name)
    phrases = ("".join(words[at : at + length]) for length in (1, 2, 3) for at in range(len(words)))
    found = {kinds.get(name_key(phrase)) for phrase in phrases}
    return [kind for kind in _names()["tables"] if kind in found]


def unit_in(text: str) -> str | None:
    """The unit that a title or sheet name spells out."""
    words = (word.lower() for word in _WORDS.findall(text) if len(word) > 2 or f"({word})" in text)
    return next(filter(None, map(meanings("units").get, words)), None)


def rate_unit(text: str) -> str | None:
    """The unit of time in a rate such as `pcs/min`. How long a working day is cannot be known, so days do not count."""
    rate = _RATE.search(text.lower())
    unit = meanings("units").get(rate[2]) if rate and means(rate[1], "piece") else None
    return unit if unit in ("seconds", "minutes", "hours") else None


def unit_of_cell(text: str) -> Heading | None:
    """A cell that holds only a unit of time, such as `h`, `h/lot`, `min/pc` or `h/100`."""
    time, _, per = text.partition("/")
    if unit := meanings("units").get(name_key(time if means(per, "lot") else text)):
        return Heading(name_key(text), ("time",), unit, False, "")
    parsed = parse_heading(text[:40])
    return parsed if parsed.unit and parsed.per_piece and parsed.words == ("time",) else None


@lru_cache(maxsize=8192)
def parse_heading(text: str) -> Heading:
    text = unicodedata.normalize("NFKC", text)  # East Asian keyboards type brackets in full width
    units, whole, pieces = meanings("units"), name_key(text), 1
    if (many := _PER_MANY.search(text)) and (not many[2] or means(many[2], "piece")):
        text, pieces = text.replace(many[0], "/pc"), int(name_key(many[1]))
    outside, inside = _words(_BRACKETS.sub(" ", text)), _words(" ".join(_BRACKETS.findall(text)))
    unit, per_piece = None, False
    for words in (outside, inside):
        for _ in range(2):  # the unit may stand before "per piece" or after it
            if len(words) > 1 and words[-2] in _PER and means(words[-1], "piece"):
                per_piece = True
                del words[-2:]
            elif words[-1:] in (["each"], ["ea"]):
                per_piece = True
                words.pop()
            if words and words[-1] in units and not (unit and words is outside) and words[-2:-1] != ["per"]:
                unit = units[words.pop()]
                if words and words[-1] in ("in", "/", "working", "business"):
                    words.pop()
    if len(outside) > 2 and outside[0] in units and outside[1] in _PER and not unit:  # Hours per Batch
        unit, outside[0] = units[outside[0]], "time"
    kept = tuple(word for word in outside if word != "/") or (("time",) if unit else ())
    return Heading(whole, kept, unit, per_piece, " ".join(inside), pieces)


def _spellings(heading: Heading) -> Iterator[tuple[str, int]]:
    """The keys under which to look a heading up, each with the number of liberties that it takes."""
    yield heading.whole, 0
    yield heading.stem, 0
    words = _spelled_out(heading.words)
    yield name_key("".join(words)), 1
    if heading.unit:
        yield name_key("".join((*words, "time"))), 1  # Machine Hours
    trimmed = list(words)
    while len(trimmed) > 1 and means(trimmed[-1], "suffix"):
        trimmed.pop()
        yield name_key("".join(trimmed)), 2
    while len(words) > 1 and means(words[0], "prefix"):
        words, trimmed = words[1:], trimmed[1:]
        yield name_key("".join(words)), 3
        if trimmed:
            yield name_key("".join(trimmed)), 4


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(text)]


def _spelled_out(words: Sequence[str]) -> list[str]:
    return [meanings("abbreviations").get(word, word) for word in words]


@cache
def _roles(kind: str) -> Mapping[str, Mapping[str, int]]:
    """For each name that a kind of table knows: the roles that go by it, and its rank among each one's names."""
    known: dict[str, dict[str, int]] = {}
    for groups in role_groups(kind):
        for rank, name in enumerate(name for group in groups for name in _listed("columns", group)):
            for key in _both_keys(name):
                known.setdefault(key, {}).setdefault(groups[0], rank)
    return known


@cache
def _phrases(word: str) -> re.Pattern[str]:
    phrases = (re.escape(phrase).replace(r"\ ", "[ _-]") for phrase in _listed("words", word))
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b", re.IGNORECASE)


@cache
def _all_columns() -> frozenset[str]:
    return frozenset(key for group in _names()["columns"] for key in _keys("columns", group))


@cache
def _keys(section: str, meaning: str) -> frozenset[str]:
    names = _listed(section, meaning)
    return frozenset(key for name in names for key in _both_keys(name)[: 1 + (section == "columns")])


@cache
def _both_keys(name: str) -> tuple[str, str]:
    return name_key(name) or name, name_key("".join(_spelled_out(name.split())))


def _listed(section: str, meaning: str) -> list[str]:
    return [name.strip() for name in _names()[section][meaning].split(",")]


@cache
def _names() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))
