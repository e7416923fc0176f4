import networkx
import numpy as np
import pytest


@pytest.fixture
def clubs(tables):
    """Writes a folder for 120 people in two clubs. Their own columns say little, and their friends much."""

    def write(folder="clubs", seed=0, prefix="p"):
        rng = np.random.default_rng(seed)
        network = networkx.planted_partition_graph(2, 60, 0.25, 0.01, seed=seed)
        rows = (
            f"{prefix}{n},{40 + 8 * (n >= 60) + rng.normal(0, 8):.1f},{rng.choice(['Seoul', 'Köln'])},"
            f"{('chess', 'rowing')[n >= 60] * (n % 10 > 0)}\n"
            for n in rng.permutation(120).tolist()
        )
        edges = (f"{prefix}{u},{prefix}{v}\n" for u, v in [*network.edges, *list(network.edges)[:5]])
        return tables(folder, nodes="id,age,city,club\n" + "".join(rows), edges="source,target\n" + "".join(edges))

    return write
