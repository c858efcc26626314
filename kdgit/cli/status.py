"""status."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from kdgit.cli.common import EVERYDAY, AsJson, columns, count, examples, report
from kdgit.home import Team, select_teams
from kdgit.live import presence, wording
from kdgit.live import state as live
from kdgit.live.circle import Circle
from kdgit.sync import caches
from kdgit.sync import status as state
from kdgit.sync.device import Device

app = typer.Typer()


class _TeamWithoutName(TyperCommand):
    """typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--team" in args:
            place = args.index("--team")
            named = not "".join(args[place + 1 : place + 2] or "-").startswith("-")
            args[place : place + (not named)] = ["--devices"]
        return super().parse_args(ctx, args)


@app.command(
    cls=_TeamWithoutName,
    rich_help_panel=EVERYDAY,
    epilog=examples("status", "status --team", "status --team acme --json"),
)
def status(
    team: Annotated[
        str | None,
        typer.Option(
            envvar="KDGIT_TEAM",
            metavar="[NAME]",
            help="Also list the team's devices. A name picks one of several teams.",
        ),
    ] = None,
    devices: Annotated[bool, typer.Option("--devices", hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Show what this device has, and what needs attention. Works offline."""
    found = [_status(each, devices) for each in select_teams(team)]
    report(as_json, {"teams": found}, (line for one in found for line in _describe(one)))


def _status(team: Team, devices: bool) -> dict[str, Any]:
    caches.rendered(team)
    device = Device(team)
    view, daemon = device.view(), live.daemon()
    wanted = view.setting("daemon")[0] or live.daemon_serves(team)
    found = state.status(device) | {
        "daemon": live.summary(daemon) if wanted else "off here; run `kdgit sync` yourself",
        "live": live.refs(team) | {"profile": view.setting("live.profile")[0]},
        "trouble": live.trouble(team),
    }
    return found | {"devices": presence.devices(Circle(team))} if devices else found


def _describe(team: dict[str, Any]) -> Iterator[str]:
    role = team["role"] or ("waiting for approval" if team["waiting"] else "revoked")
    who = "read-only" if team["read_only"] else f"{team['user']}, {role}"
    rows = [
        ("remote", team["remote"]),
        ("device key", team["fingerprint"] or "none"),
        ("last sync", team["last_sync"] or "never"),
        ("daemon", team["daemon"]),
        ("notes", f"{team['notes']:,} in {team['memory']}"),
        ("people", str(team["people"])),
        (
            "projects",
            ", ".join(team["projects"]) or "none; in a checkout, `kdgit project add NAME`",
        ),
        ("this folder", f"kdgit is {'on' if team['in_scope'] else 'off'}: {team['scope_reason']}"),
    ]
    if team["trouble"]:
        rows.append(("trouble", team["trouble"]))
    if paused := team["paused"]:
        rows.append(("paused", f"until {paused['until']}: {paused['reason']}"))
    if team["stopped"]:
        rows.append(("stopped", f"{team['stopped'].splitlines()[0]} `kdgit sync` says what to do."))
    rows += [("alarm", alarm) for alarm in team["alarms"]]
    if team["requests"]:
        rows.append(("asking to join", f"{', '.join(team['requests'])}; see `kdgit people list`"))
    if team["held"]:
        rows.append(("held", f"{count(team['held'], 'change')}; see `kdgit held`"))
    if queued := team["queued"]:
        more = f" and {len(queued) - 3:,} more" if len(queued) > 3 else ""
        rows.append(("queued", f"{', '.join(queued[:3])}{more}; `kdgit sync` publishes"))
    for conflict in team["conflicts"]:
        other = conflict["other_note"] or f"commit {conflict['other_commit'][:12]}"
        rows.append(("conflict", f"{conflict['id']} has a second text in {other}"))
    rows += [("rescued", f"{file}; delete it once it is dealt with") for file in team["rescued"]]
    yield f"{team['team']} ({who})"
    yield from (f"  {line}" for line in columns(rows))
    if "devices" in team:
        yield ""
        table = columns([wording.DEVICE_HEADINGS, *map(wording.device_cells, team["devices"])])
        yield from (f"  {line}" for line in table)
