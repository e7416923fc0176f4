"""Graph level: from a half-made plan, how long until all is done?"""

from planned_shops import as_batch, planned, report

from graphshop import DisjunctiveGraph
from graphshop.gnn import Dataset, fit

graphs, remaining = [], []
for number, (shop, plan) in enumerate(planned(300)):
    now = plan.tasks[number % len(plan.tasks)].start
    graphs.append(DisjunctiveGraph(shop, [task for task in plan.tasks if task.start < now]))
    remaining.append(plan.makespan - now)

graph, features = as_batch(graphs)
data = Dataset(graph, features=features, graphs={"remaining": remaining}, directed=True)
fitted = fit(data, "graph", regression=True, depth=2, width=32, epochs=25, batch_size=32)
report(fitted)
