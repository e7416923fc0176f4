import csv
import json
from pathlib import Path

import pytest


def test_two_commands_give_a_score_and_predictions(run, clubs):
    status, out, err = run(
        "gnn",
        "fit",
        clubs(),
        "--task",
        "node",
        "--seeds",
        2,
        "--epochs",
        30,
        "--out",
        "m",
        "--curves",
        "c.svg",
        "--json",
    )
    result = json.loads(out)
    assert (status, result["metric"]) == (0, "accuracy") and 1 >= result["test_mean"] > result[
        "baseline_mean"
    ] > result["test_std"]
    assert "Label: club (2 classes; 108 of 120" in err and "validation accuracy" in Path("c.svg").read_text()
    status, out, _ = run("gnn", "predict", "m", clubs())
    assert status == 0 and {row["id"] for row in csv.DictReader(out.splitlines())} == {f"p{n}" for n in range(120)}


def test_a_sweep_writes_a_ranked_table_and_a_chart(run, clubs):
    arguments = "--task node --vary layer=gcn,sage --vary augment=none,degree --set epochs=3 --workers 1"
    assert run("gnn", "sweep", clubs(), *arguments.split(), "--out", "t.csv", "--out", "t.svg")[0] == 0
    scores = [float(row[1]) for row in list(csv.reader(Path("t.csv").read_text().splitlines()))[1:]]
    assert (
        len(scores) == 4
        and scores == sorted(scores, reverse=True)
        and "layer=sage augment=degree" in Path("t.svg").read_text()
    )


def test_the_diagnosis_has_its_three_parts_and_keeps_names_as_text(run, clubs):
    assert run("gnn", "diagnose", clubs(prefix="<b>"))[0] == 0
    page = Path("diagnosis.html").read_text()
    assert (
        all(part in page for part in ("Expressiveness", "Over-smoothing", "Over-squashing", "&lt;b&gt;"))
        and "<b>" not in page
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit clubs --task nodes", "Choose from node, link, edge, graph"),
        ("fit clubs --task graph", "no column to learn"),
        ("fit clubs --task node --label salary", 'no column "salary"'),
        ("fit clubs --task node --layer cnn", "Choose from gcn"),
        ("fit clubs --task node --fanouts many", "fanout must be"),
        ("fit clubs --task node --set colour=red", 'no setting "colour"'),
        ("fit clubs --task node --out clubs/nodes.csv", "would be overwritten"),
        ("sweep clubs --task node --vary layer", "NAME=VALUE"),
        ("predict clubs/nodes.csv clubs", "not a model file"),
    ],
)
def test_bad_input_ends_with_status_2_and_its_cause(run, clubs, arguments, message):
    clubs()
    status, out, err = run("gnn", *arguments.split())
    assert (status, out) == (2, "") and message in err
