"""What goes wrong around a command: closed pipes, signals, damaged caches and files, and errors from other programs."""

import ast
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from graphshop import InputError
from graphshop.policy.policy_file import read_policy
from graphshop.runtime import compiling, files
from graphshop.runtime.budget import Budget


def python(program, *arguments, **options):
    return subprocess.run([sys.executable, "-c", program, *map(str, arguments)], **options)


def test_the_version_is_printed(run):
    assert run("--version")[:2] == (0, "graphshop 0.1.0\n")


def test_files_are_written_although_the_reader_of_the_output_has_quit(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = "solve", "ta01", "--method", "rule:fifo", "--out", tmp_path / "a.csv", "--out", tmp_path / "b.csv"
    done = python("from graphshop.cli.main import main; main()", *command, stdout=writer, stderr=writer)
    assert done.returncode == 0 and sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot catch its termination there")
def test_a_process_that_is_terminated_while_it_writes_leaves_the_whole_file_and_no_draft(tmp_path):
    program = (
        "import os, signal, sys; from graphshop.runtime.files import write_whole;"
        "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM); write_whole(sys.argv[1], 'whole')"
    )
    assert python(program, tmp_path / "plan.csv").returncode == -signal.SIGTERM
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("plan.csv", "whole")]


def test_on_windows_a_locked_file_is_taken_to_be_open_in_excel(monkeypatch, tmp_path):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(files.Path, "replace", locked)
    monkeypatch.setattr(files, "sys", type("Windows", (), {"platform": "win32"}))
    with pytest.raises(InputError, match="open in Excel"):
        files.write_whole(tmp_path / "plan.xlsx", b"")


def test_a_cache_whose_files_are_cut_short_is_filled_again(tmp_path):
    program = (
        "import numpy as np; from graphshop.dispatch.scorer import draw_candidate;"
        "assert draw_candidate(np.arange(3.0), 0.0, np.zeros(1, np.uint64)) == 2"
    )
    environment = os.environ | {"GRAPHSHOP_CACHE": str(tmp_path)}
    python(program, env=environment, check=True)
    kept = list(tmp_path.rglob("*.nb?"))
    for path in kept:
        path.write_bytes(b"")
    python(program, env=environment, check=True)
    assert len(kept) == 2 and all(path.stat().st_size for path in kept)


@pytest.mark.parametrize(
    "statement",
    [
        "from graphshop.low.rule import x",
        "from graphshop.low import rule",
        "from graphshop.low import (\n    other,\n    rule as named,\n)",
        "import graphshop.low.rule",
        "def later():\n    from graphshop.low.rule import x",
    ],
)
def test_the_caches_key_changes_with_a_module_however_it_is_imported(statement, monkeypatch, tmp_path):
    (tmp_path / "graphshop/low").mkdir(parents=True)
    (tmp_path / "graphshop/high.py").write_text(statement)
    monkeypatch.setattr(compiling, "_SOURCES", tmp_path)
    monkeypatch.setattr(compiling, "_digest_and_imports", compiling._digest_and_imports.__wrapped__)
    keys = set()
    for text in ("x = 1", "x = 2"):
        (tmp_path / "graphshop/low/rule.py").write_text(text)
        keys.add(compiling._fingerprint.__wrapped__(frozenset({"graphshop.high"})))
    assert len(keys) == 2


def test_the_caches_key_sees_every_import_in_the_source():
    """It finds them by a pattern, which is quicker than parsing, and would miss a relative import."""
    for path in (compiling._SOURCES / "graphshop").rglob("*.py"):
        module = ".".join(path.relative_to(compiling._SOURCES).with_suffix("").parts)
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        names |= {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}
        ours = {name for name in names if name.startswith(("graphshop", "."))}
        assert ours <= set(compiling._digest_and_imports(module)[1]), path


@pytest.mark.parametrize("name", ["score.0.weight", "rounds.2.op_out.weight", "rounds.0.gather.attention.sender"])
@pytest.mark.parametrize("missing", [True, False])
def test_a_policy_whose_weights_do_not_fit_is_never_run(name, missing, run, tmp_path):
    policy = read_policy("classic")
    tensors = {
        key: tensor[:1] if key == name else tensor
        for key, tensor in policy.tensors.items()
        if key != name or not missing
    }
    replace(policy, tensors=tensors).write(tmp_path / "junk.safetensors")
    status, _, said = run("solve", "ta01", "--method", "policy", "--policy", "junk.safetensors")
    assert status == 2 and f"junk.safetensors: its weights do not fit its design: {name}" in said


def test_a_scenario_that_is_nested_too_deeply_is_refused(run, tmp_path):
    (tmp_path / "deep.toml").write_text("steps = " + "[" * 5000 + "]" * 5000)
    assert run("simulate", "deep.toml")[::2] == (2, "deep.toml: this TOML is nested too deeply.\n")


def test_slices_of_work_that_keep_ending_early_do_not_grow_past_what_a_kernel_takes():
    sizes = []
    Budget().run(lambda size: sizes.append(size) or len(sizes) == 100)
    assert 1000 < max(sizes) < 2**31
