"""The team's projects, as their project.toml files describe them."""

import re
from collections.abc import Callable, Mapping

from kdgit.errors import KdgitError
from kdgit.policy import validity
from kdgit.runtime import project
from kdgit.trust import paths


def check_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]{0,99}", name) or name.lower().endswith(".md"):
        raise KdgitError(
            f"{name!r} cannot name a project.",
            "Use letters, digits, dots, dashes and underscores, and start with a letter or digit.",
        )
    return name


def spell(remote: str) -> str:
    """The normal form of a remote in project.toml, where host/path is already one."""
    if project.is_path(remote) and not remote.startswith(("/", "~", ".")):
        remote = f"ssh://{remote}"
    return project.normalise(remote)


def remotes(files: Mapping[str, str], read: Callable[[str], bytes]) -> dict[str, list[str]]:
    """Each project with its normalised remotes."""
    return {
        path.split("/")[1]: [spell(r) for r in validity.read_toml(read(blob)).get("remotes", [])]
        for path, blob in sorted(files.items())
        if paths.is_project_file(path)
    }
