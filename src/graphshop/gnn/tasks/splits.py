"""Which labels train, which choose the epoch, and which give the score."""

import json
import os
import re
from typing import NamedTuple

import numpy as np

from graphshop.gnn.formats.columns import Column, Columns, refuse
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import read_whole
from graphshop.tables import name_key

_PARTS = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("val", "valid", "validation", "dev"), 1),
    **dict.fromkeys(("test", "testing"), 2),
}
_FEWEST_LABELS = 10


class Split(NamedTuple):
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def is_split_column(name: str, column: Column) -> bool:
    return bool(re.fullmatch(r"split\d*", name_key(name))) or {"train", "test"} <= set(map(str.lower, column.counts))


def given_splits(columns: Columns) -> list[Split]:
    """From the columns that say train, val or test. Numbered ones take the place of a plain one."""
    names = [name for name, column in columns.items() if is_split_column(name, column) and column.counts]
    splits = []
    for column in (columns[name] for name in [name for name in names if name[-1].isdigit()] or names):
        parts = np.array([_PARTS.get(text.lower(), -2) if text else -1 for text in column.texts])
        refuse(
            f'{column.where(row)}: "{column.texts[row]}" is not train, val or test.'
            for row in np.flatnonzero(parts == -2).tolist()
        )
        splits.append(Split(*(np.flatnonzero(parts == part) for part in range(3))))
    return splits


def read_folds(path: str | os.PathLike[str], size: int) -> list[Split]:
    """A JSON list of {"train", "validation", "test"} positions, or the nested form of Errica et al. 2020."""
    content = read_whole(path, max_bytes=250_000_000)
    try:
        folds = [fold | fold.get("model_selection", [{}])[0] for fold in json.loads(content)]
        splits = [Split(*(np.array(fold[part], np.float64).ravel() for part in Split._fields)) for fold in folds]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        splits = []
    if not splits:
        raise InputError(f'{path}: expected a JSON list of folds, each with "train", "validation" and "test".')
    for number, split in enumerate(splits, 1):
        used = np.concatenate(split)
        if not np.isin(used, np.arange(size)).all() or len(np.unique(used)) < len(used):
            raise InputError(f"{path}, fold {number}: positions must run from 0 to {size - 1}, each used at most once.")
    return [Split(*(part.astype(np.int64) for part in split)) for split in splits]


def completed(split: Split, strata: np.ndarray, groups: np.ndarray, one_in: int, rng: np.random.Generator) -> Split:
    """Draws a missing test or validation part from the training part, one item in `one_in`.

    Each stratum is spread evenly, and the items of a group stay together.
    """
    lacking = [part for part in (2, 1) if not len(split[part])]
    _, first, group = np.unique(groups[split.train], return_index=True, return_inverse=True)
    if len(first) < (_FEWEST_LABELS if lacking else 1):
        raise InputError(f"There are only {len(first)} labels to train on. Splitting them needs {_FEWEST_LABELS}.")
    order = np.lexsort((rng.random(len(first)), strata[split.train[first]]))
    turn = ((order.argsort() + rng.integers(one_in)) % one_in)[group]
    parts = [split.train[turn >= len(lacking)], split.validation, split.test]
    for position, part in enumerate(lacking):
        parts[part] = split.train[turn == position]
    return Split(*parts)
