"""Starting a process, and telling whether one still runs, though its number may be reused."""

import posix

from kdgit.runtime import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


def identity(pid: int) -> str:
    """Its number and, on Linux, where that number is valid and when the process began."""
    return f"{pid} {_namespace()} {_start(pid)}"


def number(process: str) -> int | None:
    """None for a process in another container, which cannot be seen from here."""
    pid, namespace, _ = [*process.split(" "), "", ""][:3]
    return int(pid) if pid.isdecimal() and namespace == _namespace() else None


def is_running(process: str) -> bool | None:
    """None if that cannot be known."""
    if not (pid := number(process)):
        return None
    if _namespace():
        return bool(_start(pid)) and identity(pid) == process
    try:
        posix.kill(pid, 0)
    except OSError:
        return False
    return True


def _namespace() -> str:
    try:
        return posix.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


def _start(pid: int) -> str:
    fields = (disk.read(f"/proc/{pid}/stat") or "").rpartition(")")[2].split()
    return fields[19] if fields and fields[0] != "Z" else ""


def spawn(words: list[str], env: "Mapping[Any, Any]", **options: "Any") -> int:
    """Apart from this process's terminal, and in a group that can be ended as one."""
    try:
        return posix.posix_spawnp(words[0], words, env, setsid=True, **options)
    except NotImplementedError:  # Some builds of Python, such as conda's.
        return posix.posix_spawnp(words[0], words, env, setpgroup=0, **options)
