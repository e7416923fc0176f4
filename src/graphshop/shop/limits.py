"""How large a shop may be."""

from graphshop.runtime.errors import InputError

MAX_OPERATIONS = 1_000_000
MAX_OPTIONS = 5_000_000
MAX_MACHINES = 10_000
MAX_PEOPLE = 5_000
MAX_TICKS = 2**53  # beyond this a float no longer holds every tick
MAX_YEARS = 200  # of a dated shop's work on one machine, and between now and a release, pin or downtime


def refuse_too_large(*, operations: int = 0, options: int = 0, machines: int = 0, people: int = 0) -> None:
    """Readers call this as soon as they can count, since building such a shop would take minutes and gigabytes."""
    sizes = (
        (operations, MAX_OPERATIONS, "operations"),
        (options, MAX_OPTIONS, "pairs of operation and eligible machine"),
        (machines, MAX_MACHINES, "machines"),
        (people, MAX_PEOPLE, "people"),
    )
    if past := [
        f"The shop has {count:,} {what}; the limit is {most:,}." for count, most, what in sizes if count > most
    ]:
        raise InputError(*past)
