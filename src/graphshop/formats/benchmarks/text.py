"""Benchmark text files, which hold one instance or many."""

import re
from pathlib import Path

from graphshop.formats.benchmarks.lines import read_instance
from graphshop.formats.benchmarks.parsing import Line
from graphshop.formats.benchmarks.routes import pick_instance
from graphshop.runtime.errors import InputError
from graphshop.shop.limits import MAX_OPERATIONS
from graphshop.shop.model import Shop
from graphshop.shop.taillard import taillard_seeds

_MAX_CHARACTERS = 60_000_000  # room for the largest shop; split into numbers, it takes up to 25 times as much memory
_NUMBERS = re.compile(r"[-\d.,\s]+")
_SIZES = re.compile(r"-?\d+( |$)")
_NAMED = re.compile(r"^\s*instance +\S+\s*$", re.MULTILINE)
_CAPTION = "nb of jobs"


def is_benchmark(text: str) -> bool:
    """Whether the text opens like a benchmark rather than like a table."""
    opening = text[:100_000].replace("\r", "\n")
    first = next((" ".join(line.tokens).lower() for line in _lines(opening)), "")
    return bool(not first or _SIZES.match(first) or first.startswith(_CAPTION) or _NAMED.search(opening))


def read_text(path: Path, text: str, instance: str | int | None) -> Shop:
    if text.count("\n") > 2 * MAX_OPERATIONS:
        raise InputError(f"{path} has more than {2 * MAX_OPERATIONS:,} lines, which is the limit.")
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"{path} is larger than {_MAX_CHARACTERS // 10**6} MB, which is the limit for a benchmark.")
    lines = _lines(text)
    if not lines:
        raise InputError(f"{path}, line 1: the file is empty.")
    instances = _named_instances(lines) or _captioned_instances(path.stem, lines) or {path.stem: lines}
    name, lines = pick_instance(str(path), instances, instance)
    if not lines:
        raise InputError(f"{path}: instance {name} has no numbers.")
    return read_instance(str(path), name, lines)


def _lines(text: str) -> list[Line]:
    lines = (Line(number, line.partition("#")[0].split()) for number, line in enumerate(text.splitlines(), 1))
    return [line for line in lines if line.tokens]


def _named_instances(lines: list[Line]) -> dict[str, list[Line]]:
    """OR-Library: `instance NAME`, a description and the numbers, between rules of plus signs."""
    instances: dict[str, list[Line]] = {}
    current = None
    for line in lines:
        if len(line.tokens) == 2 and line.tokens[0] == "instance":
            current = instances[line.tokens[1]] = []
        elif current and line.tokens[0].startswith("+++"):
            current = None
        elif current is not None and (current or _NUMBERS.fullmatch("".join(line.tokens))):
            current.append(line)
    return instances


def _captioned_instances(stem: str, lines: list[Line]) -> dict[str, list[Line]]:
    """Taillard's files: each instance follows a caption, and its seeds give its usual name."""
    blocks: list[list[Line]] = []
    for line in lines:
        if " ".join(line.tokens[:3]).lower().startswith(_CAPTION):
            blocks.append([])
        elif blocks:
            blocks[-1].append(line)
    names = {tuple(map(str, seeds)): name for name, seeds in taillard_seeds().items()} if blocks else {}
    return {
        names.get(tuple(block[0].tokens[:4]) if block else (), f"{stem}-{position}"): block
        for position, block in enumerate(blocks, 1)
    }
