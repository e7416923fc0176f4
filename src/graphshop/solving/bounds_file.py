"""A table of the best values known: a `name` and an `upper` column, and perhaps a `set` that names the folder."""

import math
from pathlib import Path

from graphshop.runtime.errors import InputError
from graphshop.tables import read_table


def best_known(bounds: Path, shops: list[Path], decimal: str | None = None) -> dict[Path, float]:
    table = read_table(bounds, decimal=decimal)
    name, upper, group = table.find("name", "instance"), table.find("upper", "best known", "optimum"), table.find("set")
    if name is None or upper is None:
        raise InputError(f'{bounds} needs the columns "name" and "upper".')
    groups = [""] * len(table) if group is None else table.texts(group)
    rows = list(zip(groups, table.texts(name), table.numbers(upper).tolist(), strict=True))
    found = {}
    for path in shops:
        named = [(Path(folder).name, value) for folder, stem, value in rows if stem.lower() == path.stem.lower()]
        # Flexible sets reuse the names of the classic instances that they were made from.
        here = [value for folder, value in named if folder == path.resolve().parent.name]
        values = {value for value in here or [value for _, value in named] if not math.isnan(value)}
        if len(values) > 1:
            raise InputError(f'{bounds} has several values for {path.stem}. Put its folder\'s name in a "set" column.')
        if values:
            found[path] = values.pop()
    return found
