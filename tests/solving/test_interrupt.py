import os
import signal

import pytest

from graphshop import check, generate_shop, solve


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("classic", {}),
        ("plant", {}),
        ("classic", {"method": "exact"}),
        ("classic", {"method": "policy", "samples": 10**6}),
    ],
)
def test_ctrl_c_returns_the_best_plan_so_far(kind, options):
    values = []

    def press_at_the_second_plan(_, value):
        values.append(value)
        if len(values) == 2:
            os.kill(os.getpid(), signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background ignores it
    try:
        shop = generate_shop(kind, jobs=20, machines=15, seed=1)
        plan = solve(shop, time_limit=10**5, on_progress=press_at_the_second_plan, **options)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert plan.result.interrupted and check(plan) == []
    assert plan.result.value == pytest.approx(min(values))
