"""A sampled GraphSAGE epoch on a graph of a million nodes, beside one with a tenth of the nodes and edges.

python benchmarks/gnn_sampling.py [--threads N]
"""

import argparse
import resource
import time

import torch

from graphshop.gnn import Design, Graph, Model, NeighbourSampler


def epoch(nodes, degree=20, width=64):
    """Seconds to build the layout and train on every tenth node, with 10 and 10 neighbours; and the nodes read."""
    graph, x = Graph(torch.randint(nodes, (2, degree * nodes)), nodes), torch.randn(nodes, width)
    labels, model = torch.randint(10, (nodes,)), Model(Design(layer="sage", width=width), width, 10)
    read = 0
    optimizer, began = torch.optim.Adam(model.parameters()), time.perf_counter()
    for sample in NeighbourSampler(graph, [10, 10]).batches(torch.arange(0, nodes, 10), 1024):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x[sample.nodes], sample.blocks), labels[sample.seeds]).backward()
        optimizer.step()
        read += len(sample.nodes)
    return time.perf_counter() - began, read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    torch.set_num_threads(parser.parse_args().threads)
    epoch(20_000)  # loads the kernels
    for nodes in (100_000, 1_000_000):
        seconds, read = epoch(nodes)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{20 * nodes:,} edges: {seconds:.2f} s, {read:,} nodes read, peak {peak:.2f} GiB")


if __name__ == "__main__":
    main()
