"""What Ray raises becomes a plain message. Its calls are replaced here, so no cluster starts."""

from types import SimpleNamespace

import pytest
import ray
from ray import exceptions

from graphshop import InputError
from graphshop.runtime import cluster


def raising(error):
    def call(*_, **__):
        raise error

    return call


def in_a_task(error):
    return exceptions.RayTaskError("task", "Traceback (most recent call last): ...", error)


@pytest.fixture
def working_ray(monkeypatch):
    calls = {
        "is_initialized": lambda: False,
        "init": lambda **_: None,
        "cluster_resources": dict,
        "remote": lambda **_: lambda function: SimpleNamespace(remote=function),
        "put": lambda task: task,
        "get": lambda outcome: outcome,
    }
    for name, call in calls.items():
        monkeypatch.setattr(ray, name, call)
    monkeypatch.setattr(cluster, "_knock", lambda _: None)
    assert list(cluster.Cluster("127.0.0.1:1").map(abs, [-1])) == [1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("init", ConnectionError("wrong token"), "refused the connection. wrong token"),
        ("init", RuntimeError("Version mismatch: Python 3.11"), "refused the connection. Version mismatch"),
        ("put", exceptions.ObjectStoreFullError("no room"), "The cluster failed: no room"),
        ("get", exceptions.WorkerCrashedError(), "The cluster failed: The worker died"),
        ("get", in_a_task(ModuleNotFoundError("No module named 'torch'")), "same graphshop.*No module named 'torch'"),
        ("get", in_a_task(RuntimeError("The remote function failed to import on the worker.")), "same graphshop"),
        ("get", in_a_task(exceptions.RaySystemError("No module named 'mine'")), "same graphshop.*'mine'"),
        ("get", in_a_task(InputError("Job A has no steps.")), "^Job A has no steps.$"),
    ],
)
def test_a_failure_gets_a_message_that_names_its_cause(working_ray, monkeypatch, call, error, message):
    monkeypatch.setattr(ray, call, raising(error))
    with pytest.raises(InputError, match=message):
        list(cluster.Cluster("127.0.0.1:1").map(abs, [-1]))
