"""rule add, off, on and rm; and pause."""

import json
import shlex
from typing import Annotated, Literal

import typer

from kdgit import progress
from kdgit.cli import rule_options, rule_reading, rule_replay
from kdgit.cli.common import (
    POLICY,
    AllowSecret,
    AsJson,
    Many,
    TeamName,
    examples,
    here_only,
    noun,
    report,
)
from kdgit.errors import KdgitError
from kdgit.home import select_team
from kdgit.policy import layout
from kdgit.policy.person import require_person
from kdgit.sync import pausing, policy_edits

app = typer.Typer()
_FIRST_RULE = 'rule add no-publish --command "npm publish" --deny "CI publishes; push a tag."'
rule = noun(
    app,
    "rule",
    "Write, try and explain the rules that agents must follow.",
    POLICY,
    _FIRST_RULE,
    'rule test "cd web && npm publish"',
)

Name = Annotated[str, typer.Argument(help="The rule's name.")]
Layer = Annotated[
    str | None, typer.Option("--project", metavar="NAME", help="In one project, not the company.")
]
Event = Literal["tool.call", "tool.check", "prompt.submit", "turn.complete", "session.start"]


@rule.command(
    epilog=examples(
        _FIRST_RULE,
        "rule add generated --path 'src/gen/**' --deny 'Edit the schema, then run make gen.'",
        "rule add tls --content 'verify=False' --deny 'Pass the CA bundle.' --shadow",
    )
)
def add(
    name: Name,
    deny: Annotated[str | None, typer.Option(help="Refuse, and say what to do instead.")] = None,
    note: Annotated[str | None, typer.Option(help="Let it through, with this remark.")] = None,
    command: rule_options.Command = None,
    path: rule_options.Paths = None,
    content: rule_options.Content = None,
    match: rule_options.Match = None,
    tool: rule_options.Tool = None,
    event: Annotated[Event | None, typer.Option(help="tool.call, if left out.")] = None,
    run: Annotated[str | None, typer.Option(help="A program and its words; no shell.")] = None,
    shadow: Annotated[bool, typer.Option("--shadow", help="Only log where it fires.")] = False,
    overridable: Annotated[
        bool, typer.Option("--overridable", help="Projects may replace it.")
    ] = False,
    no_pause: Annotated[bool, typer.Option("--no-pause", help="Nobody may pause it.")] = False,
    example: Annotated[Many, typer.Option(help="Something that it must fire on.")] = None,
    counterexample: Annotated[Many, typer.Option(help="Something that it must let be.")] = None,
    file: rule_options.File = None,
    replace: Annotated[bool, typer.Option("--replace", help="If the rule exists.")] = False,
    project: Layer = None,
    allow_secret: AllowSecret = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Write a rule, try its examples, and publish it."""
    if not (file or command or path or content or match or tool or (event and not deny)):
        raise typer.BadParameter("Say what it is about: --command, --path, --content or --match.")
    tried = {key: texts for key, texts in (("deny", example), ("allow", counterexample)) if texts}
    fields = {
        "event": event,
        "deny": deny,
        "note": note,
        "run": _words(run),
        "mode": shadow and "shadow",
        "overridable": overridable,
        "examples": tried,
    }
    document = rule_options.document(file, command, path, content, match, tool)
    document |= {key: value for key, value in fields.items() if value}
    document |= {"pausable": False} if no_pause else {}
    target = layout.rule_file(project, policy_edits.check_name(name, "rule"))
    with policy_edits.editing(select_team(team), "Changing a rule") as device:
        policy_edits.require_replaceable(device, name, project)
        if json.loads(device.view().text(target) or "null") not in (None, document) and not replace:
            raise KdgitError(f"{target} exists.", "Choose another name, or add --replace.")
        changes = {target: policy_edits.as_file(document)}
        done = policy_edits.submit(device, f"Add rule {name}", changes, allow_secret=allow_secret)
    _changed(as_json, name, project, done, "Added")


def _words(line: str | None) -> list[str]:
    try:
        return shlex.split(line or "")
    except ValueError as error:
        raise typer.BadParameter(f"--run: {error}") from error


@rule.command(epilog=examples("rule off no-publish", "rule off guardrails-no-verify --project web"))
def off(name: Name, project: Layer = None, team: TeamName = None, as_json: AsJson = False) -> None:
    """Switch a rule off for everyone. Its text stays."""
    with policy_edits.editing(select_team(team), "Changing a rule") as device:
        done = policy_edits.switch_rule(device, name, project, off=True)
    _changed(as_json, name, project, done, "Switched off")


@rule.command(epilog=examples("rule on no-publish"))
def on(name: Name, project: Layer = None, team: TeamName = None, as_json: AsJson = False) -> None:
    """Undo `rule off`."""
    with policy_edits.editing(select_team(team), "Changing a rule") as device:
        done = policy_edits.switch_rule(device, name, project, off=False)
    _changed(as_json, name, project, done, "Switched on")


@rule.command(epilog=examples("rule rm no-publish"))
def rm(name: Name, project: Layer = None, team: TeamName = None, as_json: AsJson = False) -> None:
    """Delete a rule of the company or of a project."""
    with policy_edits.editing(select_team(team), "Changing a rule") as device:
        if (target := layout.rule_file(project, name)) not in device.view().files:
            raise policy_edits.no_such_rule(device, name)
        done = policy_edits.submit(device, f"Remove rule {name}", {target: None})
    _changed(as_json, name, project, done, "Removed")


def _changed(as_json: bool, name: str, project: str | None, published: bool, verb: str) -> None:
    where = f"project {project}" if project else "the company"
    result = {"name": name, "path": layout.rule_file(project, name), "published": published}
    report(as_json, result, [f"{verb} {name} for {where}{here_only(published)}."])


rule.add_typer(rule_reading.app)
rule.add_typer(rule_replay.app)


@app.command(
    rich_help_panel=POLICY,
    epilog=examples('pause --for 30m --reason "no-publish blocks the hotfix"', "pause --end"),
)
def pause(
    length: Annotated[str, typer.Option("--for", metavar="TIME", help="Up to 24h.")] = "30m",
    reason: Annotated[str, typer.Option(help="Why. It goes into `rule log`.")] = "",
    only: Annotated[Many, typer.Option("--rule", metavar="NAME", help="Only this rule.")] = None,
    end: Annotated[bool, typer.Option("--end", help="End the pause now.")] = False,
    team: TeamName = None,
    as_json: AsJson = False,
) -> None:
    """Get past a bad rule for a while, on this device. Not for agents."""
    require_person("Pausing rules")
    chosen = select_team(team)
    if end:
        line = "Rules are in force again." if pausing.end(chosen) else "Nothing was paused."
        report(as_json, {"paused": None, "unpausable": []}, [line])
        return
    if not reason.strip():
        raise typer.BadParameter("Say why, with --reason TEXT.")
    try:
        seconds = pausing.seconds(length)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error
    if earlier := pausing.describe(chosen):
        progress.warn(f"This takes the place of the earlier pause: {earlier['reason']}")
    firm = pausing.start(chosen, seconds, reason, only or [])
    lines = [f"Paused {', '.join(only or ['the rules'])} on this device for {length}."]
    lines += [f"These forbid a pause, and stay in force: {', '.join(firm)}."] * bool(firm)
    report(as_json, {"paused": pausing.describe(chosen), "unpausable": firm}, lines)
