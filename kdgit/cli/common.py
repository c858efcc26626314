"""Options and output that commands share."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from kdgit import progress
from kdgit.errors import KdgitError

EVERYDAY, POLICY, SETUP, ADMIN = "Everyday", "Policy", "Setting up", "Looking after the team"

Many = list[str] | None
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TeamName = Annotated[
    str | None,
    typer.Option(
        "--team", envvar="KDGIT_TEAM", metavar="NAME", help="Which team, on a machine with several."
    ),
]
AllowSecret = Annotated[
    bool,
    typer.Option(
        "--allow-secret",
        envvar="KDGIT_ALLOW_SECRET",
        help="Let through what only looks like a secret. Not for agents.",
    ),
]

# Prompts and queries may begin with a dash.
FREE_TEXT = {"ignore_unknown_options": True}


def examples(*commands: str) -> str:
    return "\n\n".join(["Examples:", *(f"$ kdgit {command}" for command in commands)])


def report(as_json: bool, data: Any, lines: Iterable[str] = ()) -> None:
    if as_json:
        print(json.dumps(data, indent=2))
        return
    for line in lines:
        print(progress.printable(line))


def confirm(question: str) -> None:
    """Nothing prompts without a terminal."""
    if sys.stdin.isatty() and not typer.confirm(question, err=True):
        raise KdgitError("Nothing was changed.")


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [[cell.replace("\n", " ") for cell in row] for row in rows]  # No cell can fake a row.
    widths = [min(max(map(len, column)), 60) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def here_only(published: bool) -> str:
    return "" if published else " on this device, queued for the next sync"
