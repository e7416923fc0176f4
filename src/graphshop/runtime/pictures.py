"""Altair charts as files that need no network."""

import base64
import html
import os
from pathlib import Path
from typing import Any

import vl_convert

from graphshop.runtime.files import write_whole


def as_image_source(chart: Any) -> str:
    return (
        "data:image/svg+xml;base64," + base64.b64encode(vl_convert.vegalite_to_svg(chart.to_dict()).encode()).decode()
    )


def save_chart(chart: Any, path: str | os.PathLike[str], title: str) -> None:
    """As .png, .svg, or else a page."""
    match Path(path).suffix.lower():
        case ".png":
            write_whole(path, vl_convert.vegalite_to_png(chart.to_dict(), scale=1.5))
        case ".svg":
            write_whole(path, vl_convert.vegalite_to_svg(chart.to_dict()))
        case _:
            head = f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>{html.escape(title)}</title>\n'
            write_whole(path, f'{head}<img src="{as_image_source(chart)}" alt="{html.escape(title)}">\n</html>\n')
