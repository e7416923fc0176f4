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


def read_whole(path: str | os.PathLike[str], *, max_bytes: int) -> bytes:
    """A user's file, or an InputError that says why it cannot be had."""
    try:
        with Path(path).open("rb") as file:
            data = b"" if os.fstat(file.fileno()).st_size > max_bytes else file.read(max_bytes + 1)
            if len(data) > max_bytes or file.read(1):
                raise InputError(f"{path} is larger than {max_bytes // 10**6:,} MB, which is the limit.")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    return data
