"""A whole training run on Cora, beside the same run in PyTorch Geometric: design, epochs and validation alike.

python benchmarks/gnn_cora_time.py DATA/cora [--threads N]
"""

import argparse
import time
import warnings

import numpy as np
import torch
import torch_geometric.nn as pyg
from torch.nn.functional import cross_entropy, dropout, elu, relu

from graphshop import gnn


def peer_run(data, design, training, *, sparse):
    """Seconds and test accuracy. With `sparse`, dropout and the first product touch only the words that occur."""
    torch.manual_seed(0)
    x = torch.from_numpy(data.features.toarray())
    x, ends = x / x.sum(1, keepdim=True), torch.cat([data.graph.edge_index, data.graph.edge_index.flip(0)], 1)
    y, parts = torch.from_numpy(data.nodes["label"].numbers).long(), np.array(data.nodes["split"].texts)
    train, validation, test = (torch.from_numpy(parts == name) for name in ("train", "val", "test"))
    began, words = time.perf_counter(), x.to_sparse_csr()
    if design.layer == "gcn":
        first, last = pyg.GCNConv(x.shape[1], design.width, cached=True), pyg.GCNConv(design.width, 7, cached=True)
    else:
        first = pyg.GATConv(x.shape[1], design.width // design.heads, design.heads, dropout=design.attention_dropout)
        last = pyg.GATConv(design.width, 7, design.heads, concat=False, dropout=design.attention_dropout)
    layers, activation = torch.nn.ModuleList([first, last]), relu if design.layer == "gcn" else elu
    optimizer = torch.optim.Adam(layers.parameters(), training.learning_rate, weight_decay=training.weight_decay)

    def forward(learning):
        layers.train(learning)
        kept = dropout(words.values() if sparse else x, design.dropout, learning)
        h = torch.sparse_csr_tensor(words.crow_indices(), words.col_indices(), kept, x.shape) if sparse else kept
        return last(dropout(activation(first(h, ends)), design.dropout, learning), ends)

    best = np.inf, 0.0
    for _ in range(training.epochs):
        optimizer.zero_grad()
        cross_entropy(forward(True)[train], y[train]).backward()
        optimizer.step()
        with torch.no_grad():
            out = forward(False)
        best = min(
            best,
            (float(cross_entropy(out[validation], y[validation])), float((out.argmax(1) == y)[test].float().mean())),
        )
    return time.perf_counter() - began, best[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cora")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    torch.set_num_threads(options.threads)
    data = gnn.read_dataset(options.cora)
    for layer in ("gcn", "gat"):
        gnn.fit(data, "node", layer=layer, epochs=2, baseline=False)  # loads the kernels
        began = time.perf_counter()
        fitted = gnn.fit(data, "node", layer=layer, epochs=200, patience=200, baseline=False)
        ours = time.perf_counter() - began
        print(f"{layer}: ours {ours:.2f} s, accuracy {fitted.test_mean:.3f}")
        for sparse in (False, True):
            seconds, accuracy = peer_run(data, fitted.design, fitted.training, sparse=sparse)
            kind = "sparse" if sparse else "dense"
            print(f"  PyG, {kind} features: {seconds:.2f} s, accuracy {accuracy:.3f}; ratio {ours / seconds:.2f}")


if __name__ == "__main__":
    main()
