"""A device's scope: its mode and folders, and how each command changes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kdgit.errors import KdgitError
from kdgit.runtime.disk import is_within
from kdgit.runtime.scope import ALL, EXCEPT, ONLY, PROJECTS


@dataclass
class Scope:
    mode: str = PROJECTS
    allowed: list[str] = field(default_factory=list)
    excepted: list[str] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Scope":
        stored = settings.get("scope", {})
        lists = (list(stored.get(name, [])) for name in ("allowed", "excepted", "declined"))
        return cls(stored.get("mode", PROJECTS), *lists)

    def reset(self, mode: str, folders: list[str]) -> None:
        self.mode, self.allowed, self.excepted, self.declined = mode, [], [], []
        self.add(folders)

    def add(self, folders: list[str]) -> None:
        """To the list that the mode is about."""
        if self.mode != EXCEPT:
            self.allow(folders)
            return
        self._forget(folders)
        self.excepted += folders

    def remove(self, folders: list[str]) -> None:
        for folder in folders:
            if folder not in self.allowed + self.excepted + self.declined:
                raise KdgitError(
                    f"{folder} is not in your scope's lists, which `kdgit scope show` prints.",
                    "To turn kdgit off there, use `kdgit scope decline`.",
                )
        self._forget(folders)

    def allow(self, folders: list[str]) -> None:
        self._forget(folders)
        for folder in folders:
            shut_out = any(is_within(folder, above) for above in self.excepted + self.declined)
            if shut_out or self.mode not in (ALL, EXCEPT):
                self.allowed.append(folder)

    def decline(self, folders: list[str]) -> None:
        self._forget(folders)
        self.declined += folders

    def summary(self) -> str:
        lists = ((kind, getattr(self, kind)) for kind in ("allowed", "excepted", "declined"))
        named = (f"{kind} {', '.join(folders)}" for kind, folders in lists if folders)
        return "; ".join([DESCRIPTIONS[self.mode], *named])

    def _forget(self, folders: list[str]) -> None:
        for listed in (self.allowed, self.excepted, self.declined):
            listed[:] = [folder for folder in listed if folder not in folders]


DESCRIPTIONS = {
    PROJECTS: "the team's projects, and folders that you allow",
    ONLY: "only the folders that you allow",
    EXCEPT: "every folder, except those that you leave out",
    ALL: "every folder",
}
