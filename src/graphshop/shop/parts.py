"""Flat shops made from the jobs of others."""

import numpy as np

from graphshop.runtime.records import joined
from graphshop.shop.arrays import ShopArrays


def take_jobs(
    shop: ShopArrays, chosen: np.ndarray, firsts: np.ndarray | None = None, ends: np.ndarray | None = None
) -> tuple[ShopArrays, np.ndarray]:
    """A copy of the chosen jobs, perhaps only from `firsts` to `ends`; and where each of its operations came from."""
    jobs = shop.jobs.take(chosen)
    sources, owners, jobs["end_op"] = _ranges(
        jobs["first_op"] if firsts is None else firsts, jobs["end_op"] if ends is None else ends
    )
    jobs["first_op"] = np.append(0, jobs["end_op"])[:-1]
    ops = shop.ops.take(sources)
    offered, ops_of, ops["end_option"] = _ranges(ops["first_option"], ops["end_option"])
    ops["first_option"], ops["job"] = np.append(0, ops["end_option"])[:-1], owners
    options = shop.options.take(offered)
    options["op"] = ops_of
    return shop._replace(jobs=jobs, ops=ops, options=options), sources


def join_jobs(shop: ShopArrays, more: ShopArrays) -> ShopArrays:
    """The jobs of both, on the machines that they share."""
    jobs, ops, options = (
        joined([shop.jobs, more.jobs]),
        joined([shop.ops, more.ops]),
        joined([shop.options, more.options]),
    )
    for rows, fields, before in (
        (jobs[len(shop.jobs) :], ("first_op", "end_op"), shop.ops),
        (ops[len(shop.ops) :], ("first_option", "end_option"), shop.options),
        (ops[len(shop.ops) :], ("job",), shop.jobs),
        (options[len(shop.options) :], ("op",), shop.ops),
    ):
        for field in fields:
            rows[field] += len(before)
    return shop._replace(jobs=jobs, ops=ops, options=options)


def _ranges(firsts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All members of the ranges, the range that each is in, and where each range now ends."""
    new_ends = (ends - firsts).cumsum()
    owners = np.repeat(np.arange(len(firsts)), ends - firsts)
    return np.arange(len(owners)) + (ends - new_ends)[owners], owners, new_ends
