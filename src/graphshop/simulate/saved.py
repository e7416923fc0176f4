"""A dispatcher's state as a JSON file. Times in the states count ticks from its first instant."""

import json
import os
from typing import Any, NamedTuple

import numpy as np

from graphshop.dispatch.floor import JOB_STATUS, MACHINE_STATUS, RUNNING, TOTALS, WAITING
from graphshop.engine.problem import NONE
from graphshop.formats.read import MAX_BYTES
from graphshop.formats.stored.read import contents_from_document, damage_named, load_json
from graphshop.formats.stored.write import contents_document, fits_version_1
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import read_whole, write_whole
from graphshop.runtime.records import table
from graphshop.shop.clock import Clock
from graphshop.shop.limits import MAX_TICKS
from graphshop.shop.model import Job, Machine

FORMAT = "graphshop dispatcher"
VERSIONS = (1, 2)  # the second is written only for a shop that the first cannot hold
_KEPT = {  # the rest follows from these
    "job_states": (JOB_STATUS, ("steps", "ready", "machine", "cancelled")),
    "machine_states": (MACHINE_STATUS, ("free", "down_since", "away", "offered")),
    "totals": (TOTALS, ("now", "jobs", "dated", "ops", "duration", "span", "weight")),
}


class Saved(NamedTuple):
    method: str  # "": a function of the program's own
    policy: str | None  # None: the shipped one; "": an object of the program's own
    clock: Clock
    origin: int
    jobs: list[Job]
    machines: list[Machine]
    job_states: np.ndarray
    machine_states: np.ndarray
    totals: np.ndarray

    def write(self, path: str | os.PathLike[str]) -> None:
        contents = contents_document(self.jobs, self.machines, self.clock, self.origin)
        version = 1 if fits_version_1(contents) else 2
        document: dict[str, Any] = {"format": FORMAT, "version": version, "method": self.method, "policy": self.policy}
        for name, (_, fields) in _KEPT.items():
            document[name] = [dict(zip(fields, row, strict=True)) for row in getattr(self, name)[list(fields)].tolist()]
        for row, state in zip(document["job_states"], self.job_states["state"], strict=True):
            row["machine"] = row["machine"] if state == RUNNING else NONE
        write_whole(path, json.dumps(document | contents, ensure_ascii=False) + "\n")


def read_saved(path: str | os.PathLike[str]) -> Saved:
    document = load_json(path, read_whole(path, max_bytes=MAX_BYTES).decode("utf-8-sig", "replace"))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a state that Dispatcher.save wrote.")
    if document.get("version") not in VERSIONS:
        raise InputError(f"{path} is a state of version {document.get('version')!r}; this graphshop reads 1 and 2.")
    with damage_named(str(path)):
        jobs, machines, clock, origin = contents_from_document(document)
        job_states, machine_states, totals = (
            table(kind, len(document[name]), **{field: [row[field] for row in document[name]] for field in fields})
            for name, (kind, fields) in _KEPT.items()
        )
        for rows, field in ((machine_states, "offered"), (totals, "duration"), (totals, "span"), (totals, "weight")):
            if not np.isfinite(rows[field]).all():
                raise ValueError(f"{field!r} is not a number")
        job_states["state"] = np.where(job_states["machine"] == NONE, WAITING, RUNNING)
        policy = None if document["policy"] is None else str(document["policy"])
        state = Saved(
            str(document["method"]), policy, clock, origin, [*jobs], [*machines], job_states, machine_states, totals
        )
        if not _is_consistent(state):
            raise ValueError("its states do not fit its jobs and machines")
    return state


def _is_consistent(state: Saved) -> bool:
    """Kernels trust these numbers."""
    busy = state.job_states["machine"][state.job_states["state"] == RUNNING].tolist()
    sizes = len(state.machine_states) == len(state.machines) and len(state.totals) == 1 and len(set(busy)) == len(busy)
    return (sizes and 0 <= state.totals["now"][0] <= 2 * MAX_TICKS) and all(
        0 <= steps < len(job.operations)
        and (machine == NONE or (machine >= 0 and state.machines[machine].name in job.operations[steps].durations))
        for job, (steps, machine) in zip(state.jobs, state.job_states[["steps", "machine"]].tolist(), strict=True)
    )
