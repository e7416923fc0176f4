"""A sampled GraphSAGE epoch on a graph of a million nodes, beside one with a tenth of the nodes and edges.

python benchmarks/gnn_sampling.py [--threads N]
"""

import argparse
import resource
import time

import torch

from graphshop.gnn import Design, Graph, Model, NeighbourSampler


def epoch(nodes, degree=20, width=64):
    """Seconds for building the layout and for training on every tenth node, 10 and 10 neighbours each."""
    graph, x = Graph(torch.randint(nodes, (2, degree * nodes)), nodes), torch.randn(nodes, width)
    labels, model = torch.randint(10, (nodes,)), Model(Design(layer="sage", width=width), width, 10)
    optimizer, began = torch.optim.Adam(model.parameters()), time.perf_counter()
    for sample in NeighbourSampler(graph, [10, 10]).batches(torch.arange(0, nodes, 10), 1024):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x[sample.nodes], sample.blocks), labels[sample.seeds]).backward()
        optimizer.step()
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    torch.set_num_threads(parser.parse_args().threads)
    epoch(20_000)  # loads the kernels
    small, large = epoch(100_000), epoch(1_000_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"2 million edges: {small:.2f} s; 20 million: {large:.2f} s ({large / small:.1f}x); peak {peak:.2f} GiB")


if __name__ == "__main__":
    main()
