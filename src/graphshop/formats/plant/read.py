"""A plant's tables as a Shop."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from graphshop.formats.plant.accounts import account_for, compare_with_mapping
from graphshop.formats.plant.assemblies import names_orders, read_links, with_arcs, with_links
from graphshop.formats.plant.calendars import Owner, add_periods, add_shifts
from graphshop.formats.plant.classify import classify, report_missing
from graphshop.formats.plant.counterparts import match_counterparts
from graphshop.formats.plant.items import build_items, refuse_unclear_run_times, with_components
from graphshop.formats.plant.jobs import build_jobs, leave_out
from graphshop.formats.plant.kinds import NEEDS, PERIODS
from graphshop.formats.plant.machines import Fleet, implied_machines, listed_machines, refuse_unclear_capacity
from graphshop.formats.plant.now import Now, now_in_title, parse_now, settings
from graphshop.formats.plant.orders import read_orders
from graphshop.formats.plant.parsers import Times
from graphshop.formats.plant.people import Staff, set_aside_bare_names
from graphshop.formats.plant.reading import Names, Reading
from graphshop.formats.plant.routes import group_routings, group_steps, join_steps
from graphshop.formats.plant.setups import add_setups
from graphshop.formats.plant.sheets import Record, Sheet, records_of
from graphshop.formats.plant.sources import load_tables
from graphshop.formats.plant.steps import Plant
from graphshop.formats.plant.tools import Tools
from graphshop.formats.plant.units import stated_unit
from graphshop.formats.plant.values import date_order, has_dates, read_records
from graphshop.formats.plant.vocabulary import meanings
from graphshop.runtime.errors import InputError
from graphshop.shop.clock import Clock, count_decimals
from graphshop.shop.limits import MAX_OPERATIONS
from graphshop.shop.model import Shop
from graphshop.tables import cell_text, name_key

CLOCK_NOW_NOTE = "by this computer's clock. Set it with --now."


def read_plant(source: Any, now: Now | None, reading: Reading) -> Shop:
    is_path = isinstance(source, str | os.PathLike)
    sheets = classify(load_tables(source, reading), reading)
    match_counterparts(sheets, reading)
    try:
        listing = _listing_steps(sheets, str(source) if is_path else "The input", reading)
        clock, start = _read_values(sheets, now, reading)
        parts = _parts_of_the_shop(sheets, listing, clock, start, reading)
    finally:
        account_for(reading.sheets, reading)
        compare_with_mapping(reading.sheets, reading, whole=True)
    name = cell_text(settings(sheets).get("name", Path(source).resolve().stem if is_path else "shop"))
    parts |= {"notes": tuple(reading.notes), "warnings": tuple(reading.warnings)}
    problems = reading.problems
    try:
        shop = Shop(**parts, name=name, clock=clock, now=start)
    except InputError as error:
        # The rows that could not be read are missing here, so a shop without jobs is no problem of its own.
        raise InputError(*problems, *(error.problems if parts["jobs"] or not problems else ())) from None
    reading.raise_problems()
    return shop


def _listing_steps(sheets: Sequence[Sheet], source: str, reading: Reading) -> list[Sheet]:
    """The tables of operations that list steps. Any others add their columns to those steps."""
    operations = [sheet for sheet in sheets if sheet.kind == "operations"]
    listing = [sheet for sheet in operations if sheet.has_place and sheet.has_time]
    routings = [sheet for sheet in sheets if sheet.kind == "routings" and len(sheet.table)]
    if operations and not listing and not routings:
        listing = [sheet for sheet in operations if sheet.has_place][:1]
        if not (listing and any(sheet.has_time for sheet in operations)):
            sheet = (listing or operations)[0]
            report_missing(sheet, sheet.missing(NEEDS), reading)
            reading.raise_problems()
    rows = sum(len(sheet.table) for sheet in listing)
    if rows > MAX_OPERATIONS:
        raise InputError(f"The tables have {rows:,} rows of operations; the limit is {MAX_OPERATIONS:,}.")
    if any(sheet.refused for sheet in reading.sheets) or not (rows or routings):
        reading.raise_problems()  # without one of its tables, all else that is wrong with the shop may follow from that
        raise InputError(
            f"{source} has no rows of operations. A table needs columns for the job, the machine or work centre, and "
            "the duration. To name yours, edit the file that graphshop inspect --out shop.toml writes."
        )
    if not rows and not any(sheet.kind == "orders" for sheet in sheets):
        raise InputError(
            f"{routings[0].table.source} has routings by item, but there is no table of orders with their items and "
            'quantities. If each item is an order, name its column with --map "HEADING=job".'
        )
    return listing


def _parts_of_the_shop(
    sheets: Sequence[Sheet], listing: Sequence[Sheet], clock: Clock, now: int, reading: Reading
) -> dict[str, Any]:
    refuse_unclear_capacity(sheets, reading)
    refuse_unclear_run_times(sheets, reading)
    plant = _plant(sheets, clock, reading)
    names = Names()
    routes = group_steps(records_of(listing, "operations"), names, reading)
    routings = group_routings([sheet for sheet in sheets if sheet.kind == "routings"], reading)
    orders = read_orders(records_of(sheets, "orders"), routes, names, reading, routings=routings)
    names.warn_of_lookalikes("orders", reading)
    joining = [sheet for sheet in sheets if all(sheet is not other for other in listing)]
    join_steps(records_of(joining, "operations", "progress", "materials"), routes, names, reading)
    unplanned = leave_out(routes, orders, reading)

    jobs = build_jobs({name: routes[name] for name in routes if name not in unplanned}, orders, plant, now)
    jobs = [replace(job, operations=with_arcs(job.operations, routes[job.name], reading)) for job in jobs]
    bom = records_of(sheets, "bom")
    links = read_links(orders, routes, bom, names, reading)
    jobs = with_links(jobs, links, orders, reading)
    of_items = [record for record in bom if not names_orders(record, names)]
    items = with_components(build_items(routings, plant), of_items, links, orders, reading)

    operations = [operation for job in jobs for operation in job.operations]
    routed = [step.operation for item in items.values() for step in item.steps]
    add_setups(plant.fleet, records_of(sheets, "setups"), operations, plant.families, reading, possible=routed)
    plant.families.warn_of_lookalikes("setup families", reading)
    if not plant.staff.people and any(operation.crew > 1 or 0 < operation.attention < 1 for operation in operations):
        reading.warn("Steps give crews or shares of attention, but there is no table of people, so none is planned.")
    if not plant.fleet.has_capacities and any(operation.size for operation in operations):
        reading.warn("Steps give the sizes of loads, but no machine has a Batch Capacity, so none shares a load.")
    return {
        "jobs": tuple(jobs),
        "machines": tuple(plant.fleet.machines.values()),
        "people": plant.staff.in_order(),
        "tools": plant.tools.finished(),
        "unplanned": unplanned,
        "items": items,
    }


def _plant(sheets: Sequence[Sheet], clock: Clock, reading: Reading) -> Plant:
    """The machines, people and tools, with their calendars."""
    families, steps = Names(), records_of(sheets, "operations", "routings", "progress")
    listed = listed_machines(records_of(sheets, "machines"), families, reading)
    fleet = Fleet([machine for machine, _ in listed.values()] or implied_machines(steps, reading), reading)
    plant = Plant(fleet, Staff((), reading), Tools({}, reading), families, reading)
    set_aside_bare_names(sheets, fleet, reading)
    plant.staff.add([sheet for sheet in sheets if sheet.kind == "people"], fleet)
    if not plant.staff.people:
        plant.staff.add_operators(steps, fleet)
    plant.tools.add(records_of(sheets, "tools"))
    rows: dict[Owner, Record] = {("machine", name): row for name, (_, row) in listed.items()}
    rows |= {("person", name): row for name, row in plant.staff.rows.items()}
    add_shifts(plant, records_of(sheets, "shifts"), rows, clock)
    add_periods(plant, records_of(sheets, *PERIODS[1:]), rows, clock)
    if clock.dated and not records_of(sheets, "shifts"):
        reading.note("With no table of shifts, the machines work around the clock.")
    return plant


def _read_values(sheets: Sequence[Sheet], given: Now | None, reading: Reading) -> tuple[Clock, int]:
    """Fill the sheets' records; the clock that they are in, and now."""
    order, stored = date_order(sheets, reading), settings(sheets)
    now = None if given is None else parse_now(given, order)
    if now is None and "now" in stored:
        now = parse_now(stored["now"], order, place="Settings, Now")
        reading.note(f"Now is {now}, from the table of settings.")
    dated = isinstance(now, datetime) or has_dates(sheets)
    if dated and isinstance(now, Decimal):
        raise InputError(f'--now {now}: the shop has dates, so now is one too, such as "2027-03-01 06:00".')
    if dated and now is None:
        now = _assumed_now(sheets, order, reading)
    unit = stated_unit(sheets) or reading.unit or meanings("units").get(name_key(cell_text(stored.get("unit", ""))))
    if dated and unit is None:
        unit = "minutes"
        reading.note("The durations name no unit. If they are not minutes, say so with --unit.")
    if not dated:
        reading.note(f"The tables have no dates, so times are plain numbers{f' of {unit}' if unit else ''}.")
    times = Times(dated, unit, order, now if isinstance(now, datetime) else None)
    decimals = count_decimals(now) if isinstance(now, Decimal) else 0
    if (kept := cell_text(stored.get("decimals", ""))).isdecimal():
        decimals = max(decimals, int(kept))
    clock = read_records(sheets, times, reading, decimals=decimals)
    return clock, clock.ticks(now or 0)


def _assumed_now(sheets: Sequence[Sheet], order: str | None, reading: Reading) -> datetime:
    if found := now_in_title(sheets, order):
        reading.note(f"Now is {found[0]}, from the title of {found[1]}. Set it with --now.")
        return found[0]
    now = datetime.now().replace(second=0, microsecond=0)
    reading.note(f"Now is {now}, {CLOCK_NOW_NOTE}")
    return now
