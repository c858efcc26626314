"""project ..."""

from collections import Counter
from typing import Annotated

import typer

from kdgit import progress
from kdgit.cli.common import SETUP, AsJson, Many, TeamName, columns, count, examples, report
from kdgit.cli.people import changing_roster
from kdgit.home import select_team
from kdgit.policy import projects
from kdgit.policy.person import require_person
from kdgit.runtime.project import COMPANY
from kdgit.sync import cycle, invites, people, policy_edits, registration
from kdgit.sync.device import Device

app = typer.Typer()
project = typer.Typer(no_args_is_help=True)
app.add_typer(
    project,
    name="project",
    help="Say which checkouts get which notes.",
    rich_help_panel=SETUP,
    epilog=examples("project add billing", "project list"),
)

Name = Annotated[str, typer.Argument(help="Its notes live under this name.")]


@project.command(
    epilog=examples("project add billing", "project add web --remote git@example.com:acme/web.git")
)
def add(
    name: Name,
    remote: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Instead of this checkout's remotes.")
    ] = None,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Register this checkout as a project, by its git remotes.

    A folder with no remote is registered on this device alone. So is a member's fork.
    """
    require_person("Registering a project")
    projects.check_name(name)
    with cycle.working_on(select_team(team)) as device:
        done = registration.add_project(device, name, remote or [])
    lines = [f"Every checkout of {address} is project {name}." for address in done.remotes]
    if done.folder:
        lines.append(f"On this device, {done.folder} is project {name}.")
    report(as_json, {"name": name, **done._asdict()}, lines)


@project.command(
    epilog=examples(
        "project edit billing --maintainer bo@example.com",
        "project edit billing --reserve decisions",
        "project edit _company --reserve .",
    )
)
def edit(
    name: Name,
    maintainer: Annotated[
        Many, typer.Option(metavar="EMAIL", help="May change its policy and reserved notes.")
    ] = None,
    no_maintainer: Annotated[Many, typer.Option(metavar="EMAIL", help="May no longer.")] = None,
    reserve: Annotated[
        Many, typer.Option(metavar="FOLDER", help="Notes for admins and maintainers; . is all.")
    ] = None,
    release: Annotated[Many, typer.Option(metavar="FOLDER", help="For all members again.")] = None,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Name a project's maintainers, and reserve folders of its notes. Admins only."""
    if not (maintainer or no_maintainer or reserve or release):
        raise typer.BadParameter("Give --maintainer, --no-maintainer, --reserve or --release.")
    add, drop = ([*map(invites.check_email, each or [])] for each in (maintainer, no_maintainer))
    closed, opened = (
        [people.note_folder(name, f) for f in each or []] for each in (reserve, release)
    )
    with changing_roster(team, "edit a project's rights") as device:
        policy_edits.require_project(device, None if name == COMPANY else name)
        people.change_rights(device, name, (add, drop), (closed, opened))
        rights = _rights(device, name)
    lines = [f"{key}: {', '.join(values) or 'none'}" for key, values in rights.items()]
    report(as_json, {"name": name, **rights}, lines)


def _rights(device: Device, name: str) -> dict[str, list[str]]:
    body = device.accepted.roster.body
    return {
        "maintainers": body.get("maintainers", {}).get(name, []),
        "reserved": [folder for folder in body.get("reserved", []) if folder.split("/")[1] == name],
    }


@project.command("list", epilog=examples("project list --json"))
def list_(team: TeamName = None, as_json: AsJson = False) -> None:
    """List the team's projects."""
    device = Device(select_team(team))
    view, folders = device.view(), device.team.settings.get("folders", {})
    notes = Counter(id.partition("/")[0] for id in view.notes)
    found, rows = [], []
    for name, remotes in view.projects.items():
        own = [folder for folder, owner in folders.items() if owner == name]
        found.append({"name": name, "remotes": remotes, "folders": own, "notes": notes[name]})
        found[-1] |= _rights(device, name)
        rows.append((name, count(notes[name], "note"), ", ".join(remotes + own)))
    report(as_json, found, columns(rows))
    if not found:
        progress.tell("No projects. In a checkout of your code, run `kdgit project add NAME`.")


@project.command(epilog=examples("project rm billing"))
def rm(name: Name, team: TeamName = None, as_json: AsJson = False) -> None:
    """Stop giving notes to a project's sessions. Its notes stay."""
    require_person("Removing a project")
    with cycle.working_on(select_team(team)) as device:
        registration.remove_project(device, name)
    report(as_json, {"name": name}, [f"Removed project {name}. Its notes stay."])
