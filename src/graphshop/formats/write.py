"""Write a shop in the layout that a path's extension names."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from graphshop.formats.benchmarks.write import benchmark_text
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import write_whole
from graphshop.shop.model import Shop

if TYPE_CHECKING:
    from graphshop.tables.write import Sheet


def write_shop(shop: Shop, path: str | os.PathLike[str]) -> None:
    """Write a workbook (`.xlsx`) or a folder of CSV files (no extension), which hold any shop, or a benchmark in the
    standard (`.txt`, `.jsp`) or flexible (`.fjs`) layout."""
    suffix = Path(path).suffix.lower()
    if suffix in (".txt", ".jsp", ".fjs"):
        write_whole(path, benchmark_text(shop, flexible=suffix == ".fjs"))
    elif suffix in (".xlsx", "") or Path(path).is_dir():
        from graphshop.formats.plant.write import shop_tables

        _write_tables(shop_tables(shop), Path(path))
    else:
        raise InputError(f"{path}: a shop is written as .xlsx, .txt, .jsp, .fjs, or a folder (no extension).")


def write_template(path: str | os.PathLike[str]) -> None:
    """Write a workbook for a planner to fill in."""
    from graphshop.formats.plant.template import template_tables

    if Path(path).suffix.lower() != ".xlsx":
        raise InputError(f"{path}: the template is a workbook, so its name ends in .xlsx.")
    _write_tables(template_tables(), Path(path))


def _write_tables(sheets: "Mapping[str, Sheet]", path: Path) -> None:
    from graphshop.tables.write import csv_text, workbook_bytes

    if path.suffix.lower() == ".xlsx":
        write_whole(path, workbook_bytes(sheets))
        return
    files = {path / f"{name.lower()}.csv": csv_text(sheet.header, sheet.rows) for name, sheet in sheets.items()}
    if others := sorted(file.name for file in path.glob("*.csv") if file not in files):
        raise InputError(f"{path} holds {', '.join(others[:5])}, which would be read with this shop. Use a new folder.")
    for file, text in files.items():
        write_whole(file, text)
