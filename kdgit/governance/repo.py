"""A folder of code, with what it declares and the projects that it can refer to."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kdgit.errors import KdgitError
from kdgit.git import checkout
from kdgit.home import select_teams
from kdgit.runtime import decisions, disk, governed, overview, project, scope
from kdgit.sync import caches

_LARGEST = 1_000_000


class Repo:
    def __init__(self, folder: str, team: str | None = None, about: str = "") -> None:
        """Of several maps around it, the innermost that governs the path `about`, if any does."""
        folder, teams = disk.resolve(folder), []
        try:
            teams = select_teams(team)
        except KdgitError:
            if team:
                raise
        owner, name, top = project.identify(folder, list(map(caches.rendered, teams)))
        self.place = scope.Place(owner, name, top, "") if owner else None
        if self.place:
            overview.remember(self.place)
        elif not project.checkout_of(folder):
            top = _nearest_with_records(folder)
        settings = self.place.settings.get("governance", {}) if self.place else {}
        *parts, whole = governed.within(top, folder, settings)
        maps = [*(part for part in parts if part.map or part.problems), whole]
        governing = (each for each in maps if about and each.numbers(each.relative(about)))
        self.declared = next(governing, maps[0])
        self.root = Path(self.declared.root)
        self.log = decisions.Log(self.declared.root, self.declared.settings)

    def read(self, path: str) -> str:
        """Empty for what is missing, large or not text."""
        file = self.root / path
        text = disk.text(str(file)) if file.is_file() and file.stat().st_size < _LARGEST else ""
        return "" if "\0" in text else text

    @cached_property
    def files(self) -> list[str]:
        """Not those that git ignores, nor those of a part with a map of its own."""
        try:
            found = checkout.list_files(self.root, untracked=True)
        except KdgitError:
            found = [os.path.relpath(path, self.root) for path in self.root.rglob("*")]
        parts = tuple(f.removesuffix(governed.MAP) for f in found if f.endswith(f"/{governed.MAP}"))
        return sorted({f for f in found if not f.startswith(parts) and (self.root / f).is_file()})

    @cached_property
    def qualifiers(self) -> dict[str, str]:
        """Each project's name and aliases, in lower case, with its name."""
        projects = self.place.team["projects"] if self.place else {}
        aliases = {a.lower(): name for name in projects for a in projects[name].get("aliases", [])}
        return aliases | {name.lower(): name for name in projects}

    def log_of(self, name: str | None) -> tuple[Path, decisions.Log] | None:
        """None for a project that this machine has no checkout of."""
        if name is None:
            return self.root, self.log
        with suppress(KeyError):
            return self._logs[name]
        return None

    @cached_property
    def _logs(self) -> dict[str, tuple[Path, decisions.Log]]:
        if not self.place:
            return {}
        projects = self.place.team["projects"]
        return {
            name: (Path(root), decisions.Log(root, projects.get(name, {}).get("governance", {})))
            for name, root in overview.checkouts(self.place).items()
        }


def _nearest_with_records(folder: str) -> str:
    for each in map(str, (Path(folder), *Path(folder).parents)):
        if Path(each, governed.MAP).exists() or decisions.Log(each, {}).decisions:
            return each
    return disk.resolve(os.getcwd() if disk.is_within(folder, os.getcwd()) else folder)
