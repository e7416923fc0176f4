import pytest
import torch
from small_graphs import LAYERS, WIDTH, make_layer, randn, random_edges, with_features
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

from graphshop.gnn import GAT, GCN, SAGE, Design, Dropout, Graph, Model
from graphshop.gnn.kernels import operations as kernels

NODES, EDGES = 6, 14
LINKS = Graph(random_edges(0, NODES, EDGES), NODES)._links
KERNELS = {
    "sum": (lambda x: kernels.weighted_sum(LINKS, x), [(NODES, 3)]),
    "weighted sum": (lambda x, w: kernels.weighted_sum(LINKS, x, w), [(NODES, 6), (EDGES, 2)]),
    "scaled sum": (
        lambda x: kernels.weighted_sum(LINKS, x, sender_scale=randn(1, NODES), receiver_scale=randn(2, NODES)),
        [(NODES, 3)],
    ),
    "max": (lambda x: kernels.maximum(LINKS, x), [(NODES, 3)]),
    "dot": (lambda a, b: kernels.edge_dot(LINKS, a, b, 2), [(NODES, 6), (NODES, 6)]),
    "softmax": (
        lambda a, b, e: kernels.softmax(LINKS, sender=a, receiver=b, edge=e, slope=0.2),
        [(NODES, 2), (NODES, 2), (EDGES, 2)],
    ),
    "dynamic scores": (
        lambda a, b, e, v: kernels.dynamic_scores(LINKS, a, b, e, v, 0.2),
        [(NODES, 6), (NODES, 6), (EDGES, 6), (2, 3)],
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_first_and_second_derivatives_match_finite_differences(name):
    function, shapes = KERNELS[name]
    inputs = [randn(seed, *shape).requires_grad_() for seed, shape in enumerate(shapes)]
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs, fast_mode=True)


def test_results_are_the_same_to_the_bit_at_any_thread_count():
    graph, usual = Graph(random_edges(0, 3000, 120_000), 3000), torch.get_num_threads()
    x, scores = randn(0, 3000, 64).float().requires_grad_(), randn(1, 3000, 8).float().requires_grad_()

    def run(threads):
        torch.set_num_threads(threads)
        weights = kernels.softmax(graph._links, sender=scores, slope=0.2)
        outs = kernels.weighted_sum(graph._links, x, weights), kernels.maximum(graph._links, x)
        return [*outs, *torch.autograd.grad(outs, [x, scores], [x.detach()] * 2)]

    try:
        assert all(map(torch.equal, run(1), run(3)))
    finally:
        torch.set_num_threads(usual)


@pytest.mark.parametrize("layer", [GCN(64, 64), SAGE(64, 64, aggregate="max"), GAT(64, 8, heads=8)])
def test_no_feature_vector_is_kept_for_each_edge(layer):
    graph, kept = Graph(random_edges(0, 50, 4000), 50), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t.numel()) or t, lambda t: t):
        layer(torch.randn(50, 64, requires_grad=True), graph)
    assert 0 < max(kept) <= (4000 + 50) * 8


@pytest.mark.parametrize("name", [name for name in LAYERS if name != "sage-lstm"])
def test_other_dtypes_take_the_plain_path_to_the_same_result(name):
    layer, x, graph = make_layer(name), randn(0, 9, WIDTH), with_features(random_edges(0), 9)
    exact = layer(x, graph)
    assert_close(layer.half()(x.half(), graph).double(), exact, atol=0.03, rtol=0.02)


@pytest.mark.parametrize("layer", ["gcn", "gat"])
def test_a_model_runs_under_torch_compile(layer):
    model, graph = Model(Design(layer=layer, width=8, heads=2), 5, 3), Graph(random_edges(0), 9)
    x = torch.randn(9, 5, requires_grad=True)
    eager, compiled = model(x, graph), torch.compile(model, backend="aot_eager")(x, graph)
    assert_close(compiled, eager)
    assert_close(*(torch.autograd.grad(out.sum(), x) for out in (compiled, eager)))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", LAYERS)
def test_a_gpu_gives_the_cpus_result(name):
    layer, x, graph = make_layer(name), randn(0, 9, WIDTH), with_features(random_edges(0), 9)
    expected = layer(x, graph)
    assert_close(layer.cuda()(x.cuda(), graph.to("cuda")).cpu(), expected)


def test_dropout_drops_its_share_and_the_gradient_follows_the_same_mask():
    torch.manual_seed(0)
    x = torch.ones(300, 100, requires_grad=True)
    out = Dropout(0.25)(x)
    assert out.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (out == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert torch.equal(torch.autograd.grad(out.sum(), x)[0], out)
