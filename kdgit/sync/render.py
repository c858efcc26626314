"""Turning the view into what hooks read: notes, policy files, the catalog and the snapshot."""

import hashlib
import marshal
import shutil
import time
from pathlib import Path
from typing import TYPE_CHECKING

from kdgit import __version__, files
from kdgit.agents import installation
from kdgit.home import Team, home
from kdgit.policy import projects
from kdgit.runtime import snapshot, turn
from kdgit.sync import caches, handoffs
from kdgit.sync.device import Device, View
from kdgit.sync.memory import Memory
from kdgit.sync.policy_files import PolicyFiles

if TYPE_CHECKING:
    from kdgit.runtime.snapshot import Snapshot

_SESSION_DAYS = 30


def render(device: Device) -> "Snapshot":
    """Bring the caches level with the view, doing only what has changed.

    Files come before the snapshot that names them and go after it, so every path that a hook
    hands out exists.
    """
    team, view = device.team, device.view()
    memory = Memory(device, view)
    memory.write()
    current = caches.intact(team)
    source = _digest(device.accepted.pin, device.outbox.writes, team.settings)
    policy = PolicyFiles(team, view, current)
    whole = policy.is_current and team.allowed_signers.exists() and handoffs.is_rendered(team)
    if not current or current["source"] != source or not whole:
        _write_signers(device)
        parts: Snapshot = {"source": source, "baseline": device.accepted.baseline}
        parts["handoffs"] = handoffs.render(device, view)
        current = _swap(team, view, current, parts | policy.write())
        _forget_old_sessions()
    memory.prune()
    policy.prune()
    installation.refresh()
    return current


def _swap(team: Team, view: View, current: "Snapshot | None", parts: "Snapshot") -> "Snapshot":
    name = f"catalog-{_digest(__version__, parts['baseline'], sorted(view.notes.items()))}.db"
    if current and current["baseline"] != parts["baseline"]:
        # An updated catalog or index keeps deleted text in its free space.
        shutil.rmtree(team.cache / "search", ignore_errors=True)
        current = None
    if not current or current["catalog"] != name:
        _build_catalog(
            team.cache / name, team.cache / current["catalog"] if current else None, view
        )
    folders = team.settings.get("folders", {}).items()
    new = parts | {
        "format": snapshot.FORMAT,
        "kdgit": __version__,
        "team": team.name,
        "catalog": name,
        "catalog_stamp": caches.stamp(team.cache / name),
        "remotes": {r: project for project, remotes in view.projects.items() for r in remotes},
        "folders": {folder: name for folder, name in folders if name in view.projects},
        "user": team.user,
        "daemon": view.setting("daemon")[0],
        "wake": view.setting("live.wake")[0],
        "remind_minutes": view.setting("handoff.remind_minutes")[0],
        "claims": projects.claim_settings(view.files, view.read),
        "recall_limit": view.setting("recall.limit")[0],
        "recall_threshold": view.setting("recall.threshold")[0],
    }
    files.write_atomic(team.path / snapshot.FILE, marshal.dumps(new))
    for old in set(team.cache.glob("catalog-*")) - {team.cache / name}:
        old.unlink()
    return new | {"folder": str(team.path)}


def _build_catalog(file: Path, previous: Path | None, view: View) -> None:
    from kdgit.notes import catalog

    draft = file.with_name("catalog-draft")
    draft.unlink(missing_ok=True)
    if previous:
        shutil.copyfile(previous, draft)
    catalog.update(draft, view.notes, view.read)
    files.flush(draft)
    draft.replace(file)


def _write_signers(device: Device) -> None:
    """For `git log --show-signature` and `git verify-commit` in a `kdgit clone`."""
    lines = [f"{person.email} {key}\n" for key, person in device.accepted.roster.owners.items()]
    files.write_atomic(device.team.allowed_signers, "".join(lines).encode(), durable=False)


def _forget_old_sessions() -> None:
    oldest = time.time() - _SESSION_DAYS * 86_400
    for file in (home() / turn.SESSIONS).glob("*"):
        if (stamp := caches.stamp(file)) and stamp[1] / 1e9 < oldest:
            file.unlink(missing_ok=True)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
