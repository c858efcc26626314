"""project ..."""

from collections import Counter
from typing import Annotated

import typer

from kdgit import progress
from kdgit.cli.common import SETUP, AsJson, TeamName, columns, count, examples, report
from kdgit.home import select_team
from kdgit.policy import projects
from kdgit.policy.person import require_person
from kdgit.sync import cycle, registration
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
