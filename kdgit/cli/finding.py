"""search and recall."""

import os
import sys
from typing import Annotated, Any

import typer

from kdgit import progress
from kdgit.cli.common import EVERYDAY, FREE_TEXT, AsJson, TeamName, examples, report
from kdgit.home import select_team, select_teams
from kdgit.runtime import recall as ranking
from kdgit.runtime import scope
from kdgit.sync import caches

app = typer.Typer()


@app.command(
    rich_help_panel=EVERYDAY,
    context_settings=FREE_TEXT,
    epilog=examples(
        "search vacuum stalls",
        "search '\"could not obtain lock\" component:postgres'",
        "search kind:decision project:billing --json",
    ),
)
def search(
    query: Annotated[
        list[str], typer.Argument(help='Words, "phrases", and project:, component: or kind:.')
    ],
    limit: Annotated[int, typer.Option(min=1, help="The most notes to show.")] = 10,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Only its notes.")] = None,
    superseded: Annotated[
        bool, typer.Option("--superseded", "--all", help="Also show notes that were replaced.")
    ] = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Search all of the team's notes, offline."""
    text = " ".join([f'project:"{project}"', *query] if project else query)
    results = caches.searchable(select_team(team)).search(text, limit, superseded=superseded)
    if as_json:
        report(True, results.hits)
    else:
        for hit in results.hits:
            _print_hit(hit)
    if not results.hits:
        progress.tell("No note matches.")
    for word, better in results.spellings.items():
        progress.tell(f'No note has "{word}". Did you mean "{better}"?')


def _print_hit(hit: dict[str, Any]) -> None:
    replaced = f"  (replaced by {hit['superseded_by']})" if hit["superseded_by"] else ""
    colour = sys.stdout.isatty() and "NO_COLOR" not in os.environ
    on, off = ("\x1b[1;33m", "\x1b[0m") if colour else ("**", "**")
    snippet = progress.printable(hit["snippet"])
    for start, end in reversed(hit["highlights"]):
        snippet = snippet[:start] + on + snippet[start:end] + off + snippet[end:]
    print(progress.printable(f"{hit['id']}{replaced}\n  {hit['title']}") + f"\n  {snippet}\n")


@app.command(
    rich_help_panel=EVERYDAY,
    context_settings=FREE_TEXT,
    epilog=examples(
        'recall "the deploy hangs while migrating"', 'recall "add a refund" --project billing'
    ),
)
def recall(
    prompt: Annotated[list[str], typer.Argument(help="What you would type; - reads stdin.")],
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="As if this folder were that project.")
    ] = None,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Show which notes this prompt would bring in this folder, and why."""
    text = sys.stdin.buffer.read().decode(errors="replace") if prompt == ["-"] else " ".join(prompt)
    teams = [select_team(team)] if project else select_teams(team)
    snapshots = [caches.rendered(each) for each in teams]
    place = scope.of_folder(os.getcwd(), snapshots)
    current, project = (snapshots[0], project) if project else (place.team, place.project)
    if not current:
        progress.tell(
            f"Nothing, because kdgit is off in this folder: {place.why}. See `kdgit scope` and "
            "`kdgit project add`, or try --project NAME."
        )
        report(as_json, [])
        return
    hits, needed = ranking.recall(current, project, text), current["recall_threshold"]
    report(as_json, [_as_json(hit) for hit in hits], (_explain(hit, needed) for hit in hits))
    if not hits:
        near = ranking.rank(current, project, text, 1)
        closest = f" The closest is {near[0].id}: {_why(near[0], needed)}." if near else ""
        progress.tell(f"No note fits.{closest}")


def _as_json(hit: ranking.Hit) -> dict[str, Any]:
    return {
        "id": hit.id,
        "title": hit.title,
        "snippet": hit.excerpt or hit.description,
        "score": round(hit.score, 3),
        "fit": round(hit.fit, 3),
        "matched": hit.matched,
        "description": hit.description,
        "path": hit.file,
    }


def _explain(hit: ranking.Hit, needed: float) -> str:
    return f"{hit.id}\n  {hit.title}\n  {hit.description}\n  Why: {_why(hit, needed)}\n"


def _why(hit: ranking.Hit, needed: float) -> str:
    return f"fit {hit.fit:.2f} ({needed:g} needed), from {', '.join(hit.matched[:8])}"
