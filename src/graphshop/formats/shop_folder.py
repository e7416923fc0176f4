"""A folder that holds many shops, as `bench` and `train` take it."""

import re
from dataclasses import replace
from pathlib import Path

from graphshop.formats.read import TABLE_SUFFIXES, read_shop
from graphshop.runtime.errors import InputError
from graphshop.shop.model import Shop

_SUFFIXES = (".txt", ".fjs", ".json", *TABLE_SUFFIXES)
_OPTION_OF_ONE_SHOP = re.compile(r"--(dates|encoding|map|now|unit)\b")


def shop_paths(folder: Path, match: str = "*", *, besides: Path | None = None) -> list[Path]:
    """The shop files in a folder, and its sub-folders of tables."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    paths = [
        path
        for path in sorted(folder.iterdir())
        if (path.match(match) or Path(path.stem).match(match))
        and not path.name.startswith((".", "~$"))
        and (_has_tables(path) if path.is_dir() else path.suffix.lower() in _SUFFIXES)
        and not (besides and path.samefile(besides))
    ]
    if not paths:
        raise InputError(f"{folder} has no shops{'' if match == '*' else f' that match {match!r}'}.")
    return paths


def _has_tables(folder: Path) -> bool:
    """A training run's folder has a table too, of its curves."""
    return folder.suffix != ".run" and any(path.suffix.lower() in TABLE_SUFFIXES for path in folder.glob("*"))


def read_one_of_many(path: Path, decimal: str | None = None) -> Shop:
    """Its warnings name it, and say if it is planned from today, when every order of an old export is late."""
    try:
        shop = read_shop(path, decimal=decimal)
    except InputError as error:
        raise InputError(*error.problems, *_advice(path, error)) from error
    warnings = list(shop.warnings)
    if _is_planned_from_today(shop):
        warnings.append(
            f"it is planned from {shop.clock.text(shop.now)}, by this computer's clock. Say when it was exported, in "
            'a table named settings with the two rows "Setting,Value" and "Now,YYYY-MM-DD HH:MM".'
        )
    return replace(shop, warnings=tuple(line if line.startswith(str(path)) else f"{path}: {line}" for line in warnings))


def _is_planned_from_today(shop: Shop) -> bool:
    if not shop.clock.dated:
        return False  # and a benchmark file need not load the libraries for tables
    from graphshop.formats.plant.read import CLOCK_NOW_NOTE

    return any(note.endswith(CLOCK_NOW_NOTE) for note in shop.notes)


def _advice(path: Path, error: InputError) -> list[str]:
    if _OPTION_OF_ONE_SHOP.search(str(error)):
        return [
            "In a folder of shops, such options come from a graphshop.toml in each shop's folder. "
            f"`graphshop inspect {path}` takes them, and writes that file with --out."
        ]
    if path.suffix.lower() == ".csv":
        return [
            f"Each file in {path.parent} is read as a shop. If they are one shop's tables, put them in a sub-folder."
        ]
    return []
