"""One hook event in, one answer out. A fault here must never stop the agent."""

import os
import sys

from kdgit.runtime import project, snapshot, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kdgit.runtime.snapshot import Snapshot

    Event = dict[str, Any]

FAULTS = "faults.log"
_LONGEST_FAULT_LOG = 200_000
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


def main(home: str) -> None:
    try:
        sys.stdout.write(respond(home, wire.loads(sys.stdin.buffer.read())))
        sys.stdout.flush()
    except Exception as error:
        log_fault(home, error)


def respond(home: str, event: "Event") -> str:
    name = str(event.get("hook_event_name"))
    handler = _HANDLERS.get(name)
    fields = handler(home, event) if handler else {}
    return wire.answer(name, fields) if fields else ""


def log_fault(home: str, error: Exception) -> None:
    """One line for `kdgit doctor`. It holds no text of the session."""
    import time
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    cause = " ".join(str(error).split())[:200]
    path = f"{home}/{FAULTS}"
    try:
        full = os.path.exists(path) and os.path.getsize(path) > _LONGEST_FAULT_LOG
        with open(path, "w" if full else "a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.time():.0f} {type(error).__name__} at {place}: {cause}\n")
    except OSError:
        pass


def _session_start(home: str, event: "Event") -> dict[str, str]:
    from kdgit.runtime import pack, session

    if event.get("source") in ("compact", "clear"):
        session.forget(home, str(event.get("session_id")))
    team, name = _scope(home, event)
    return {"additionalContext": pack.opening(team, name)} if team and name else {}


def _prompt(home: str, event: "Event") -> dict[str, str]:
    team, name = _scope(home, event)
    if not team or not name or event.get("agent_id"):
        return {}
    from kdgit.runtime import pack, recall, session

    session_id = str(event.get("session_id"))
    hits = recall.recall(team, name, str(event.get("prompt") or ""))
    seen = session.delivered(home, session_id) if hits else set()
    text, shown = pack.recalled(team, [hit for hit in hits if hit.file not in seen])
    if not shown:
        return {}
    try:
        session.remember(home, session_id, [hit.file for hit in shown])
    except OSError as error:
        log_fault(home, error)
    return {"additionalContext": text}


def _before_tool(home: str, event: "Event") -> dict[str, str]:
    """Rendered notes may be read by their team's sessions, and edited by none."""
    arguments = event.get("tool_input") or {}
    target = arguments.get("file_path") or arguments.get("notebook_path")
    if not isinstance(target, str):
        return {}
    path = os.path.realpath(os.path.join(event.get("cwd") or "", target))
    teams = os.path.realpath(f"{home}/teams") + "/"
    team, in_memory, file = path.removeprefix(teams).partition("/memory/")
    if not path.startswith(teams) or not in_memory or "/" in team:
        return {}
    if event.get("tool_name") in _EDIT_TOOLS:
        from shlex import quote

        reason = (
            "kdgit: this file is a rendered copy of a team note, and the next sync replaces it. "
            "Write the new text to another file, then run: "
            f"kdgit note put {quote(file.removesuffix('.md'))} FILE --team {team}"
        )
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}
    own, _ = _scope(home, event)
    if event.get("tool_name") == "Read" and own and own["team"] == team:
        return {"permissionDecision": "allow", "permissionDecisionReason": "kdgit: a team note"}
    return {}


def _scope(home: str, event: "Event") -> "tuple[Snapshot, str] | tuple[None, None]":
    """The session's folder decides; outside any checkout, the folder that it started in."""
    teams = snapshot.load_all(home)
    folder = event.get("cwd") or os.getcwd()
    found = project.identify(folder, teams)
    started_in = os.environ.get("CLAUDE_PROJECT_DIR")
    if found[0] or not started_in or project.checkout_of(folder):
        return found
    return project.identify(started_in, teams)


_HANDLERS = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
}
