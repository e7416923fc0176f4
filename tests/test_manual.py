"""The code in the docs and examples runs as it stands."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))


@pytest.mark.parametrize("page", list(filter(python_in, PAGES)), ids=lambda page: page.name)
def test_a_pages_code_runs_and_its_own_assertions_hold(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert "assert " in python_in(page)
    exec(compile(python_in(page), page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(encoding="utf-8"), re.M)
        assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).strip().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    ("name", "least"), [("urgent_jobs", 0.6), ("which_goes_first", 0.8), ("remaining_makespan", 0.7)]
)
def test_an_example_learns_its_task(name, least, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/gnn")
    assert runpy.run_path(ROOT / f"examples/gnn/{name}.py")["fitted"].test_mean > least
