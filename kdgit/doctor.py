"""Finding out why kdgit does not work here, by trying each part for real."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kdgit.agents import claude
from kdgit.errors import KdgitError
from kdgit.git import process, remote
from kdgit.home import Team, home, select_teams
from kdgit.notes import catalog
from kdgit.runtime import hook, project, recall, session
from kdgit.sync import caches
from kdgit.sync.device import Device

OK, WARNING, FAILED = "ok", "warning", "failed"
_OLDEST_GIT = (2, 34)
_FAULT_SECONDS = 86_400
_REINSTALL = "Run `kdgit agents install`, then /reload-plugins in open sessions."


class Check(NamedTuple):
    name: str
    status: str
    detail: str
    cure: str = ""


def examine(team_name: str | None) -> Iterator[Check]:
    yield _git()
    if not shutil.which("kdgit"):
        yield Check("command", WARNING, "kdgit is not on the PATH.", "Run `pipx ensurepath`.")
    yield _plugin()
    for team in select_teams(team_name):
        try:
            with team.lock():
                yield from _team(Device(team))
            yield _hook(team)
        except KdgitError as error:
            yield Check(team.name, FAILED, error.cause, error.cure)
    yield _faults()


def _git() -> Check:
    version = process.text(process.git(Path("/"), "--version")).strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return Check(
            "git", FAILED, f"{version} cannot sign with SSH keys.", "Install 2.34 or later."
        )
    return Check("git", OK, version)


def _plugin() -> Check:
    name, folder = "Claude Code", claude.plugin_folder()
    if not claude.installed_command("UserPromptSubmit"):
        return Check(name, FAILED, f"The plugin is not installed in {folder}.", _REINSTALL)
    if file := claude.switched_off_by(Path(project.checkout_of(os.getcwd()) or ".").absolute()):
        cure = "Take disableAllHooks, or the kdgit line under enabledPlugins, out of that file."
        return Check(name, FAILED, f"{file} switches kdgit's hooks off.", cure)
    if not claude.is_current():
        return Check(name, WARNING, f"{folder} is from another installation of kdgit.", _REINSTALL)
    return Check(name, OK, f"plugin in {folder}")


def _team(device: Device) -> Iterator[Check]:
    team, name = device.team, device.team.name
    if team.user:
        person = device.require_enrolled()
        if team.key_file.stat().st_mode & 0o077:
            cure = f"Run: chmod 600 {team.key_file}"
            yield Check(f"{name}: key", FAILED, "Other users can read this device's key.", cure)
        else:
            yield Check(f"{name}: key", OK, f"{person.email}, {person.role}")
    yield _remote(device)
    if held := len(device.accepted.held):
        yield Check(f"{name}: held", WARNING, f"{held} change(s) held.", "See `kdgit held`.")
    if queued := len(device.outbox.edits):
        yield Check(f"{name}: outbox", WARNING, f"{queued} write(s) queued.", "Run `kdgit sync`.")
    if here := team.project_here():
        yield Check(f"{name}: folder", OK, f"this is project {here}")
    else:
        detail = "This folder is in none of its projects, so sessions here get no notes."
        yield Check(f"{name}: folder", WARNING, detail, "In a checkout: `kdgit project add NAME`.")


def _remote(device: Device) -> Check:
    name, url = f"{device.team.name}: remote", remote.public(device.remote.url)
    try:
        tip = device.remote.fetch()
        if tip and device.team.user:
            device.remote.push(tip, dry_run=True)
        if tip and tip != device.accepted.pin.tip:
            device.position.preview(tip)
    except KdgitError as error:
        return Check(name, FAILED, error.cause, error.cure)
    if tip is None:
        return Check(name, FAILED, f"{url} has no main branch.", "Run `kdgit sync --restore`.")
    if tip != device.accepted.pin.tip:
        return Check(name, WARNING, "It has commits that this device lacks.", "Run `kdgit sync`.")
    return Check(name, OK, f"{url} answers" + (" and takes pushes" if device.team.user else ""))


def _hook(team: Team) -> Check:
    name, current = f"{team.name}: hook", caches.intact(team)
    if current is None:
        return Check(
            name, FAILED, "The rendered notes are missing or damaged.", "Run `kdgit sync`."
        )
    started = time.perf_counter()
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(team.memory / "a/b.md")}}
    if "note put" not in _run_hook("PreToolUse", "/", edit):
        return Check(name, FAILED, "The installed hook gives no answer.", _REINSTALL)
    detail = f"answers in {(time.perf_counter() - started) * 1000:.0f} ms"
    if not (probe := _probe(current)):
        return Check(name, OK, f"{detail}; no registered project has a note to recall yet")
    owner, id, prompt = probe
    with tempfile.TemporaryDirectory() as scratch:
        answer = _run_hook(
            "UserPromptSubmit", _checkout(current, owner, scratch), {"prompt": prompt}
        )
    if f"Note {id}:" not in answer:
        return Check(name, FAILED, f"The installed hook did not deliver {id}.", _REINSTALL)
    return Check(name, OK, f"{detail}, and delivered {id} for a test prompt")


def _probe(current: dict[str, Any]) -> tuple[str, str, str] | None:
    """A project, one of its notes, and a prompt that must bring that note."""
    for owner in sorted({*current["remotes"].values(), *current["folders"].values()}):
        columns, scope = ("title", "description"), "project IN (?, ?)"
        for words in catalog.select(current, columns, scope, owner, project.COMPANY)[:20]:
            if hits := recall.recall(current, owner, " ".join(words)):
                return owner, hits[0].id, " ".join(words)
    return None


def _checkout(current: dict[str, Any], owner: str, scratch: str) -> str:
    """A folder that the hook takes for this project."""
    for address in (address for address, name in current["remotes"].items() if name == owner):
        url = address if address.startswith("/") else f"ssh://{address}"
        Path(scratch, ".git").mkdir()
        Path(scratch, ".git/config").write_text(f'[remote "origin"]\nurl = {url}\n', "utf-8")
        return scratch
    return str(next(folder for folder, name in current["folders"].items() if name == owner))


def _run_hook(event: str, folder: str, fields: dict[str, Any]) -> str:
    """The texts in the installed hook's answer."""
    session_id = f"doctor-{uuid.uuid4()}"
    payload = {"hook_event_name": event, "session_id": session_id, "cwd": folder, **fields}
    if not (command := claude.installed_command(event)):
        return ""
    try:
        done = subprocess.run(
            command, input=json.dumps(payload).encode(), capture_output=True, timeout=20
        )
        return " ".join(json.loads(done.stdout)["hookSpecificOutput"].values())
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    finally:
        session.forget(str(home()), session_id)


def _faults() -> Check:
    log = home() / hook.FAULTS
    if not log.exists() or time.time() - log.stat().st_mtime > _FAULT_SECONDS:
        return Check("hook faults", OK, "none in the last day")
    last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2].partition(" ")[2]
    cure = f"`kdgit sync` rebuilds what hooks read. All faults are in {log}; delete it when done."
    return Check("hook faults", WARNING, f"A hook failed and let the agent go on: {last}", cure)
