"""Fact documents: Markdown that names the code it describes, as `source_paths`."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kdgit import files
from kdgit.errors import KdgitError
from kdgit.git import checkout
from kdgit.governance import records
from kdgit.governance.records import Record
from kdgit.governance.repo import Repo
from kdgit.notes import compose, header, note
from kdgit.runtime import governed

CURRENT, STALE, UNSTAMPED, GONE = "current", "stale", "unstamped", "gone"
_DIGEST, _COMMIT = "source_digest", "last_synced_sha"
_KEYS = ("title", "source_paths", "adr", "adrs", _DIGEST, _COMMIT)


def find(repo: Repo) -> Iterator[Record]:
    for file in (file for file in repo.files if file.endswith(".md")):
        fields = _fields(text) if "source_paths" in (text := repo.read(file)) else {}
        if sources := note.items(fields.get("source_paths")):
            cited = records.numbers(
                repo, ",".join(note.items(fields.get("adr", fields.get("adrs"))))
            )
            headings = (line[2:] for line in text.split("\n") if line.startswith("# "))
            title = str(fields.get("title") or next(headings, file))
            yield Record(file, title, file, 1, text, numbers=cited, paths=tuple(sources))


def check(repo: Repo, fact: Record) -> dict[str, Any]:
    fields, sources = _fields(fact.text), _sources(repo, fact)
    since = checkout.changed_since(repo.root, str(fields[_COMMIT])) if fields.get(_COMMIT) else None
    changed = [path for path in since or [] if _describes(fact, path)]
    if not sources:
        state = GONE
    elif fields.get(_DIGEST):
        # Unlike a commit, this survives a rebase, and can be committed with the change itself.
        state = CURRENT if fields[_DIGEST] == _digest(repo, sources) else STALE
    else:
        state = UNSTAMPED if since is None else STALE if changed else CURRENT
    return {"file": fact.file, "state": state, "changed": changed if state == STALE else []}


def stamp(repo: Repo, file: str) -> None:
    if not (fact := next((each for each in find(repo) if each.file == file), None)):
        raise KdgitError(
            f"{file} is not a fact document.",
            'Give it frontmatter that names the code it describes: source_paths: ["src/billing/"]',
        )
    if not (sources := _sources(repo, fact)):
        raise KdgitError(f"No file matches the source_paths of {file}.", "Correct them.")
    data = compose.with_field((repo.root / file).read_bytes(), _DIGEST, _digest(repo, sources))
    with suppress(KdgitError):
        data = compose.with_field(data, _COMMIT, checkout.commit_of(repo.root, "HEAD"))
    files.replace_content(repo.root / file, data, mode=0o644)


def _fields(text: str) -> dict[str, Any]:
    return header.split(text, _KEYS)[0]


def _describes(fact: Record, path: str) -> bool:
    return path != fact.file and any(governed.covers(pattern, path) for pattern in fact.paths)


def _sources(repo: Repo, fact: Record) -> list[str]:
    """Without other fact documents, or two in one folder would outdate each other for ever."""
    found = (path for path in repo.files if _describes(fact, path))
    return [p for p in found if not (p.endswith(".md") and "source_paths" in _fields(repo.read(p)))]


def _digest(repo: Repo, sources: list[str]) -> str:
    whole = hashlib.sha256()
    for path in sources:
        data = (repo.root / path).read_bytes().replace(b"\r\n", b"\n")
        whole.update(ascii([path, len(data)]).encode() + data)
    return whole.hexdigest()[:16]
