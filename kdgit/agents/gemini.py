"""Gemini CLI gets kdgit as an extension: its hooks, unlike the user's, run in untrusted folders."""

import json
import re
from contextlib import suppress
from pathlib import Path

from kdgit import resources
from kdgit.agents import dispatcher
from kdgit.agents.agent import Agent, Folders, as_json, read_json
from kdgit.runtime import dialects
from kdgit.runtime.calls import is_like

# PreCompress also fires, as "auto", before every request, and so says nothing.
_MATCHERS = {"PreCompress": {"matcher": "manual"}}
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class Gemini(Agent):
    name = dialects.GEMINI
    title = "Gemini CLI"
    next_step = "restart open sessions"

    @property
    def hooks_file(self) -> Path:
        return self.config / "extensions/kdgit/hooks/hooks.json"

    @property
    def skills(self) -> Path:
        return self.config.parent / ".agents/skills"

    def folders(self) -> Folders:
        line, milliseconds = dispatcher.shell_line(self.name), dispatcher.SECONDS * 1000
        hook = {"type": "command", "name": "kdgit", "command": line, "timeout": milliseconds}
        hooks = {e: [{**_MATCHERS.get(e, {}), "hooks": [hook]}] for e in dialects.GEMINI_EVENTS}
        manifest, servers = "gemini-extension.json", {"kdgit": dispatcher.mcp_server()}
        extension = {
            manifest: as_json(
                read_json(resources.HOOKS / "gemini" / manifest) | {"mcpServers": servers}
            ),
            "hooks/hooks.json": as_json({"hooks": hooks}),
        }
        return {self.config / "extensions/kdgit": extension}

    def obstacle(self, checkout: Path) -> tuple[str, str] | None:
        for file in (self.config / "settings.json", checkout / ".gemini/settings.json"):
            with suppress(OSError, ValueError, AttributeError, TypeError):
                settings = json.loads(_STRING_OR_COMMENT.sub(r"\1", file.read_text("utf-8-sig")))
                hooks = settings.get("hooksConfig", {})
                if hooks.get("enabled") is False or "kdgit" in hooks.get("disabled", []):
                    return f"{file} switches kdgit's hooks off.", "Change its hooksConfig."
                if settings.get("security", {}).get("allowedExtensions"):
                    cause = f"{file} allows only some extensions."
                    return cause, "Take security.allowedExtensions out of it."
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            enablement = read_json(self.config / "extensions/extension-enablement.json")
            overrides = enablement["kdgit"]["overrides"]
            here = [each for each in overrides if is_like(f"{checkout}/", each.lstrip("!"))]
            if here[-1].startswith("!"):
                return "The extension is disabled here.", "Run `gemini extensions enable kdgit`."
        return None
