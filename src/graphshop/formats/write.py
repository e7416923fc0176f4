"""Write a shop in the layout that a path's extension names."""

import os
from pathlib import Path

from graphshop.formats.benchmarks.write import benchmark_text
from graphshop.runtime.errors import InputError
from graphshop.runtime.files import write_whole
from graphshop.shop.model import Shop


def write_shop(shop: Shop, path: str | os.PathLike[str]) -> None:
    """`.txt` or `.jsp` is the standard layout, `.fjs` the flexible one."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".txt", ".jsp", ".fjs"):
        raise InputError(f"{path}: a shop is written as .txt, .jsp or .fjs.")
    write_whole(path, benchmark_text(shop, flexible=suffix == ".fjs"))
