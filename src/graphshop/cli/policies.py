"""`--method` and `--policy` may name a rule or a policy in the user's own Python file, as FILE.py:NAME.

FILE.py:NAME=WEIGHTS is the network NAME with the weights that `graphshop train --network` wrote.
"""

import re
import runpy
import sys
from functools import cache
from pathlib import Path
from typing import Any

from graphshop.runtime.errors import InputError


def is_own(text: str) -> bool:
    return text.endswith(".py") or ".py:" in text


def own_or_name(text: str | None) -> Any:
    """The object that FILE.py:NAME stands for; any other text as it is."""
    if text and (parts := re.fullmatch(r"(.+\.py:\w+)=(.+)", text)):
        from graphshop.learn import load_policy

        return load_policy(parts[2], network=own_or_name(parts[1]))
    file, _, name = (text or "").rpartition(":")
    if text and text.endswith(".py"):
        raise InputError(f"{text}: say which of its names is meant, as in {text}:my_rule.")
    if not file.endswith(".py"):
        return text
    if not Path(file).is_file():
        raise InputError(f"{file}: no such file.")
    if name not in (names := _names_in(Path(file).resolve())):
        raise InputError(f'{file} defines no "{name}".')
    return names[name]


@cache
def _names_in(file: Path) -> dict[str, Any]:
    """An error in the user's code keeps its traceback, which shows them where it is."""
    sys.path.append(str(file.parent))  # so that it can import the files beside it
    return runpy.run_path(str(file))
