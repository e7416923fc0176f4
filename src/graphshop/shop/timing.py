"""The one function that says when an operation would start and end on a machine."""

from graphshop.runtime.compiling import helper
from graphshop.runtime.records import Record
from graphshop.shop.arrays import NO_FAMILY, ShopArrays
from graphshop.shop.clock import WEEK


@helper
def timing(shop: ShopArrays, option: int, free: int, mounted: int, window: int) -> tuple[int, int, int, int]:
    """Setup start, start and end, where job and machine are both `free`; and the window in which it ends.

    `window` is any of the machine's working windows that is not after `free`. Passing the last one back in saves
    searching the calendar.
    """
    choice = shop.options[option]
    machine, hold = shop.machines[choice.machine], shop.ops[choice.op].hold
    setup = setup_time(shop, option, mounted)
    setup_start = free
    if setup > 0:
        setup_start, free, window = work(shop, machine, free, setup, window)
    start, end, window = work(shop, machine, max(free, hold), choice.duration, window)
    return setup_start if setup > 0 else start, start, end, window


@helper
def setup_time(shop: ShopArrays, option: int, mounted: int) -> int:
    choice = shop.options[option]
    op = shop.ops[choice.op]
    if choice.family == NO_FAMILY or op.running:
        return op.setup
    machine = shop.machines[choice.machine]
    return op.setup + shop.changeovers[machine.first_changeover + mounted * machine.families + choice.family]


@helper
def mounted_after(shop: ShopArrays, option: int, mounted: int) -> int:
    family = shop.options[option].family
    return mounted if family == NO_FAMILY else family


@helper
def work(shop: ShopArrays, machine: Record, since: int, amount: int, window: int) -> tuple[int, int, int]:
    """The first and last instants of an `amount` of working time, and the window of the last."""
    opens, closes = window_of(shop, machine, window)
    while closes <= since:
        window += 1
        opens, closes = window_of(shop, machine, window)
    first = resumed = max(since, opens)
    while amount > closes - resumed:
        amount -= closes - resumed
        window += 1
        resumed, closes = window_of(shop, machine, window)
    return first, resumed + amount, window


@helper
def window_of(shop: ShopArrays, machine: Record, index: int) -> tuple[int, int]:
    weeks = 0
    if index >= machine.windows:
        weeks = (index - machine.windows) // machine.weekly + 1
        index -= weeks * machine.weekly
    window = shop.windows[machine.first_window + index]
    return window.opens + weeks * WEEK, window.closes + weeks * WEEK
