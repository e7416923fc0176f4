"""The options that the planning commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from graphshop.runtime.errors import InputError

if TYPE_CHECKING:
    from graphshop.shop.model import Shop

_READING = "Reading the tables"

ShopSource = Annotated[
    str,
    Argument(metavar="SHOP", help="A workbook, a folder of CSV files, one table, a benchmark file, or ta01 to ta80."),
]
Now = Annotated[
    str | None, Option(metavar="DATETIME", help='Nothing is planned before this, such as "2027-03-01 06:00".')
]
Instance = Annotated[
    str | None, Option(metavar="NAME", help="Which shop of a benchmark file that holds several: a name, or from 1.")
]
Objective = Annotated[
    str | None,
    Option(metavar="NAME", help="makespan, tardiness or flowtime. By default tardiness where there are due dates."),
]
Time = Annotated[float | None, Option("--time", metavar="SECONDS", help="How long to search. By default 10.")]
Candidates = Annotated[
    str | None, Option(metavar="KIND", help="What a rule or the policy chooses among: non-delay or giffler-thompson.")
]
Workers = Annotated[int | None, Option(metavar="N", help="How many cores to use. By default all.")]
Seed = Annotated[int, Option(metavar="N", help="Of the random numbers.")]
Outs = Annotated[
    list[Path] | None,
    Option("--out", metavar="FILE", help="Write the plan: .csv, .xlsx, .json, .html, .png or .svg. May be repeated."),
]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
SavedMapping = Annotated[
    Path | None,
    Option(
        "--mapping",
        metavar="FILE.toml",
        help="What your tables, columns and statuses are, from inspect --out. By default a graphshop.toml beside them.",
        rich_help_panel=_READING,
    ),
]
Names = Annotated[
    list[str] | None,
    Option(
        "--map",
        metavar="NAME=MEANING",
        help='What a column, table or status of yours is: "Fertigungszeit=duration", "Sheet3=shifts", "Notes=ignore".',
        rich_help_panel=_READING,
    ),
]
Unit = Annotated[
    str | None,
    Option("--unit", metavar="UNIT", help="Of durations that name none: s, min, h or days.", rich_help_panel=_READING),
]
Dates = Annotated[str | None, Option(metavar="dmy|mdy", help="How to read 01/02/2027.", rich_help_panel=_READING)]
DecimalMark = Annotated[str | None, Option(metavar="point|comma", help="How to read 1,234.", rich_help_panel=_READING)]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of CSV files, such as cp1250.", rich_help_panel=_READING)]


def parse_names(entries: list[str] | None) -> dict[str, str]:
    if bad := [entry for entry in entries or () if "=" not in entry]:
        raise InputError(f'--map {bad[0]}: write NAME=MEANING, such as --map "Fertigungszeit=duration".')
    pairs = (entry.rpartition("=") for entry in entries or ())
    return {name.strip(): meaning.strip() for name, _, meaning in pairs}


def open_shop(source: str, names: list[str] | None, **options: Any) -> "Shop":
    from graphshop.formats.read import read_shop

    return read_shop(source, names=parse_names(names), **options)


def input_files(*sources: str | Path) -> list[Path]:
    """The files that would be read, which no output may replace."""
    files = []
    for path in map(Path, sources):
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            from graphshop.formats.plant.sources import table_files

            files += table_files(path)
        else:
            files.append(path)
    return files
