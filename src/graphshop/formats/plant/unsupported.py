"""Input that needs batch machines, operators or assemblies is refused, not planned as if it did not."""

from collections.abc import Mapping, Sequence

from graphshop.formats.plant.reading import Reading, identity
from graphshop.formats.plant.sheets import Record, Sheet
from graphshop.formats.plant.steps import Step
from graphshop.tables import name_key

_HARMLESS = {"predecessor": ("0",), "operators": ("0", "no"), "capacity": ("1", "100%")}
_REASONS = {
    "predecessor": "a step can only follow the step before it in its own job; assemblies cannot be planned yet",
    "operators": "operators cannot be planned yet",
    "capacity": "batch machines cannot be planned yet, and parallel machines need a row each",
}


def refuse_unsupported(sheets: Sequence[Sheet], routes: Mapping[str, list[Step]], reading: Reading) -> None:
    previous = {
        id(row): identity(steps[at - 1].name)
        for steps in routes.values()
        for at in range(1, len(steps))
        for row in steps[at].rows
        if "predecessor" in row
    }

    def needs(record: Record, role: str) -> bool:
        return role in record and identity(record[role]) not in (*_HARMLESS[role], previous.get(id(record)))

    for sheet in sheets:
        for role in _REASONS.keys() & sheet.columns.keys():
            if (record := next((record for record in sheet.records if needs(record, role)), None)) is not None:
                reading.problem(
                    f"{record.where(role)}: {_REASONS[role]}. "
                    f'To plan without this column, add --map "{sheet.heading(role)}=ignore".'
                )
        if any(name_key(sheet.table.header[at]) in ("operator", "worker") for at in sheet.extras):
            reading.note(f"{sheet.table.source}: operators are not planned; one may get two operations at once.")
