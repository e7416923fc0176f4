"""Read a shop or a plan from whatever holds it. Only tables load the libraries for tables."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from graphshop.formats.benchmarks.records import read_records
from graphshop.formats.benchmarks.routes import pick_instance
from graphshop.formats.benchmarks.text import is_benchmark, read_text
from graphshop.formats.fab.names import is_fab, is_fab_table
from graphshop.formats.stored.read import is_stored_plan, load_json, plan_from_document, with_decimals
from graphshop.runtime.collector import collector_paused
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import read_whole
from graphshop.shop.clock import count_decimals
from graphshop.shop.model import Shop
from graphshop.shop.plan import Plan
from graphshop.shop.taillard import taillard, taillard_seeds

MAX_BYTES = 250_000_000

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_BENCHMARK_SUFFIXES = (".fjs", ".jsp", ".jss")


def read_shop(
    source: Any,
    *,
    instance: str | int | None = None,
    now: datetime | date | Decimal | float | str | None = None,
    names: Mapping[str, str] | None = None,
    unit: str | None = None,
    dates: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    mapping: str | os.PathLike[str] | Mapping[str, Any] | None = None,
) -> Shop:
    """Read a workbook, a folder of CSV files, one table, data frames, a benchmark file, a saved plan's shop, or
    `ta01` to `ta80`. InputError lists every problem; `shop.notes` lists what was assumed, and `shop.warnings` what
    may bear on the plan and was not understood.

    instance: which shop of a benchmark file that holds several, by name or by position from 1.
    now: nothing is planned before it.
    names: what the tables' own names stand for, such as {"Fertigungszeit": "duration", "Sheet3": "shifts"}.
    unit: of durations whose heading names none.
    dates: "dmy" or "mdy", for dates such as 01/02/2027.
    decimal: "point" or "comma", for numbers such as 1,234.
    encoding: of CSV files, where it is not found.
    mapping: a file from `graphshop inspect --out`, or the same as a dictionary. By default a graphshop.toml in the
        shop's folder. The other arguments go before it.
    """
    with collector_paused():
        shop = _read_other_than_tables(Path(source), instance) if isinstance(source, str | os.PathLike) else None
        if shop is not None:
            return shop if now is None else _from_now(shop, now, dates)
        from graphshop.formats.plant.mapping import mapping_beside
        from graphshop.formats.plant.read import read_plant
        from graphshop.formats.plant.reading import Reading

        if instance is not None:
            raise InputError("--instance picks a shop from a benchmark file, but these are a plant's tables.")
        return read_plant(
            source, now, Reading(names, unit, dates, decimal, encoding, mapping or mapping_beside(source))
        )


def read_plan(
    path: str | os.PathLike[str],
    shop: Shop | None = None,
    *,
    work: str | os.PathLike[str] | None = None,
    dates: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Plan:
    """Read a saved plan, without checking it. JSON holds its own shop; a CSV file or a workbook needs `shop`.

    work: a table of who works when, which a CSV plan of a shop with people needs. JSON and workbooks hold theirs.
    """
    with collector_paused():
        stored = None
        if Path(path).suffix.lower() == ".json":
            document = load_json(path, _text(Path(path)))
            stored = plan_from_document(document, str(path), shop)
            if work is None:
                return stored
        from graphshop.formats.plan_table import read_plan_table, read_work_table
        from graphshop.formats.plant.reading import Reading

        reading = Reading(dates=dates, decimal=decimal, encoding=encoding)
        if stored and work is not None:
            shop, stretches = read_work_table(Path(work), stored.shop, reading)
            if shop.clock != stored.shop.clock:  # the stretches have more decimals than the tasks
                stored = plan_from_document(document, str(path), shop)
            return replace(stored, stretches=stretches)
        if shop is None:
            raise InputError(f"{path}: only a plan saved as .json holds its shop. Save one with --out plan.json.")
        return read_plan_table(Path(path), shop, reading, None if work is None else Path(work))


def holds_tables(path: Path) -> bool:
    """Whether `read_shop` would read a plant's tables from there, and not a benchmark or a saved plan."""
    return _read_other_than_tables(path, None) is None


def _read_other_than_tables(path: Path, instance: str | int | None) -> Shop | None:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        if (name := str(path).lower()) in taillard_seeds():
            return pick_instance(name, {name: taillard(name)}, instance)[1]
        raise InputError(f"{path}: there is no such file or folder, and it is not a name from ta01 to ta80.")
    _refuse_a_fab(path)
    if path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES:
        return None
    text = _text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        document = load_json(path, text)
        if is_stored_plan(document):
            return plan_from_document(document, str(path)).shop
        return read_records(path, document, instance)
    if path.suffix.lower() in _BENCHMARK_SUFFIXES or is_benchmark(text):
        return read_text(path, text, instance)
    return None


def _refuse_a_fab(path: Path) -> None:
    if is_fab(path):
        raise InputError(f"{path} is a wafer fab, which is simulated and not planned. Use: graphshop simulate {path}")
    if is_fab_table(path):
        raise InputError(f"{path} is one table of a wafer fab. Give its folder: graphshop simulate {path.parent}")


def _text(path: Path) -> str:
    data = read_whole(path, max_bytes=MAX_BYTES)
    # A benchmark's comments may be in any encoding, as only its digits count; JSON is always Unicode.
    try:
        return data.decode(json.detect_encoding(data), "strict" if path.suffix.lower() == ".json" else "replace")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text, as JSON must be. Save it as UTF-8.") from None


def _from_now(shop: Shop, given: Any, dates: str | None) -> Shop:
    from graphshop.formats.plant.now import parse_now

    now = parse_now(given, dates)
    if isinstance(now, Decimal):
        shop = with_decimals(shop, count_decimals(now))
    if shop.clock.ticks(now) != shop.now and any(job.operations[0].running for job in shop.jobs):
        raise InputError(f"This saved shop stands at {shop.clock.text(shop.now)}. To move it on, use graphshop replan.")
    return replace(shop, now=shop.clock.ticks(now))
