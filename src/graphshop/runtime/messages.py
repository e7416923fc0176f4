"""Wording that messages share."""

from collections.abc import Sequence


def cut_short(names: Sequence[str], most: int, *, separator: str = ", ") -> str:
    """A list for a message: the first few names, and how many more there are."""
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
