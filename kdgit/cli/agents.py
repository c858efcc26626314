"""agents ..., doctor and hook."""

import typer

from kdgit.agents import claude
from kdgit.cli.common import ADMIN, SETUP, AsJson, TeamName, examples, report
from kdgit.home import home
from kdgit.policy.person import require_person
from kdgit.runtime import hook as runtime

app = typer.Typer()
agents = typer.Typer(no_args_is_help=True)
app.add_typer(
    agents,
    name="agents",
    help="Connect Claude Code to kdgit, or disconnect it.",
    rich_help_panel=SETUP,
    epilog=examples("agents install", "agents uninstall"),
)


@agents.command(epilog=examples("agents install"))
def install(as_json: AsJson = False) -> None:
    """Write kdgit's plugin folder. Your settings are not touched."""
    folder = claude.install()
    line = f"Claude Code is set up ({folder}); open sessions need /reload-plugins."
    report(as_json, {"installed": [str(folder)]}, [line])


@agents.command(epilog=examples("agents uninstall"))
def uninstall(as_json: AsJson = False) -> None:
    """Remove every file that `agents install` wrote."""
    require_person("Removing kdgit's hooks")
    removed = [str(folder) for folder in claude.uninstall()]
    lines = [f"Removed kdgit from {folder}." for folder in removed] or ["Nothing was installed."]
    report(as_json, {"removed": removed}, lines)


@app.command(rich_help_panel=SETUP, epilog=examples("doctor", "doctor --json"))
def doctor(team: TeamName = None, as_json: AsJson = False) -> None:
    """Try every part for real, the installed hook too, and say how to fix what fails."""
    from kdgit.doctor import FAILED, examine

    checks = list(examine(team))
    failed = any(check.status == FAILED for check in checks)
    lines = [
        f"{c.status:8}{c.name}: {c.detail}\n{c.cure}".strip().replace("\n", "\n" + " " * 8)
        for c in checks
    ]
    report(as_json, {"ok": not failed, "checks": [check._asdict() for check in checks]}, lines)
    raise typer.Exit(int(failed))


@app.command(rich_help_panel=ADMIN, epilog=examples("hook < payload.json"))
def hook() -> None:
    """Answer one Claude Code hook event from stdin, as the installed hook does."""
    runtime.main(str(home()))
