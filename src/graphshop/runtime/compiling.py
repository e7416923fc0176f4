"""The one place that holds Numba's options.

Compiled code never allocates: Python makes the arrays and kernels fill them. That lets reference counting be switched
off, so passing a named tuple of arrays to a helper costs nothing.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (graphshop[\w.]*) import", re.MULTILINE)
# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}
_CONFIG: Any = numba.config

# Casts in compiled code, where both are plain integers to a reader. An unsigned index needs no test for being negative.
signed: Callable[[Any], int] = cast(Any, np.int64)
unsigned: Callable[[Any], int] = cast(Any, np.uint32)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = cast(Any, numba.njit)(**_OPTIONS, no_cfunc_wrapper=True)(function)
    if (root := _cache_root()) is not None:
        others, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(root / _fingerprint(function.__module__))
        try:
            compiled.enable_caching()
        finally:
            _CONFIG.CACHE_DIR = others
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only compiled code calls, into its callers."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS, forceinline=True)(function))


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything has to be compiled within the block."""

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: event.Event) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@cache
def _cache_root() -> Path | None:
    """Where compiled code is kept; None if nothing can be written there, and each run compiles anew."""
    root = Path(os.environ.get("GRAPHSHOP_CACHE") or user_cache_path("graphshop"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


@cache
def _fingerprint(module: str) -> str:
    """A hash of the module and all of ours that it imports: Numba itself misses changes in other files."""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            path = _SOURCES.joinpath(*name.split(".")).with_suffix(".py")
            sources[name] = path.read_text(encoding="utf-8") if path.is_file() else ""
            pending += _IMPORT.findall(sources[name])
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]
