"""Edge level: of two operations on one machine, which goes first?"""

from planned_shops import as_batch, planned, report

from graphshop import DisjunctiveGraph
from graphshop.gnn import Dataset, fit

graphs, goes_first = [], []
for shop, plan in planned(60):
    graphs.append(each := DisjunctiveGraph(shop))
    start = {each.node(task.job, task.step): task.start for task in plan.tasks}
    goes_first += [None] * each.conjunctive.shape[1]  # a job's own order is no question
    goes_first += [start[sender] < start[receiver] for sender, receiver in each.disjunctive.T]

graph, features = as_batch(graphs)
data = Dataset(graph, features=features, edges={"goes first": goes_first}, directed=True)
fitted = fit(data, "edge", layer="sage", width=32, epochs=40)
report(fitted)
