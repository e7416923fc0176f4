"""Read a shop from whatever holds it."""

import json
import os
from pathlib import Path

from graphshop.formats.benchmarks.records import read_records
from graphshop.formats.benchmarks.text import read_text
from graphshop.shop.model import Shop
from graphshop.shop.taillard import taillard, taillard_seeds


def read_shop(source: str | os.PathLike[str], *, instance: str | int | None = None, now: object = None) -> Shop:
    path = Path(source)
    if not path.exists() and str(source).lower() in taillard_seeds():
        return taillard(str(source).lower())
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace")
    if path.suffix.lower() == ".json":
        return read_records(path, json.loads(text), instance)
    return read_text(path, text, instance)
