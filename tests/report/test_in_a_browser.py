import shutil

import pytest
from playwright.sync_api import sync_playwright

from graphshop import Job, Machine, Operation, Shop, generate_shop, solve, write_plan

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def opened(plan):
        write_plan(plan, tmp_path / "plan.html")
        page.goto((tmp_path / "plan.html").as_uri())
        return page

    yield opened
    page.close()
    assert faults == []


def point_of(page, task):
    return page.evaluate(
        "([name, time]) => ({x: chart.x(time), y: chart.y(plan.machines.findIndex(m => m.name === name)) + 10})",
        [task.machine, (task.start + task.end) / 2],
    )


def test_hovering_tells_of_an_operation_and_a_click_follows_its_order(show, machine_shop_plan):
    page, task = show(machine_shop_plan), machine_shop_plan.by_machine["HT-01"][3]
    page.hover("#chart", position=point_of(page, task))
    assert page.inner_text("#tip").startswith(f"{task.job}, step {task.step}, on HT-01")
    page.click("#chart", position=point_of(page, task))
    route = " → ".join(each.machine for each in machine_shop_plan.tasks if each.job == task.job)
    assert route in page.inner_text("#selection")


def test_zoom_and_the_critical_path_change_the_picture(show, machine_shop_plan):
    page = show(machine_shop_plan)
    whole, plain = page.evaluate("chart.to - chart.from"), page.locator("#chart").screenshot()
    page.check("#critical")
    assert page.locator("#chart").screenshot() != plain
    page.click("#zoom-in")
    assert page.evaluate("chart.to - chart.from") == pytest.approx(whole / 2)


def test_names_stay_text(show):
    names = ["<b>bold</b>", "</script><script>window.ran=1</script>", "<img src=x onerror=window.ran=1>"]
    jobs = [Job(name, [Operation(name, {name: 5}, extra={name: name})], due=1) for name in names]
    page = show(solve(Shop(jobs, [Machine(name) for name in names], name=names[1]), method="rule:fifo"))
    page.check("#dispatch input")
    page.click("button.order")
    assert page.evaluate("window.ran") is None and page.locator("img").count() == 0
    assert page.inner_text("h1") == names[1] and page.inner_text("#selection b") in names


def test_an_order_can_be_found_among_ten_thousand_operations(show):
    page = show(solve(generate_shop("plant", jobs=1000, machines=100), method="rule:edd"))
    page.fill("#find", "WO-0777")
    assert page.inner_text("#selection b") == "WO-0777" and page.locator("*").count() < 60_000
