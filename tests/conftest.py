import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("GRAPHSHOP_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public data; set GRAPHSHOP_DATA")
    return folder


@pytest.fixture(scope="session")
def machine_shop():
    return Path(__file__).parents[1] / "examples" / "machine_shop"


@pytest.fixture(scope="session")
def machine_shop_plan(machine_shop):
    from graphshop import read_shop, solve

    return solve(read_shop(machine_shop, now="2027-03-01 06:00"), method="search", iterations=100_000)


@pytest.fixture
def tables(tmp_path):
    """Writes CSV files, given as name=text, and returns their folder."""

    def write(folder="shop", encoding="utf-8", **texts):
        (tmp_path / folder).mkdir(exist_ok=True)
        for name, text in texts.items():
            (tmp_path / folder / f"{name}.csv").write_bytes(text.encode(encoding))
        return tmp_path / folder

    return write


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, in an empty folder. Returns its exit status, output and remarks."""
    from graphshop.cli.main import main

    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr("sys.argv", ["graphshop", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capfd.readouterr()

    return command
