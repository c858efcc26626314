"""The little of `os.path` that every tool call needs. Loading `os` would be half of its cost."""

import posix

_MOST_LINKS = 40


def variable(name: str) -> str:
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def join(folder: str, path: str) -> str:
    """With ~ as the home folder."""
    if f"{path}/".startswith("~/"):
        return variable("HOME") + path[1:]
    return path if path.startswith("/") else f"{folder}/{path}" if path else folder


def resolve(path: str, *, follow_links: bool = True) -> str:
    """Absolute, and without `.` or `..`. It need not exist."""
    waiting = (path if path.startswith("/") else f"{posix.getcwd()}/{path}").split("/")[::-1]
    done, links = "", _MOST_LINKS * follow_links
    while waiting:
        name = waiting.pop()
        if name == "..":
            done = done.rpartition("/")[0]
        elif name not in ("", "."):
            if links and (target := _link(f"{done}/{name}")):
                done, links = "" if target.startswith("/") else done, links - 1
                waiting += target.split("/")[::-1]
            else:
                done += f"/{name}"
    return done or "/"


def read(path: str) -> str | None:
    """None for whatever is not a readable file."""
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="surrogateescape")
    except (OSError, ValueError):
        return None


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _link(path: str) -> str | None:
    try:
        return posix.readlink(path)
    except (OSError, ValueError):
        return None
