"""A solution of any shop that can be edited, retimed from the edit onwards, and put back."""

from typing import NamedTuple

import numpy as np

from graphshop.runtime.bits import trailing_zeros
from graphshop.runtime.compiling import helper, kernel, signed, unsigned
from graphshop.runtime.records import record, table
from graphshop.search.sequencing import LINKS, link_nodes, relink, repair_order
from graphshop.shop.arrays import ShopArrays
from graphshop.shop.solution import Solution
from graphshop.shop.timing import mounted_after, timing

MAX_EDITS = 24
_LONGEST_SWEEP, _MOST_DELAYED = 1000, 50  # operations
_PIN_PRICE = 1e4  # of a tick by which a pin is missed, in mean prices of a tick

_TIMED = {"begin": "i8", "end": "i8", "window": "i8", "mounted": "i8", "charge": "f8"}
NODE = record(**_TIMED, **LINKS, duration="i8", lag="i8")  # the last two serve plain shops
SAVED = record(**_TIMED, op="i8")
EDIT = record(op="i8", after="i8", option="i8", hold="i8")
# In a replan: where an operation was, what moving it costs, and whether it may start sooner than it was to.
PROMISE = record(start="i8", option="i8", price="f8", price_per_tick="f8", loose="?")
LEDGER = record(edits="i8", saved="i8", touched="i8", charges="f8", ends="f8", charges_before="f8", ends_before="f8")


class Timetable(NamedTuple):
    nodes: np.ndarray
    order: np.ndarray
    spare: np.ndarray
    promises: np.ndarray  # one for each operation, or none
    edits: np.ndarray
    saved: np.ndarray
    touched: np.ndarray  # the operations next to an edit
    stale: np.ndarray  # a bit for each position in the order whose operation has yet to be retimed
    job_ends: np.ndarray
    ledger: np.ndarray  # one record
    plain: bool  # and small: then a sweep over all later operations is faster than following the change


def open_timetable(shop: ShopArrays, solution: Solution, promises: np.ndarray | None) -> Timetable:
    order, count = solution.in_time_order(), len(solution.order)
    nodes = link_nodes(NODE, shop, order, solution.choice)
    nodes["mounted"][count : count + len(shop.machines)] = shop.machines["mounted"]
    nodes["end"][-len(shop.jobs) :] = shop.jobs["ready"]
    nodes["duration"][:count] = shop.options["duration"][solution.choice] + shop.ops["setup"]
    plain = shop.plain and count <= _LONGEST_SWEEP and promises is None and not shop.ops["hold"].any()
    nodes["lag"][1:count] = shop.ops["lag"][:-1]
    timetable = Timetable(
        nodes=nodes,
        order=order.astype(np.uint32),
        spare=np.zeros(2 * count + 1, np.uint32),
        promises=table(PROMISE, 0) if promises is None else promises,
        edits=table(EDIT, MAX_EDITS),
        saved=table(SAVED, count),
        touched=np.resize(order, max(count, 3 * MAX_EDITS)),
        stale=np.zeros(count // 64 + 1, np.int64),
        job_ends=np.zeros(len(shop.jobs), np.int64),
        ledger=table(LEDGER, 1, touched=count),
        plain=plain,
    )
    retime(shop, timetable, np.inf)
    return timetable


@helper
def begin_edits(timetable: Timetable) -> None:
    ledger = timetable.ledger[0]
    ledger.edits = ledger.saved = ledger.touched = 0
    ledger.charges_before, ledger.ends_before = ledger.charges, ledger.ends


@kernel
def edit(shop: ShopArrays, timetable: Timetable, op: int, after: int, option: int, hold: int) -> None:
    """Put `op` behind `after`, on the machine of `option`, unless that closes a cycle."""
    nodes, ledger, node = timetable.nodes, timetable.ledger[0], timetable.nodes[op]
    old_prev, old_next = signed(node.prev), signed(node.next)
    if ledger.edits == MAX_EDITS or (after == old_prev and hold == shop.ops[op].hold):
        return
    relink(nodes, op, after)
    if repair_order(nodes, timetable.order, timetable.spare, op)[0] < 0:
        relink(nodes, op, old_prev)
        return
    entry = timetable.edits[ledger.edits]
    entry.op, entry.after, entry.option, entry.hold = op, old_prev, node.option, shop.ops[op].hold
    ledger.edits += 1
    _assign(shop, timetable, op, option, hold)
    for other in (op, old_next, signed(node.next)):
        if other < len(timetable.order):
            timetable.touched[ledger.touched] = other
            ledger.touched += 1


@helper
def _assign(shop: ShopArrays, timetable: Timetable, op: int, option: int, hold: int) -> None:
    node, operation = timetable.nodes[op], shop.ops[op]
    node.option, node.duration, operation.hold = option, shop.options[option].duration + operation.setup, hold


@kernel
def retime(shop: ShopArrays, timetable: Timetable, allowance: float) -> bool:
    """Time the touched operations, and all that follow from them, until the change dies out.

    A bad change spreads over the whole plan, and shows early. So unless `allowance` is infinite, this gives up where
    work is on balance later and the charges have risen by more, or where very much work is later. It then returns
    False, and the timetable is fit only for `undo`.
    """
    nodes, ledger, count, stale = timetable.nodes, timetable.ledger[0], len(timetable.order), timetable.stale
    first, last, delay, cap = count, 0, 0, int(2 * shop.mean_span) + 1
    most = _MOST_DELAYED * cap if allowance < np.inf else np.inf
    for op in timetable.touched[: ledger.touched]:
        first = min(first, signed(nodes[op].position))
    if timetable.plain:
        _sweep(shop, timetable, first)
        return True
    for op in timetable.touched[: ledger.touched]:
        last = max(last, _make_stale(timetable, op))
    word = first >> 6
    while word <= last:
        bits = stale[unsigned(word)]
        if bits == 0:
            word += 1
            continue
        stale[unsigned(word)] = bits & (bits - 1)
        op = timetable.order[unsigned(64 * word + trailing_zeros(bits))]
        node = nodes[op]
        saved, before = timetable.saved[ledger.saved], nodes[node.prev]
        ledger.saved += 1
        saved.op, saved.begin, saved.end, saved.charge = op, node.begin, node.end, node.charge
        saved.window, saved.mounted = node.window, node.mounted
        free = max(job_ready(shop, timetable, op), before.end)
        node.begin, start, node.end, node.window = timing(shop, node.option, free, before.mounted, before.window)
        node.mounted = mounted_after(shop, node.option, before.mounted)
        node.charge = _charge(shop, timetable, op, start)
        ledger.charges += node.charge - saved.charge
        delay += min(max(node.end - saved.end, -cap), cap)  # so that one weekend does not count as much work
        if node.job_next >= count:
            ledger.ends += node.end - saved.end
            timetable.job_ends[shop.ops[op].job] = node.end
        elif node.end != saved.end:
            last = max(last, _make_stale(timetable, node.job_next))
        changed = node.end != saved.end or node.mounted != saved.mounted or node.window != saved.window
        if changed and node.next < count:
            last = max(last, _make_stale(timetable, node.next))
        if (delay > 0 and ledger.charges - ledger.charges_before > allowance) or delay > most:
            stale[word : last + 1] = 0
            return False
    return True


@helper
def _make_stale(timetable: Timetable, op: int) -> int:
    """Return the word that holds its bit."""
    position = signed(timetable.nodes[op].position)
    timetable.stale[unsigned(position >> 6)] |= 1 << (position & 63)
    return position >> 6


@helper
def _sweep(shop: ShopArrays, timetable: Timetable, first: int) -> None:
    nodes, ledger, later = timetable.nodes, timetable.ledger[0], timetable.order[first:]
    for index in range(len(later)):
        node, saved = nodes[later[index]], timetable.saved[index]
        saved.begin, saved.end = node.begin, node.end
        begin = max(nodes[node.job_prev].end + node.lag, nodes[node.prev].end)
        node.begin, node.end = begin, begin + node.duration
    charges, ends = 0.0, 0
    for index in range(len(shop.jobs)):
        job = shop.jobs[index]
        timetable.job_ends[index] = end = nodes[unsigned(job.end_op - 1)].end
        charges, ends = charges + job.price * max(0, end - job.target), ends + end
    ledger.saved, ledger.charges, ledger.ends = len(later), charges, ends


@helper
def _undo_sweep(shop: ShopArrays, timetable: Timetable) -> None:
    later = timetable.order[len(timetable.order) - timetable.ledger[0].saved :]
    for index in range(len(later)):
        node, saved = timetable.nodes[later[index]], timetable.saved[index]
        node.begin, node.end = saved.begin, saved.end
    for index in range(len(shop.jobs)):
        timetable.job_ends[index] = timetable.nodes[unsigned(shop.jobs[index].end_op - 1)].end


@helper
def latest_end(timetable: Timetable) -> int:
    finish = 0
    for end in timetable.job_ends:
        finish = max(finish, end)
    return finish


@helper
def job_ready(shop: ShopArrays, timetable: Timetable, op: int) -> int:
    before = timetable.nodes[op].job_prev
    return timetable.nodes[before].end + (shop.ops[before].lag if before < len(timetable.order) else 0)


@helper
def _charge(shop: ShopArrays, timetable: Timetable, op: int, start: int) -> float:
    node, operation, charge = timetable.nodes[op], shop.ops[op], 0.0
    if node.job_next >= len(timetable.order):
        charge = shop.jobs[operation.job].price * max(0, node.end - shop.jobs[operation.job].target)
    if operation.pinned and start > operation.hold:
        charge += _PIN_PRICE * shop.mean_price * (start - operation.hold + shop.mean_span)
    if len(timetable.promises):
        promise = timetable.promises[op]
        moved = (start != promise.start) + 2 * (node.option != promise.option)
        charge += promise.price * moved + promise.price_per_tick * abs(start - promise.start)
    return charge


@helper
def undo(shop: ShopArrays, timetable: Timetable) -> None:
    nodes, ledger = timetable.nodes, timetable.ledger[0]
    if timetable.plain:
        _undo_sweep(shop, timetable)
    for index in range(0 if timetable.plain else ledger.saved):
        saved = timetable.saved[index]
        node = nodes[saved.op]
        node.begin, node.end, node.charge = saved.begin, saved.end, saved.charge
        node.window, node.mounted = saved.window, saved.mounted
        if node.job_next >= len(timetable.order):
            timetable.job_ends[shop.ops[saved.op].job] = node.end
    for index in range(ledger.edits - 1, -1, -1):
        entry = timetable.edits[index]
        relink(nodes, entry.op, entry.after)
        repair_order(nodes, timetable.order, timetable.spare, entry.op)
        _assign(shop, timetable, entry.op, entry.option, entry.hold)
    ledger.charges, ledger.ends = ledger.charges_before, ledger.ends_before
