"""note ..."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from kdgit import progress
from kdgit.cli.common import (
    EVERYDAY,
    FREE_TEXT,
    AllowSecret,
    AsJson,
    Many,
    TeamName,
    columns,
    count,
    examples,
    here_only,
    report,
)
from kdgit.errors import KdgitError
from kdgit.home import select_team
from kdgit.notes import catalog, importer
from kdgit.policy import validity
from kdgit.runtime.pack import SEVERITIES
from kdgit.runtime.project import COMPANY
from kdgit.sync import authoring, caches, cycle, importing, notes
from kdgit.sync.device import Device
from kdgit.trust import paths

app = typer.Typer()
note = typer.Typer(no_args_is_help=True)
app.add_typer(
    note,
    name="note",
    help="Write, import and read notes.",
    rich_help_panel=EVERYDAY,
    epilog=examples('note add "Use pnpm, not npm"', "note import docs/adr --into decisions"),
)


def _complete_id(incomplete: str) -> list[str]:
    try:
        ids = catalog.select(
            caches.rendered(select_team(os.environ.get("KDGIT_TEAM"))), ["id"], "1"
        )
    except KdgitError:
        return []
    return [id for (id,) in ids if id.startswith(incomplete)]


NoteId = Annotated[str, typer.Argument(help="PROJECT/NAME.", autocompletion=_complete_id)]
Project = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"This folder's, if left out; {COMPANY} for every project."),
]


@note.command(
    context_settings=FREE_TEXT,
    epilog=examples(
        'note add "Use pnpm, not npm" "npm install breaks the workspace links."',
        'note add "Never deploy on the 1st" --kind rule --project _company < why.md',
    ),
)
def add(
    title: Annotated[str, typer.Argument(help="The lesson in one line.")],
    text: Annotated[
        str | None, typer.Argument(help="The rest; else it is read from a pipe.")
    ] = None,
    project: Project = None,
    name: Annotated[str | None, typer.Option("--id", help="From the title, if left out.")] = None,
    description: Annotated[str | None, typer.Option(help="A summary for agents.")] = None,
    component: Annotated[str | None, typer.Option(help="The part that it is about.")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as lesson, rule or decision.")] = None,
    severity: Annotated[
        Literal["info", "low", "medium", "high", "critical"] | None,
        typer.Option(help="Every session hears of high and critical notes."),
    ] = None,
    path: Annotated[Many, typer.Option(help="A glob of files that it concerns.")] = None,
    supersedes: Annotated[Many, typer.Option(metavar="ID", help="A note that it replaces.")] = None,
    allow_secret: AllowSecret = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Write a new note, and publish it."""
    for word in (title, text or ""):
        if word.startswith("--") and len(word.split()) == 1:
            raise typer.BadParameter(f"No such option: {word}")
    chosen = select_team(team)
    piped = text == "-" or (text is None and sys.stdin and not sys.stdin.isatty())
    body = _read("-") if piped else os.fsencode(text or "")
    fields = {"description": description, "component": component, "kind": kind}
    result = authoring.add(
        chosen,
        authoring.project_for(chosen, project),
        title,
        body,
        {**fields, "severity": severity, "paths": path},
        name=name,
        supersedes=supersedes or [],
        allow_secret=allow_secret,
    )
    report(as_json, result, [authoring.outcome(result)])


@note.command(epilog=examples("note put billing/refunds refunds.md", "note put _company/oncall -"))
def put(
    id: NoteId,
    file: Annotated[str, typer.Argument(help="A Markdown file; - reads stdin.")],
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Put before ID.")] = None,
    allow_secret: AllowSecret = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Write or replace a note with a file's bytes, and publish it."""
    chosen, id = select_team(team), notes.clean_id(id)
    if project or "/" not in id:
        project = authoring.project_for(chosen, project)
        id = f"{project}/{id.removeprefix(f'{project}/')}"
    result = authoring.write(chosen, id, _read(file), allow_secret=allow_secret, replace=True)
    report(as_json, result, [authoring.outcome(result)])


@note.command(epilog=examples("note rm billing/refunds"))
def rm(id: NoteId, team: TeamName = None, as_json: AsJson = False) -> None:
    """Remove a note for everyone. Its versions stay in the history."""
    chosen = select_team(team)
    with cycle.working_on(chosen) as device:
        gate = notes.Gate(device)
        id = notes.find(id, gate.view.notes, chosen.project_here())
        gate.require(id, None)
        published = cycle.submit(device, f"Remove {id}", {paths.note_path(id): None})
    report(as_json, {"id": id, "published": published}, [f"Removed {id}{here_only(published)}."])


@note.command(
    "import",
    epilog=examples(
        "note import docs/adr --project billing --into decisions",
        "note import CLAUDE.md --dry-run",
        "note import ~/.claude/projects/-src-billing/memory --into ada",
    ),
)
def import_(
    path: Annotated[Path, typer.Argument(help="A folder of .md and .mdc files, or one file.")],
    project: Project = None,
    into: Annotated[str, typer.Option(metavar="FOLDER", help="A folder in the project.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
    include_untracked: Annotated[
        bool, typer.Option("--include-untracked", help="Also files that git does not track.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace notes that the team has edited or written.")
    ] = False,
    allow_secret: AllowSecret = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Import notes byte for byte, as one commit. Safe to repeat."""
    chosen = select_team(team)
    prefix = f"{authoring.project_for(chosen, project)}/{into.strip('/')}".rstrip("/")
    found = importer.find(path, include_untracked=include_untracked)
    with cycle.working_on(chosen) as device:
        gate = notes.Gate(device, allow_secret=allow_secret)
        plan = importing.plan(gate, found, prefix, overwrite=overwrite)
        published = False
        if not dry_run:
            plan.remember(chosen)
        try:
            if not dry_run and (plan.changes or device.outbox.writes):
                message = f"Import {count(len(plan.changes), 'note')} into {prefix}"
                published = cycle.submit(device, message, plan.changes)
        finally:
            _warn_about(plan)
        authoring.warn_if_unregistered(device, prefix)
    totals = {name: len(getattr(plan, name)) for name in ("added", "updated", "unchanged")}
    result = {name: getattr(plan, name) for name in (*totals, "outdated")} | {
        "untracked": [str(file) for file in plan.untracked],
        "failed": [{"path": str(file), "reason": reason} for file, reason in plan.failures],
        "published": published,
        "dry_run": dry_run,
    }
    changed = [f"add {id}" for id in plan.added] + [f"update {id}" for id in plan.updated]
    listing = changed if dry_run else []
    summary = ", ".join(f"{number:,} {name}" for name, number in totals.items())
    summary += f", {len(plan.failures):,} failed" * bool(plan.failures)
    queued = here_only(published or dry_run or not plan.changes)
    verb = "Would import" if dry_run else "Imported"
    report(as_json, result, [*listing, f"{verb} into {prefix}{queued}: {summary}."])
    if plan.failures:
        raise typer.Exit(1)


def _warn_about(plan: importing.Import) -> None:
    for file, reason in plan.failures:
        progress.tell(f"error: {file}: {reason}")
    if plan.untracked:
        progress.warn(
            f"{count(len(plan.untracked), 'file')} that git does not track left out, such as "
            f"{plan.untracked[0]}. --include-untracked takes them."
        )
    if plan.outdated:
        progress.warn(
            f"{count(len(plan.outdated), 'note')} left as the team has since edited or removed "
            f"them, such as {plan.outdated[0]}. --overwrite puts the files' text back."
        )


@note.command(epilog=examples("note show billing/refunds", "note show refunds --at 3f9c2ab"))
def show(
    id: NoteId,
    at: Annotated[str | None, typer.Option(metavar="COMMIT", help="From `note log`.")] = None,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Print a note, exactly as it is stored."""
    chosen = select_team(team)
    current, device = caches.rendered(chosen), Device(chosen)
    view = device.view()
    id = notes.find(id, notes.ever_written(device) if at else view.notes, chosen.project_here())
    data = view.read(notes.blob_at(device, id, at) if at else view.notes[id])
    fields = {"id": id, "commit": at} if at else catalog.listing(current, "id = ?", id)[0]
    if as_json:
        report(True, fields | {"text": data.decode(), "path": str(chosen.memory / f"{id}.md")})
    elif sys.stdout.isatty():
        print(progress.printable(data.decode("utf-8-sig").replace("\r", "")).rstrip("\n"))
    else:
        sys.stdout.buffer.write(data)
    if successor := fields.get("superseded_by"):
        progress.warn(f"This note is replaced by {successor}.")


@note.command("list", epilog=examples("note list --project billing", "note list --rules --json"))
def list_(
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Only its notes.")] = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Only what sessions hear of, the most severe first.")
    ] = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """List the team's notes."""
    where = "project = coalesce(?, project)" + " AND standing AND superseded_by IS NULL" * rules
    found = catalog.listing(caches.rendered(select_team(team)), where, project)
    if rules:
        found.sort(key=lambda each: -SEVERITIES.index(each["severity"]))
    rows = [
        (n["id"], n["title"] + f" (replaced by {n['superseded_by']})" * bool(n["superseded_by"]))
        for n in found
    ]
    report(as_json, found, columns(rows))
    if not found:
        where = f" in project {project}" if project else ""
        progress.tell(
            f"No notes{where}. Write one with `kdgit note add`, or use `kdgit note import`."
        )


@note.command(epilog=examples("note log billing/refunds"))
def log(id: NoteId, team: TeamName = None, as_json: AsJson = False) -> None:
    """List a note's versions, each with its verified signer."""
    chosen = select_team(team)
    device = Device(chosen)
    id = notes.find(id, notes.ever_written(device), chosen.project_here())
    versions = notes.versions(device, id)
    rows = [
        (v.commit[:12], v.date, v.signer, v.message + " (removed)" * v.removed) for v in versions
    ]
    report(as_json, [version._asdict() for version in versions], columns(rows))
    if paths.note_path(id) in device.outbox.edits:
        progress.tell("A newer change is queued on this device.")


def _read(file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(validity.MAX_FILE_BYTES + 1)
    try:
        return notes.read_file(Path(file))
    except KdgitError as error:
        raise KdgitError(f"{file}: {error.cause}.") from error
