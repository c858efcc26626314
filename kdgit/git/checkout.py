"""Questions about a working checkout."""

import os
from pathlib import Path

from kdgit.errors import KdgitError
from kdgit.git import process
from kdgit.trust.history import NO_BLOB, Entry

# Listing files runs nothing from the checkout's configuration, whoever owns it.
_INERT = ("-c", "safe.directory=*", "-c", "core.fsmonitor=false")


def list_files(folder: Path, *, untracked: bool = False) -> list[str]:
    """Paths below `folder`, relative to it. Ignored files are never listed."""
    others = ("--others", "--exclude-standard") if untracked else ()
    return process.fields(process.git(folder, *_INERT, "ls-files", "-z", "--cached", *others))


def staged(folder: Path) -> dict[str, Entry | None]:
    """What the next commit changes. In a merge, only what differs from both sides."""
    changes = _staged_against(folder, "HEAD")
    if process.attempt(folder, *_INERT, "rev-parse", "--verify", "MERGE_HEAD").returncode:
        return changes
    theirs = _staged_against(folder, "MERGE_HEAD")
    return {path: entry for path, entry in changes.items() if path in theirs}


def read_blob(folder: Path, blob: str) -> bytes:
    return process.git(folder, *_INERT, "cat-file", "blob", blob)


def _staged_against(folder: Path, commit: str) -> dict[str, Entry | None]:
    env = process.environment()
    # `git commit -a` hands its hook a temporary index.
    if index := os.environ.get("GIT_INDEX_FILE"):
        env["GIT_INDEX_FILE"] = os.path.abspath(index)
    command = ("diff-index", "--cached", "-z", "--no-renames", commit, "--")
    records = process.fields(process.git(folder, *_INERT, *command, env=env))
    changes: dict[str, Entry | None] = {}
    for details, path in zip(records[::2], records[1::2], strict=True):
        _, mode, _, blob, _ = details.split()
        changes[path] = None if blob == NO_BLOB else Entry(int(mode, 8), blob)
    return changes


def commit_of(folder: Path, revision: str) -> str:
    asked = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    done = process.attempt(folder, *_INERT, *asked)
    if done.returncode:
        raise KdgitError(f"{folder} has no commit {revision}.", "Give a checkout of the team repo.")
    return process.text(done.stdout).strip()


def objects_of(folder: Path) -> Path:
    asked = ("--is-shallow-repository", "--path-format=absolute", "--git-path", "objects")
    shallow, path = process.text(process.git(folder, *_INERT, "rev-parse", *asked)).split("\n", 1)
    if shallow == "true":
        raise KdgitError(
            f"{folder} is a shallow clone, and verifying needs the whole history.",
            "Run `git fetch --unshallow`; in a workflow, set fetch-depth: 0.",
        )
    return Path(path.removesuffix("\n"))
