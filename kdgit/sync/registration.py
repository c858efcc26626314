"""Telling the team, or only this device, which checkouts are a project."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from kdgit.errors import KdgitError
from kdgit.policy import projects
from kdgit.runtime import project
from kdgit.sync import cycle, policy_edits
from kdgit.sync.device import Device
from kdgit.trust import paths, roster


class Registered(NamedTuple):
    remotes: list[str]
    """What every device knows the project by."""
    folder: str | None
    """What only this device knows it by."""


def add_project(device: Device, name: str, given: list[str]) -> Registered:
    """Register the given remotes, or else the checkout or folder that we are in."""
    view, person = device.view(), device.person
    here = project.checkout_of(os.getcwd()) or os.path.realpath(os.getcwd())
    remotes = [projects.spell(remote) for remote in given] or project.remotes_of(here)
    _require_free(device, name, remotes)
    known = view.projects.get(name)
    new = [remote for remote in remotes if remote not in (known or [])]
    if known is not None and not given and len(new) < len(remotes):
        return Registered(known, None)
    # Someone whose checkout uses a fork or an ssh alias needs no admin for their own device.
    only_here = known is not None and not given and not (person and person.role == roster.ADMIN)
    folder = here if only_here or not remotes else None
    if folder and Path.home().resolve().is_relative_to(folder):
        raise KdgitError(
            f"{folder} would put all of your folders into the project.",
            "Run this in the project's own checkout, or give --remote URL.",
        )
    if not only_here and (new or known is None):
        options = "".join(f" --remote {shlex.quote(remote)}" for remote in new)
        device.require_admin(f"run `kdgit project add {name}{options}`")
        known = [*(known or []), *new]
        file = paths.project_file(name)
        policy_edits.edit_table(device, f"Register project {name}", file, {("remotes",): known})
    if folder:
        device.team.change_settings({("folders", folder): name})
    return Registered(known or [], folder)


def remove_project(device: Device, name: str) -> None:
    """Its notes stay, and can still be searched."""
    policy_edits.require_project(device, name)
    device.require_admin("remove a project")
    for folder, owner in list(device.team.settings.get("folders", {}).items()):
        if owner == name:
            device.team.change_settings({("folders", folder): None})
    cycle.submit(device, f"Remove project {name}", {paths.project_file(name): None})


def _require_free(device: Device, name: str, remotes: list[str]) -> None:
    if project.normalise(device.team.remote) in remotes:
        raise KdgitError(
            "That is the team repo itself.", "Run this in a checkout of the project's code."
        )
    for other, taken in device.view().projects.items():
        if other != name and paths.fold(other) == paths.fold(name):
            raise KdgitError(f"The team spells that project {other}.", "Use that name.")
        if other != name and (shared := set(remotes) & set(taken)):
            raise KdgitError(
                f"{min(shared)} is already the project {other}.",
                f"Use that name, or first run `kdgit project rm {other}`.",
            )
