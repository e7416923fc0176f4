"""Node level: which jobs are urgent? Those whose first operation has to go first on its machine."""

from planned_shops import as_batch, planned, report

from graphshop import DisjunctiveGraph
from graphshop.gnn import Dataset, fit

graphs, urgent = [], []
for shop, plan in planned(150):
    graphs.append(DisjunctiveGraph(shop))
    at_once = {task.job for task in plan.tasks if task.start == 0}
    urgent += [job in at_once if step == "0" else None for job, step in graphs[-1].nodes]  # later steps have no label

graph, features = as_batch(graphs)
data = Dataset(graph, features=features, nodes={"urgent": urgent})
fitted = fit(data, "node", layer="gat", width=32, heads=4, epochs=60)
report(fitted)
