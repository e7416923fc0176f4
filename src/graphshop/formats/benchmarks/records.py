"""Benchmarks as JSON: the layouts of job-shop-lib and of ScheduleOpt."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphshop.formats.benchmarks.graphs import Graph, build_graph_shop, connected_parts
from graphshop.formats.benchmarks.routes import LayoutError, Route, build_shop, options, pick_instance, whole
from graphshop.runtime.errors import InputError
from graphshop.shop.limits import refuse_too_large
from graphshop.shop.model import Shop

Pairs = list[tuple[str, str]]


def read_records(path: Path, document: Any, instance: str | int | None) -> Shop:
    if _layout(document):
        instances = {str(document.get("name") or document.get("instance") or path.stem): document}
    elif isinstance(document, dict) and document and all(map(_layout, document.values())):
        instances = document
    else:
        raise InputError(f"{path} is not a saved plan, nor a shop in the JSON layout of job-shop-lib or ScheduleOpt.")
    name, document = pick_instance(str(path), instances, instance)
    with _at(f"{path}, instance {name}"):
        found = _READERS[_layout(document)](str(path), document)
        routes = [[found.steps[step] for step in part] for part in found.parts] if isinstance(found, Graph) else found
        used = sorted({machine for route in routes for step in route for machine in step})
        count = document.get("machines")
        if isinstance(count, int) and used and used[-1] >= count + (used[0] > 0):
            raise LayoutError(f"machine {used[-1]} is out of range; there are {count} machines")
        if isinstance(document.get("jobs"), int) and document["jobs"] != len(routes):
            raise LayoutError(f"{document['jobs']} jobs are declared, but {len(routes)} are listed")
    return build_graph_shop(name, found, used) if isinstance(found, Graph) else build_shop(name, routes, used)


def _layout(document: Any) -> str:
    return next((key for key in _READERS if key in document), "") if isinstance(document, dict) else ""


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except LayoutError as error:
        raise InputError(f"{place}: {error}.") from None
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing.") from None
    except (TypeError, ValueError, AttributeError):
        raise InputError(f"{place}: the lists do not have the shape of this layout.") from None


def _matrices(file: str, document: dict[str, Any]) -> list[Route]:
    refuse_too_large(operations=sum(len(times) for times in document["duration_matrix"] if isinstance(times, list)))
    routes = []
    for job, (times, machines) in enumerate(zip(document["duration_matrix"], document["machines_matrix"], strict=True)):
        with _at(f"{file}, job {job}"):
            routes.append([options(_pairs(*step)) for step in zip(machines, times, strict=True)])
    return routes


def _pairs(machines: Any, times: Any) -> Pairs:
    machines = machines if isinstance(machines, list) else [machines]
    times = times if isinstance(times, list) else [times] * len(machines)
    return [(str(machine), str(time)) for machine, time in zip(machines, times, strict=True)]


def _operation_records(file: str, document: dict[str, Any]) -> list[Route]:
    jobs: dict[int, dict[int, Any]] = {}
    for position, record in enumerate(document["data"], 1):
        with _at(f"{file}, record {position}"):
            steps = jobs.setdefault(whole(str(record["job"]), "a job"), {})
            step = steps.setdefault(whole(str(record["operation"]), "an operation"), {})
            step.update(options(_pairs(record["machine"], record["duration"])))
    return [[jobs[job][step] for step in sorted(jobs[job])] for job in sorted(jobs)]


def _option_records(file: str, document: dict[str, Any]) -> list[Route] | Graph:
    """Where the precedences are plain chains, those are the jobs."""
    steps: dict[int, Any] = {}
    for position, record in enumerate(document["operations"], 1):
        with _at(f"{file}, record {position}"):
            step = steps.setdefault(whole(str(record["operation"]), "an operation"), {})
            step.update(options(_pairs(record["machine"], record["duration"])))
    arcs = {(arc["before"], arc["after"]) for arc in document["precedences"]}
    if unknown := {operation for arc in arcs for operation in arc} - set(steps):
        raise LayoutError(f"a precedence names operation {unknown.pop()}, which is not listed")
    parts = connected_parts(steps, arcs)
    if len(arcs) == len({before for before, _ in arcs}) == len({after for _, after in arcs}):
        return [[steps[operation] for operation in chain] for chain in sorted(map(list, parts))]
    return Graph(steps, parts)


_READERS: dict[str, Callable[[str, dict[str, Any]], list[Route] | Graph]] = {
    "duration_matrix": _matrices,
    "data": _operation_records,
    "operations": _option_records,
}
