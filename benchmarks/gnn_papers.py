"""Published results beside ours, each from one `graphshop gnn fit` command with the default settings.

python benchmarks/gnn_papers.py DATA [NAME...]
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

CITATIONS = {"gcn": (81.5, 70.3, 79.0), "gat": (83.0, 72.5, 79.0)}
CASES = {  # the command's arguments, and the published score
    **{
        f"{name}-{layer}": (f"{name} --task node --layer {layer} --seeds 10", score)
        for layer, scores in CITATIONS.items()
        for name, score in zip(("cora", "citeseer", "pubmed"), scores, strict=True)
    },
    "cora-link": ("cora --task link --seeds 10", 91.0),
    "cora-unseen": ("cora --task node --layer sage --unseen --seeds 10", None),
    **{
        name: (f"tu/{name} --task graph --splits tu_splits/{name}_splits.json", score)
        for name, score in (("PROTEINS", 73.3), ("IMDB-BINARY", 71.2), ("NCI1", 80.0))
    },
    "cora-32": ("cora --task node --depth 32 --seeds 10", 60.3),
    "cora-32-initial": ("cora --task node --depth 32 --connectivity initial --seeds 10", 85.4),
    "tox21": ("molecules/tox21.csv --task graph --seeds 10", None),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cora/, tu/ and the others")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CASES)}; by default all")
    options = parser.parse_args()
    os.chdir(options.data)
    for name in options.names or CASES:
        arguments, published = CASES[name]
        command = [sys.executable, "-m", "graphshop", "gnn", "fit", *arguments.split(), "--no-baseline", "--json"]
        result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        ours = f"{100 * result['test_mean']:.1f} +- {100 * result['test_std']:.1f}"
        print(f"{name}: {result['metric']} {ours}, published {published or '-'}", flush=True)


if __name__ == "__main__":
    main()
