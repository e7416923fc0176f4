"""Tasks on a running Ray cluster, whose machines have the same graphshop installed."""

import logging
import socket
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from graphshop.runtime.errors import InputError, require

_RETRIES = 5
_NOT_IMPORTED = "failed to import on the worker"  # in a RuntimeError of Ray's


def _call(task: Callable[[Any], Any], item: Any) -> Any:
    return task(item)


class Cluster:
    """A connection to the head node at HOST:PORT, or the one that the calling program has made already."""

    def __init__(self, address: str) -> None:
        require("ray", extra="cluster")
        import ray

        self._joined = not ray.is_initialized()
        if self._joined:
            _knock(address)
            try:
                ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
            except (ray.exceptions.RayError, ConnectionError, RuntimeError) as error:  # the last if versions differ
                raise InputError(f"--cluster {address}: Ray refused the connection. {error}") from error
        self.cores = max(1, int(ray.cluster_resources().get("CPU", 1)))

    def map(self, task: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        import ray

        remote = ray.remote(max_retries=_RETRIES)(_call)
        try:
            shared = ray.put(task)
            for pending in [remote.remote(shared, item) for item in items]:
                yield ray.get(pending)
        except ray.exceptions.RayTaskError as error:
            # Ray raises its own errors within a task when it cannot load the task or its arguments.
            cause = error.cause
            if isinstance(cause, ImportError | ray.exceptions.RayError) or _NOT_IMPORTED in str(cause):
                last_line = str(cause).strip().rpartition("\n")[2]
                raise InputError(
                    "A machine of the cluster cannot load its task. Each needs the same graphshop and extras as this "
                    f"one. Ray says: {last_line}"
                ) from error
            raise cause from error
        except ray.exceptions.RayError as error:
            raise InputError(f"The cluster failed: {error}") from error

    def leave(self) -> None:
        import ray

        if self._joined:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray retries a wrong address for minutes, so try it once first."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(f'--cluster "{address}": give the Ray head node as HOST:PORT.')
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError as error:
        raise InputError(f"--cluster {address}: nothing answers there ({error}). Run `ray start --head`.") from error
