"""Changing this device's scope, for a command or for an order from another device."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from kdgit.errors import KdgitError
from kdgit.home import Team
from kdgit.policy.scope import Scope
from kdgit.runtime.scope import ALL, EXCEPT, ONLY, PROJECTS
from kdgit.sync import cycle

_CHANGES: dict[str, Callable[[Scope, list[str]], None]] = {
    "all": lambda own, _: own.reset(ALL, []),
    "reset": lambda own, _: own.reset(PROJECTS, []),
    "only": lambda own, folders: own.reset(ONLY, folders),
    "except": lambda own, folders: own.reset(EXCEPT, folders),
    **{name: getattr(Scope, name) for name in ("add", "remove", "allow", "decline")},
}


def change(team: Team, name: str, folders: Sequence[str | Path]) -> Scope:
    named = list(dict.fromkeys(str(Path(folder).expanduser().resolve()) for folder in folders))
    for folder in named:
        if name != "remove" and not os.path.isdir(folder):
            raise KdgitError(f"{folder} is not a folder.", "For a project, use --project NAME.")
    with cycle.working_on(team):
        _CHANGES[name](own := Scope.of(team.settings), named)
        team.change_settings({("scope", key): value for key, value in vars(own).items()})
    return own
