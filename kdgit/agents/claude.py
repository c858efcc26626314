"""Claude Code gets kdgit as a plugin folder, which needs no edit of the user's settings."""

import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from kdgit import files, resources
from kdgit.errors import KdgitError
from kdgit.home import home

HOOKS_FILE = "hooks/hooks.json"

_OWNER_FILE = ".kdgit-home"
_TEMPLATES = (".claude-plugin/plugin.json", "SKILL.md", HOOKS_FILE)
_HOOK_SECONDS = 10


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def plugin_folder() -> Path:
    return config_folder() / "skills/kdgit"


def install() -> Path:
    folder = plugin_folder()
    if not (folder / _OWNER_FILE).exists() and any((folder / f).exists() for f in _TEMPLATES):
        raise KdgitError(
            f"{folder} exists, and kdgit did not write it.",
            "Move it elsewhere, then run `kdgit agents install`.",
        )
    record = _installations()
    # Uninstalling may remove the folders that were made here, and no others.
    record.setdefault(str(folder), str(next(above for above in folder.parents if above.exists())))
    _save(record)
    for name, text in _contents().items():
        if not _holds(folder / name, text):
            files.write_atomic(folder / name, os.fsencode(text), mode=0o644)
    return folder


def uninstall() -> list[Path]:
    """Take back every file that `install` wrote for this home, wherever it did."""
    removed = []
    record = {str(plugin_folder()): str(plugin_folder().parent)} | _installations()
    for folder, existed in ((Path(place), Path(above)) for place, above in record.items()):
        if _holds(folder / _OWNER_FILE, str(home())):
            for name in reversed(_contents()):
                (folder / name).unlink(missing_ok=True)
                files.remove_empty_parents(folder / name, existed)
            removed.append(folder)
    _save({})
    return removed


def is_current() -> bool:
    return all(_holds(plugin_folder() / name, text) for name, text in _contents().items())


def installed_command(event: str) -> list[str] | None:
    """What Claude Code runs for this event."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        hook = json.loads((plugin_folder() / HOOKS_FILE).read_bytes())["hooks"][event][0]["hooks"][
            0
        ]
        return [hook["command"], *hook["args"]]
    return None


def switched_off_by(checkout: Path) -> Path | None:
    """The settings file that turns off all hooks, or this plugin."""
    places = (".claude/settings.json", ".claude/settings.local.json")
    for file in [config_folder() / "settings.json", *(checkout / place for place in places)]:
        with suppress(OSError, ValueError, AttributeError):
            settings = json.loads(file.read_bytes())
            plugin = settings.get("enabledPlugins", {}).get("kdgit@skills-dir")
            if settings.get("disableAllHooks") or plugin is False:
                return file
    return None


def _contents() -> dict[str, str]:
    """In the order of writing: the mark of ownership first, the hooks last."""
    values = {
        '"{{hook}}"': json.dumps(_hook()),
        "{{kdgit}}": f"{shlex.quote(sys.executable)} -P -m kdgit",
    }
    contents = {_OWNER_FILE: str(home())}
    for name in _TEMPLATES:
        contents[name] = (resources.HOOKS / "claude" / name).read_text("utf-8")
        for placeholder, value in values.items():
            contents[name] = contents[name].replace(placeholder, value)
    return contents


def _hook() -> dict[str, Any]:
    dispatcher = (resources.HOOKS / "dispatch.py").read_text("utf-8").rpartition('"""')[2].strip()
    args = ["-I", "-S", "-c", dispatcher, str(resources.PACKAGE.parent), str(home())]
    return {"type": "command", "command": sys.executable, "args": args, "timeout": _HOOK_SECONDS}


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and file.read_bytes() == os.fsencode(text)


def _installations() -> dict[str, str]:
    """Each plugin folder, with the nearest folder above it that existed before."""
    try:
        return dict(json.loads((home() / "agents.json").read_bytes())["claude"])
    except (FileNotFoundError, ValueError):
        return {}


def _save(installations: dict[str, str]) -> None:
    if installations:
        files.write_atomic(home() / "agents.json", json.dumps({"claude": installations}).encode())
    else:
        (home() / "agents.json").unlink(missing_ok=True)
