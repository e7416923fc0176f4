"""Files are written whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from graphshop.runtime.errors import InputError


def write_whole(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Write beside `path`, then swap it in, so that a failure leaves the old file as it was. Text is UTF-8."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from error
