from pathlib import Path

import networkx
import numpy as np
import pytest
import torch
from small_graphs import cycles, pairs_of, path

from graphshop import InputError
from graphshop.gnn import Dataset, Graph, Predictor, batch, fit, from_networkx, read_dataset, sweep
from graphshop.gnn.tasks.links import LinkSplit

QUICK = {"epochs": 40, "width": 16, "learning_rate": 0.02}


@pytest.mark.parametrize("options", [{}, {"layer": "sage", "unseen": True}, {"layer": "sage", "fanouts": (8, 8)}])
def test_nodes_are_classified_better_with_the_edges_than_without(clubs, options):
    fitted = fit(read_dataset(clubs()), "node", **QUICK, **options)
    assert (fitted.metric, fitted.labels) == ("accuracy", ["club"])
    assert fitted.test_mean > 0.85 > fitted.baseline_mean


def test_a_saved_model_predicts_a_new_graph_by_its_own_ids(clubs, tmp_path):
    fit(read_dataset(clubs()), "node", baseline=False, **QUICK).predictor.save(tmp_path / "model")
    header, rows = Predictor.load(tmp_path / "model").predict(read_dataset(clubs("others", 1, "q")))
    assert header[:2] == ["id", "club"] and len(rows) == 120
    assert np.mean([row[1] == ("chess", "rowing")[int(row[0][1:]) >= 60] for row in rows]) > 0.85


def test_test_labels_shape_neither_the_weights_nor_the_stopping():
    graph, rng = from_networkx(networkx.karate_club_graph()), np.random.default_rng(0)
    split, labels, x = ["train", "val", "test"] * 11 + ["test"], rng.integers(2, size=34), rng.normal(size=(34, 3))
    one, other = (
        fit(
            Dataset(graph, features=x, nodes={"label": given, "split": split}),
            "node",
            baseline=False,
            patience=5,
            **QUICK,
        ).runs[0]
        for given in (labels, np.where(np.array(split) == "test", 1 - labels, labels))
    )
    assert one.curve == other.curve and one.test == pytest.approx(1 - other.test)


def test_a_quantity_on_nodes_is_learned_in_its_own_units():
    network, rng = networkx.random_regular_graph(3, 200, seed=0), np.random.default_rng(0)
    x = rng.normal(size=200)
    price = 5000 + 100 * networkx.to_numpy_array(network) @ x
    data = Dataset(from_networkx(network), nodes={"x": x, "price": price})
    fitted = fit(
        data, "node", layer="sage", depth=1, norm="none", dropout=0.0, baseline=False, **QUICK | {"epochs": 100}
    )
    assert fitted.metric == "r2" and fitted.test_mean > 0.9
    assert np.abs([row[1] for row in fitted.predictor.predict(data).rows] - price).mean() < 40


def test_links_are_predicted_and_suggestions_are_new(clubs):
    data = read_dataset(clubs())
    fitted = fit(data, "link", baseline=False, **QUICK)
    _, rows = fitted.predictor.predict(data, top=2)
    known = {frozenset((data.node_ids[u], data.node_ids[v])) for u, v in pairs_of(data.graph)}
    assert fitted.test_mean > 0.65 and len(rows) == 240 and not known & {frozenset(row[:2]) for row in rows}


@pytest.mark.parametrize("directed", [False, True])
def test_held_out_edges_carry_no_messages_and_negatives_are_true_and_unshared(directed):
    rows = from_networkx(networkx.gnm_random_graph(30, 200, seed=0, directed=directed))
    links = LinkSplit(batch([rows]), directed=directed, rng=np.random.default_rng(0))

    def pairs(codes):
        return set(map(tuple, links.pairs(codes).T.tolist()))

    held_out = pairs(np.concatenate(links.positives[1:]))
    held_out |= set() if directed else {pair[::-1] for pair in held_out}
    assert len(links.positives.test) == 20 and not held_out & set(pairs_of(links.graph_of(links.positives.train)))
    parts = [pairs(links.non_edges(150)), *map(pairs, links.negatives[1:]), set(pairs_of(rows))]
    assert len(set().union(*parts)) == sum(map(len, parts)) and not any(u == v for part in parts for u, v in part)


def test_a_graph_with_too_few_non_edges_says_so():
    with pytest.raises(InputError, match="too few non-edges"):
        fit(Dataset(from_networkx(networkx.complete_graph(10))), "link")


def test_labels_on_directed_edges_depend_on_their_direction():
    rng = np.random.default_rng(0)
    rank, ends = rng.normal(size=60), rng.integers(60, size=(2, 400))
    data = Dataset(
        Graph(ends, 60), nodes={"rank": rank}, edges={"uphill": rank[ends[0]] < rank[ends[1]]}, directed=True
    )
    assert fit(data, "edge", layer="sage", baseline=False, **QUICK).test_mean > 0.85


@pytest.mark.parametrize(("label", "metric"), [("label", "accuracy"), ("size", "r2"), (["ring", "long"], "roc_auc")])
def test_graphs_with_a_class_a_quantity_or_several_labels_with_gaps(label, metric):
    sizes, is_ring = np.arange(120) // 2 % 25 + 4, np.arange(120) % 2
    graphs = batch([cycles(int(size)) if ring else path(int(size)) for size, ring in zip(sizes, is_ring, strict=True)])
    long = [None if at % 5 == 0 else int(size > 15) for at, size in enumerate(sizes)]
    table = {"label": is_ring, "size": sizes + 0.5, "ring": is_ring, "long": long}
    fitted = fit(
        Dataset(graphs, graphs=table),
        "graph",
        label=label,
        depth=2,
        epochs=25,
        width=16,
        batch_size=32,
        learning_rate=0.01,
        baseline=False,
    )
    assert fitted.metric == metric and fitted.test_mean > 0.85


def test_a_seed_repeats_a_run_and_leaves_the_callers_random_numbers_alone(clubs):
    data, before = read_dataset(clubs()), torch.get_rng_state()
    one, two = (fit(data, "node", epochs=3, baseline=False).runs[0].curve for _ in range(2))
    assert one == two and torch.equal(before, torch.get_rng_state())


def test_a_sweep_ranks_by_the_validation_score(clubs):
    trials = sweep(read_dataset(clubs()), "node", {"layer": ["linear", "gcn"]}, **QUICK)
    assert [trial.changes for trial in trials] == [{"layer": "gcn"}, {"layer": "linear"}]


def test_a_predictor_of_format_1_still_gives_its_predictions(tmp_path):
    fixtures = Path(__file__).parents[2] / "fixtures"
    data = Dataset(path(3), nodes={"age": [30, None, 55], "city": ["Seoul", "Köln", "Lyon"]})
    header, rows = Predictor.load(fixtures / "gnn-predictor-1.safetensors").predict(data)
    assert header == ["id", "club", "confidence", "p(chess)", "p(rowing)"]
    assert [row[3] for row in rows] == pytest.approx([0.7719, 0.6848, 0.5644], abs=2e-4)


@pytest.mark.parametrize(("layer", "least"), [("gcn", 0.8), ("sage", 0.78)])
def test_cora_scores_about_as_published(data, layer, least):
    assert fit(read_dataset(data / "graphs/cora"), "node", layer=layer, seeds=2, baseline=False).test_mean > least
