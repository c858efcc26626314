"""Writing one note, for a command or a tool."""

from collections.abc import Iterable, Mapping
from typing import Any

from kdgit import progress
from kdgit.errors import KdgitError
from kdgit.home import Team
from kdgit.notes import compose
from kdgit.policy import projects
from kdgit.runtime.project import COMPANY
from kdgit.sync import caches, cycle, notes
from kdgit.sync.device import Device
from kdgit.trust import paths


def add(
    team: Team,
    project: str,
    title: str,
    body: bytes,
    fields: Mapping[str, Any],
    *,
    name: str | None = None,
    supersedes: Iterable[str] = (),
    allow_secret: bool = False,
) -> dict[str, Any]:
    id = notes.clean_id(name or compose.slug(title)).removeprefix(f"{project}/")
    known = Device(team).view().notes
    replaced = [notes.find(old, known, project) for old in supersedes]
    data = compose.compose(title, body, {**fields, "supersedes": replaced})
    return write(team, f"{project}/{id}", data, allow_secret=allow_secret, replace=False)


def write(team: Team, id: str, data: bytes, *, allow_secret: bool, replace: bool) -> dict[str, Any]:
    with cycle.working_on(team) as device:
        gate = notes.Gate(device, allow_secret=allow_secret)
        id = gate.existing(id)
        gate.require(id, data)
        old = gate.view.notes.get(id)
        if old and not replace and gate.view.read(old) != data:
            raise KdgitError(
                f"There is already a note {id}.",
                "Replace its text with `kdgit note put`, or give this one another --id.",
            )
        verb = "Update" if old else "Add"
        published = cycle.submit(device, f"{verb} {id}", {paths.note_path(id): data})
        warn_if_unregistered(device, id)
    return {"id": id, "path": str(team.memory / f"{id}.md"), "published": published}


def outcome(result: dict[str, Any]) -> str:
    if result["published"]:
        return f"Published {result['id']}."
    return f"Saved {result['id']} on this device, queued for the next sync."


def project_for(team: Team, name: str | None) -> str:
    """The named project, else this folder's."""
    caches.rendered(team)
    if not (name := name or team.project_here()):
        raise KdgitError(
            "This folder is in none of the team's projects.",
            f"Give --project NAME, or --project {COMPANY} for a note that holds everywhere.",
        )
    return name if name == COMPANY else projects.check_name(name)


def warn_if_unregistered(device: Device, id: str) -> None:
    name = id.partition("/")[0]
    if name != COMPANY and paths.project_file(name) not in device.view().files:
        progress.warn(
            f"{name} is not a registered project, so no session is given its notes yet. An admin "
            f"runs `kdgit project add {name}` in a checkout of its code."
        )
