"""Read a plan from a table with a row for each operation, perhaps edited by hand."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from graphshop.formats.plant.reading import Names, Reading, some
from graphshop.formats.plant.sheets import Sheet, sheet_as
from graphshop.formats.plant.sources import load_tables
from graphshop.formats.plant.values import Times, date_order, read_records
from graphshop.formats.stored.read import with_decimals
from graphshop.runtime.errors import InputError
from graphshop.shop.model import Shop
from graphshop.shop.plan import Plan, Task

_NEEDED = ("job", "step", "machine", "start", "end")


def read_plan_table(path: Path, shop: Shop, reading: Reading) -> Plan:
    """Names match the shop's as they do between its tables, so a spreadsheet may turn step 0010 into 10."""
    sheet = _plan_sheet([sheet_as("plan", table, reading) for table in load_tables(path, reading)])
    times = Times(shop.clock.dated, shop.clock.input_unit, date_order([sheet], reading))
    shop = with_decimals(shop, read_records([sheet], times, reading, decimals=shop.clock.decimals).decimals)
    jobs, machines = Names(job.name for job in shop.jobs), Names(shop.machines_by_name)
    steps = {job.name: Names(operation.step for operation in job.operations) for job in shop.jobs}
    tasks = []
    for record in sheet.records:
        if missing := [role for role in _NEEDED if role not in record]:
            if not record.broken:
                reading.problem(f"{record.where(missing[0])}: the {missing[0]} is missing.", kind="blank")
            continue
        job = _known(record["job"], jobs)
        step, machine = _known(record["step"], steps.get(job, Names())), _known(record["machine"], machines)
        tasks.append(
            Task(job, step, machine, record.get("setup_start", record["start"]), record["start"], record["end"])
        )
    reading.raise_problems()
    return Plan(shop, tuple(tasks))


def _known(name: str, names: Names) -> str:
    return names.get(name) or name


def _plan_sheet(sheets: Sequence[Sheet]) -> Sheet:
    fitting: Iterable[Sheet] = (sheet for sheet in sheets if sheet.columns.keys() >= set(_NEEDED))
    if (sheet := min(fitting, key=lambda sheet: sheet.table.name.lower() != "plan", default=None)) is None:
        table = sheets[0].table
        raise InputError(
            f"{table.source} is not a plan: it needs the columns {', '.join(Task._fields)}, "
            f"but has {some((heading[:40] for heading in table.header), 12)}."
        )
    return sheet
