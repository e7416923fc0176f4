import json
from pathlib import Path

import pytest
import scipy.sparse
import torch
from small_graphs import path, random_edges
from torch import nn
from torch.testing import assert_close

from graphshop import InputError
from graphshop.gnn import SAGE, Design, Graph, Model, SparseFeatures
from graphshop.gnn.augment.named import AUGMENTATIONS
from graphshop.gnn.connectivity import CONNECTIVITIES

FIXTURES = Path(__file__).parents[1] / "fixtures"
GRAPH = Graph(random_edges(0), 9, directed=False)
CHOICES = [
    *({"layer": layer, "connectivity": name} for name in CONNECTIVITIES for layer in ("gcn", "gat")),
    *({"layer": "gin", "norm": norm} for norm in ("batch", "layer", "pair")),
    *({"layer": "sage", "aggregate": name} for name in ("pool", "lstm", "attention")),
    *({"augment": name} for name in AUGMENTATIONS),
    {"layer": "mpnn", "activation": "prelu", "dropout": 0.5},
]


@pytest.mark.parametrize("choice", CHOICES, ids=lambda choice: "-".join(map(str, choice.values())))
def test_any_design_trains_every_weight_and_is_the_same_after_saving(choice, tmp_path):
    torch.manual_seed(0)
    model, x = Model(Design(width=8, heads=2, depth=3, **choice), 5, 3), torch.randn(9, 5)
    model(x, GRAPH).square().sum().backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    model.save(tmp_path / "model")
    assert torch.equal(Model.load(tmp_path / "model")(x, GRAPH), model.eval()(x, GRAPH))


def test_a_model_of_format_1_still_gives_its_results():
    expected = json.loads((FIXTURES / "gnn-model-1.json").read_text())
    out = Model.load(FIXTURES / "gnn-model-1.safetensors")(torch.tensor(expected["x"]), path(4))
    assert_close(out, torch.tensor(expected["out"]))


def test_a_residual_model_whose_layers_say_nothing_passes_its_input_on():
    model, x = Model(Design(connectivity="residual", width=4), 3, 2), torch.randn(9, 3)
    for weight in model.layers.parameters():
        nn.init.zeros_(weight)
    assert_close(model(x, GRAPH), model.decoder(model.encoder(x)))


def test_each_part_can_be_the_users_own_but_is_then_not_saved(tmp_path):
    made = []
    design = Design(
        layer=lambda *widths: made.append(widths) or SAGE(*widths),
        activation=torch.sin,
        augment=[lambda x, graph: (x.repeat(1, 2), graph)],
        width=7,
    )
    model = Model(design, 3, 2)
    assert (model(torch.randn(9, 3), GRAPH).shape, made) == ((9, 2), [(6, 7), (7, 2)])
    with pytest.raises(InputError, match="holds no code"):
        model.save(tmp_path / "model")


@pytest.mark.parametrize("layer", ["gcn", "sage", "gat", "gin", "mpnn"])
def test_sparse_features_give_what_dense_ones_do(layer):
    model, x = Model(Design(layer=layer, width=8), 30, 3), torch.randn(9, 30).relu()
    assert_close(model(SparseFeatures(scipy.sparse.csr_array(x.numpy())), GRAPH), model(x, GRAPH))


@pytest.mark.parametrize("content", [b"", b"\x80\x04K\x01.", (FIXTURES / "gnn-model-1.safetensors")])
def test_a_damaged_file_is_named(content, tmp_path):
    (tmp_path / "model").write_bytes(content if isinstance(content, bytes) else content.read_bytes()[:-20])
    with pytest.raises(InputError, match="not a model file"):
        Model.load(tmp_path / "model")


@pytest.mark.parametrize("choice", [{"layer": "cnn"}, {"depth": 0}, {"augment": "cycles:2"}, {"dropout": 1.0}])
def test_a_bad_design_is_refused(choice):
    with pytest.raises(InputError):
        Design(**choice)
