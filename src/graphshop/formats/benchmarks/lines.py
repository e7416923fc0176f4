"""One instance as lines of numbers: which layout it has, and the standard, flexible and Taillard layouts."""

from collections.abc import Callable, Sequence

from graphshop.formats.benchmarks.graphs import is_graph, read_graph
from graphshop.formats.benchmarks.parsing import Line, Parsed, count_fitting, numbering, parse_lines
from graphshop.formats.benchmarks.routes import LayoutError, Matrix, Route, build_shop, duration, options, whole
from graphshop.formats.benchmarks.workers import lines_with_workers, read_with_workers
from graphshop.runtime.errors import InputError
from graphshop.shop.limits import MAX_MACHINES, refuse_too_large
from graphshop.shop.model import Shop

END_OF_JOB = ["-1", "-1"]


def read_instance(file: str, name: str, lines: Sequence[Line]) -> Shop:
    """`lines` are the header `jobs machines ...` and all that follows it, without blanks and comments."""
    header, body = lines[0], [line for line in lines[1:] if line.tokens[0].lower() not in ("times", "machines")]
    if is_graph(header, body):
        return read_graph(file, name, header, body)
    [(jobs, machines)] = parse_lines(file, [header], _sizes)
    if len(body) < jobs:
        raise InputError(f"{file}, line {lines[-1].number}: the file ends after {len(body)} of its {jobs} jobs.")
    setups: list[Matrix] = []
    if len(body) + 1 < len(lines) or (len(body) == 2 * jobs and all(len(line.tokens) == machines for line in body)):
        refuse_too_large(operations=jobs * machines)
        routes, first = _taillard_routes(file, body, jobs, machines), 1
        body = body[jobs:]
    elif (layout := _layout(file, header, body[:jobs], machines)) == "workers":
        _refuse_surplus(file, body[jobs:], jobs)
        return read_with_workers(file, name, header, body, machines)
    elif layout == "flexible":
        _refuse_large_flexible(body[:jobs])
        routes, first = parse_lines(file, body[:jobs], _flexible_route), 1
        setups = _setup_matrices(file, body[jobs:], routes, machines)
    else:
        _refuse_surplus(file, body[jobs:], jobs)
        refuse_too_large(operations=sum(len(line.tokens) // 2 - (line.tokens[-2:] == END_OF_JOB) for line in body))
        routes, first = parse_lines(file, body, _standard_route), 0
        _refuse_truncated(file, body, machines)
    used = [[machine for step in route for machine in step] for route in routes]
    return build_shop(name, routes, numbering(file, body, used, "machine", machines, first), setups)


def _sizes(tokens: list[str]) -> tuple[int, int]:
    if len(tokens) < 2:
        raise LayoutError("the first line needs the numbers of jobs and machines")
    jobs, machines = whole(tokens[0], "the count of jobs"), whole(tokens[1], "the count of machines")
    if not (jobs and 0 < machines <= MAX_MACHINES):
        raise LayoutError(f"a shop needs at least one job, and 1 to {MAX_MACHINES:,} machines")
    return jobs, machines


def _layout(file: str, header: Line, body: Sequence[Line], machines: int) -> str:
    """The layout that most lines fit. A .fjs file is never standard, and a third header number breaks a tie."""

    def fitting(parse: Callable[[list[str]], Route]) -> int:
        return count_fitting(body, lambda tokens: all(max(step) <= machines for step in parse(tokens)))

    flexible = fitting(_flexible_route)
    standard = -1 if file.lower().endswith(".fjs") else fitting(_standard_route)
    if (workers := lines_with_workers(header, body)) > flexible and workers >= standard:
        return "workers"
    return "flexible" if flexible > standard or (flexible == standard and len(header.tokens) == 3) else "standard"


def _standard_route(tokens: list[str]) -> Route:
    if tokens[-2:] == END_OF_JOB:
        tokens = tokens[:-2]
    if not tokens or len(tokens) % 2:
        raise LayoutError(f"a job is pairs of machine and duration, but this line has {len(tokens)} numbers")
    return [{whole(tokens[at], "a machine"): duration(tokens[at + 1])} for at in range(0, len(tokens), 2)]


def _flexible_route(tokens: list[str]) -> Route:
    steps, route, at = whole(tokens[0], "the count of operations"), [], 1
    for step in range(steps):
        end = at + 1 + 2 * whole(tokens[at], "a count of machines") if at < len(tokens) else at + 1
        if end > len(tokens):
            raise LayoutError(f"the line ends in operation {step + 1} of {steps}")
        route.append(options(zip(tokens[at + 1 : end : 2], tokens[at + 2 : end : 2], strict=True)))
        at = end
    if at < len(tokens) or not route:
        raise LayoutError(f"the job has {steps} operations, and {len(tokens) - at} more numbers follow them")
    return route


def _row_of(length: int, parse: Callable[[str], Parsed]) -> Callable[[list[str]], list[Parsed]]:
    def row(tokens: list[str]) -> list[Parsed]:
        if len(tokens) != length:
            raise LayoutError(f"this row of a matrix needs {length} numbers, but has {len(tokens)}")
        return list(map(parse, tokens))

    return row


def _taillard_routes(file: str, body: Sequence[Line], jobs: int, machines: int) -> list[Route]:
    if len(body) != 2 * jobs:
        raise InputError(
            f"{file}, line {body[-1].number}: Times and Machines need {jobs} rows each, but have {len(body)} together."
        )
    times = parse_lines(file, body[:jobs], _row_of(machines, duration))
    orders = parse_lines(file, body[jobs:], _row_of(machines, lambda token: whole(token, "a machine")))
    return [
        [{machine: time} for machine, time in zip(order, row, strict=True)]
        for order, row in zip(orders, times, strict=True)
    ]


def _setup_matrices(file: str, lines: Sequence[Line], routes: list[Route], machines: int) -> list[Matrix]:
    size = sum(map(len, routes))
    if not lines or len(lines[0].tokens) != size:
        _refuse_surplus(file, lines, len(routes))
        return []
    rows = parse_lines(file, lines, _row_of(size, duration))
    if len(rows) != size * machines:
        raise InputError(
            f"{file}, line {lines[-1].number}: {machines} setup matrices need {size * machines} rows, not {len(rows)}."
        )
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _refuse_large_flexible(body: Sequence[Line]) -> None:
    """A line has its count of operations, a count of machines for each, and two numbers for each option."""
    counts = (int(line.tokens[0][:9]) if line.tokens[0].isdecimal() else 0 for line in body)
    operations = sum(min(count, len(line.tokens)) for count, line in zip(counts, body, strict=True))
    numbers = sum(len(line.tokens) - 1 for line in body)
    refuse_too_large(operations=operations, options=(numbers - operations) // 2)


def _refuse_surplus(file: str, lines: Sequence[Line], jobs: int) -> None:
    if lines:
        raise InputError(f"{file}, line {lines[0].number}: the header promises {jobs} jobs, but more lines follow.")


def _refuse_truncated(file: str, body: Sequence[Line], machines: int) -> None:
    """Jobs may differ in length, so a line counts as cut short only where it alone breaks its file's pattern."""
    unended = [line for line in body if line.tokens[-2:] != END_OF_JOB]
    odd = [line for line in unended if len(line.tokens) != 2 * machines]
    if len(odd) == 1 and len(body) > 1 and (len(odd[0].tokens) < 2 * machines or len(unended) == 1):
        raise InputError(
            f"{file}, line {odd[0].number}: the line seems cut short, at {len(odd[0].tokens) // 2} operations. "
            "If the job really ends there, end the line with -1 -1."
        )
