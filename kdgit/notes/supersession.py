"""Which notes are replaced by which."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping

from kdgit.trust import paths

Claim = tuple[str, list[str], str | None]
"""A note's id, the names that it supersedes, and what it says replaces it."""


def meant(id: str, name: str, ids: Collection[str]) -> str | None:
    """The note that `name` means in note `id`: by id, beside it, or by file name in its project."""
    name = re.sub(r"\.(md|mdc|markdown)$", "", name.strip("[]/"))
    project = id.partition("/")[0]
    bases = ("", posixpath.dirname(id), project)
    exact = [posixpath.normpath(posixpath.join(base, name)) for base in bases]
    for other in [*exact, name.removeprefix(paths.NOTES)]:
        if other in ids and other != id:
            return other
    named = [o for o in ids if o.endswith(f"/{name}") and o.startswith(f"{project}/") and o != id]
    return named[0] if len(named) == 1 else None


def successors(claims: Iterable[Claim], ids: Collection[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for id, supersedes, replaced_by in claims:
        if replaced_by:
            found.setdefault(id, meant(id, replaced_by, ids) or replaced_by)
        for name in supersedes:
            if old := meant(id, name, ids):
                found[old] = id
    # Notes that supersede each other would otherwise all be lost.
    return {id: new for id, new in found.items() if not _in_circle(id, found)}


def _in_circle(id: str, successors: Mapping[str, str]) -> bool:
    seen = set()
    step = successors.get(id)
    while step and step not in seen:
        seen.add(step)
        step = successors.get(step)
    return id in seen
