"""Arrays of records, the form in which kernels get their data: `jobs[j].due` there, `jobs["due"]` in Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Record = Any


def record(**fields: Any) -> np.dtype:
    """A record type from `name=type`, or `name=(type, shape)` for an array inside the record."""
    return np.dtype(list(fields.items()), align=True)


def table(kind: np.dtype, length: int, **columns: Any) -> np.ndarray:
    """An array of records, zero except for the given columns."""
    rows = np.zeros(length, kind)
    for name, values in columns.items():
        rows[name] = values
    return rows


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """One array after another. NumPy would copy records field by field, so they are joined as bytes."""
    if parts[0].dtype == object:
        return np.concatenate(parts)
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
