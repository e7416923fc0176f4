"""NeighborsMatch (Alon and Yahav 2021): how well a network can fit its training set when news must pass a bottleneck.

Each leaf of a binary tree holds a key and a value. The root holds a key, and must answer with that key's value.

python benchmarks/gnn_bottleneck.py [--depth 4]
"""

import argparse

import torch
from torch.nn.functional import cross_entropy, one_hot

from graphshop.gnn import Design, Graph, Model, batch

BATCH = 128
DESIGNS = {
    "attention, last layer fully adjacent": {
        "layer": "gat",
        "attention": "dot",
        "heads": 2,
        "augment": "fully_adjacent",
    },
    "attention": {"layer": "gat", "attention": "dot", "heads": 2},
    "plain GCN": {},
}


def trees(count, depth):
    leaves, nodes = 2**depth, 2 ** (depth + 1) - 1
    keys, values = torch.zeros(2, count, nodes, dtype=torch.long)
    keys[:, -leaves:], values[:, -leaves:] = (1 + torch.rand(count, leaves).argsort() for _ in range(2))
    keys[:, 0] = 1 + torch.randint(leaves, (count,))
    answers = values[:, -leaves:][keys[:, -leaves:] == keys[:, :1]] - 1
    children = torch.arange(1, nodes)
    tree = Graph(torch.stack([children, (children - 1) // 2]))
    return torch.cat([one_hot(keys), one_hot(values)], 2).float(), answers, batch([tree] * BATCH)


def training_accuracy(choices, options):
    torch.manual_seed(0)
    x, answers, graph = trees(options.trees, options.depth)
    design = Design(depth=options.depth + 1, width=32, connectivity="residual", norm="layer", **choices)
    model = Model(design, x.shape[2], 2**options.depth)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, options.epochs * (len(x) // BATCH), pct_start=0.1)
    for _ in range(options.epochs):
        right = 0
        for chosen in torch.randperm(len(x)).view(-1, BATCH):
            roots = model(x[chosen].flatten(0, 1), graph)[:: x.shape[1]]
            optimizer.zero_grad()
            cross_entropy(roots, answers[chosen]).backward()
            optimizer.step()
            schedule.step()
            right += int((roots.argmax(1) == answers[chosen]).sum())
        if right > 0.995 * len(x):
            break
    return right / len(x)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=4)
    parser.add_argument("--trees", type=int, default=125 * BATCH, help=f"a multiple of {BATCH}")
    parser.add_argument("--epochs", type=int, default=30)
    options = parser.parse_args()
    for name, choices in DESIGNS.items():
        print(f"{name}: training accuracy {training_accuracy(choices, options):.3f}", flush=True)


if __name__ == "__main__":
    main()
