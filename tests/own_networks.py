"""Networks, a reward and an objective, as a researcher would write them."""

import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import SAGEConv, global_mean_pool

from graphshop.gnn import GIN


class Small(nn.Module):
    """Of this library's layers, with a frozen weight and a counter that training must leave alone."""

    def __init__(self, width=16):
        super().__init__()
        self.gin, self.norm, self.out = GIN(37, width), nn.BatchNorm1d(width), nn.Linear(width, 1)
        self.norm.bias.requires_grad_(False)

    def forward(self, batch):
        return self.out(self.norm(self.gin(batch.x, batch.graph)).relu()[batch.candidates])


class WithPyG(nn.Module):
    """Of lazy layers, with a value."""

    def __init__(self):
        super().__init__()
        self.conv, self.drop, self.score, self.value = (
            SAGEConv(-1, 16),
            nn.Dropout(),
            nn.Linear(16, 1),
            nn.Linear(16, 1),
        )

    def forward(self, batch):
        x = self.drop(self.conv(batch.x, batch.edge_index).relu())
        return self.score(x[batch.candidates]), self.value(global_mean_pool(x, batch.batch))


class ByDuration(nn.Module):
    """Sees nothing but durations: with a weight above 0 it is the rule LPT, and below 0 SPT."""

    def __init__(self, weight=0.0):
        super().__init__()
        self.weight = nn.Parameter(torch.tensor(weight))

    def observe(self, state):
        x = torch.tensor([[candidate.duration / 64] for candidate in state.candidates])
        return Data(x=x, edge_index=torch.zeros(2, 0), candidates=torch.arange(len(x)))

    def forward(self, batch):
        return self.weight * batch.x[batch.candidates]


def shorter(state, chosen):
    return chosen.duration == min(candidate.duration for candidate in state.candidates)


def longer(state, chosen):
    return chosen.duration == max(candidate.duration for candidate in state.candidates)


def flow_time(plan):
    return plan.flowtime


def sooner_is_worse(plan):
    return len(plan.shop.jobs) * plan.makespan - plan.flowtime
