"""A file for what can be worked out again, sealed so that damage shows."""

import marshal
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from kdgit import __version__, files

# Raise it when what is stored changes shape: an install from git can do that within one version.
_LAYOUT = 1


def store(path: Path, plain: Any) -> None:
    data = marshal.dumps(plain)
    files.write_atomic(path, _seal(data) + data, durable=False)


def load(path: Path) -> Any:
    """None if it is missing, damaged or another version's."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        seal, data = file.readline(), file.read()
        return marshal.loads(data) if seal == _seal(data) else None
    return None


def _seal(data: bytes) -> bytes:
    return f"kdgit {__version__} {_LAYOUT} {marshal.version} {zlib.crc32(data)}\n".encode()
