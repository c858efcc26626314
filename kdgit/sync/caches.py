"""The rendered state for commands that only read. What is missing is rebuilt, offline."""

import marshal
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kdgit import __version__, files
from kdgit.home import Team
from kdgit.notes.search import Index
from kdgit.runtime import snapshot

if TYPE_CHECKING:
    from kdgit.runtime.snapshot import Snapshot


def intact(team: Team) -> "Snapshot | None":
    """The snapshot, if this kdgit wrote it and its catalog is as it was written."""
    current = snapshot.load(str(team.path))
    if not current or current["kdgit"] != __version__:
        return None
    return current if current["catalog_stamp"] == stamp(team.cache / current["catalog"]) else None


def rendered(team: Team) -> "Snapshot":
    if current := intact(team):
        return current
    with team.lock():
        return _render(team)


def searchable(team: Team) -> Index:
    index = Index(rendered(team))
    if not index.is_current():
        with team.lock():
            index = Index(_render(team))
            index.update()
    return index


def store(path: Path, plain: Any) -> None:
    """For what can be worked out again."""
    data = marshal.dumps(plain)
    files.write_atomic(path, _seal(data) + data, durable=False)


def load(path: Path) -> Any:
    """None if it is missing, damaged or another version's."""
    with suppress(FileNotFoundError):
        seal, data = path.read_bytes().partition(b"\n")[::2]
        return marshal.loads(data) if seal + b"\n" == _seal(data) else None
    return None


def _seal(data: bytes) -> bytes:
    return f"kdgit {__version__} {marshal.version} {zlib.crc32(data)}\n".encode()


def stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size, status.st_mtime_ns


def _render(team: Team) -> "Snapshot":
    # Imported late, because a search of intact caches needs neither git nor trust.
    from kdgit.sync.device import Device
    from kdgit.sync.render import render

    return render(Device(team))
