import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from random_shops import classic

from graphshop import InputError, solve


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def own_network():
    """A prefix that runs a command with loopback and nothing else, where this machine allows it."""
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return prefix if shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0 else []


@pytest.fixture(scope="module")
def outcomes():
    from platformdirs import user_cache_path

    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Left to itself, Ray contacts cloud metadata addresses, a public DNS address and its usage server.
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": scratch,
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": scratch,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{free_port()}",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "GRAPHSHOP_CACHE": os.environ.get("GRAPHSHOP_CACHE", str(user_cache_path("graphshop"))),
            "OMP_NUM_THREADS": "1",
        }
        command = [sys.executable, Path(__file__).with_name("two_nodes.py"), scratch, str(free_port())]
        subprocess.run([*own_network(), *command], env={**os.environ, **settings}, check=True, timeout=600)
        return json.loads(Path(scratch, "outcomes.json").read_text())


def test_both_nodes_take_work(outcomes):
    assert outcomes["nodes"] == 2


def test_a_task_whose_worker_is_killed_runs_again(outcomes):
    assert outcomes["squares"] == [0, 1, 4, 9, 16]


@pytest.mark.parametrize("work", ["tabu", "annealing", "bench", "train", "sweep", "search with a node killed"])
def test_the_cluster_gives_the_same_result_as_local_cores(outcomes, work):
    local, on_cluster = outcomes[work]
    assert local and on_cluster == local


def test_a_wrong_address_is_named_at_once():
    with pytest.raises(InputError, match="HOST:PORT"):
        solve(classic([(0, 1)]), cluster="head")
    with pytest.raises(InputError, match="nothing answers there"):
        solve(classic([(0, 1)]), cluster=f"127.0.0.1:{free_port()}")
