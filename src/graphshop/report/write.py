"""Write a plan in the form that a path's extension names. Each form loads only the libraries that it needs."""

import os
from collections.abc import Iterable
from pathlib import Path

from graphshop.runtime.collector import collector_paused
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import write_whole
from graphshop.shop.checker import check
from graphshop.shop.plan import Plan

SUFFIXES = (".csv", ".xlsx", ".json", ".html", ".png", ".svg")


def write_plan(plan: Plan, path: str | os.PathLike[str]) -> None:
    """Write `.csv`, `.xlsx`, `.json` (which holds the shop too), `.html`, `.png` or `.svg`, whole or not at all.

    An invalid plan is refused, so that none reaches the floor.
    """
    refuse_bad_outputs([path])
    with collector_paused():
        if violations := check(plan):
            raise InputError(f"{path} was not written, as the plan is not valid:", *violations[:20])
        write_whole(path, _content(plan, Path(path).suffix.lower()))


def refuse_bad_outputs(paths: Iterable[str | os.PathLike[str]], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any time is spent on solving, paths that cannot be written or that would replace an input."""
    inputs = [path for path in inputs if os.path.isfile(path)]  # noqa: PTH113 (never raises)
    if problems := [f"{path}: {problem}." for path in paths if (problem := _problem(Path(path), inputs))]:
        raise InputError(*problems)


def _problem(path: Path, inputs: list[Path]) -> str | None:
    if path.suffix.lower() not in SUFFIXES:
        return f"a plan's file name ends in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"
    try:
        if path.exists() and any(path.samefile(source) for source in inputs):
            return "this is an input, and would be overwritten. Choose another name"
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        if path.is_dir() or not folder.is_dir():
            return "this is a folder" if path.is_dir() else f"{folder} is a file, not a folder"
    except (OSError, RuntimeError) as error:
        return f"cannot be written ({error})"
    writable = os.access(folder, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
    return None if writable else "cannot be written (no permission)"


def _content(plan: Plan, suffix: str) -> str | bytes:
    if suffix == ".json":
        from graphshop.formats.stored.write import plan_json

        return plan_json(plan)
    if suffix == ".csv":
        from graphshop.report.lists import Lists
        from graphshop.tables.write import csv_text

        header, rows, _ = Lists(plan).tasks(exact=True)
        return csv_text(header, rows)
    if suffix == ".xlsx":
        from graphshop.report.workbook import plan_workbook

        return plan_workbook(plan)
    if suffix == ".html":
        from graphshop.report.html import plan_html

        return plan_html(plan)
    from graphshop.report.gantt import gantt_svg
    from graphshop.report.pages import png

    return gantt_svg(plan) if suffix == ".svg" else png(gantt_svg(plan))
