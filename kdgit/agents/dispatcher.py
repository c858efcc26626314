"""The commands that an agent runs: for every hook, and for kdgit's tools."""

import shlex
import sys
from typing import Any

from kdgit import resources
from kdgit.home import home

SECONDS = 70
"""A little more than rules' programs may take together."""


def argv(agent: str) -> list[str]:
    text = (resources.HOOKS / "dispatch.py").read_text("utf-8").rpartition('"""')[2].strip()
    return [
        sys.executable,
        "-I",
        "-S",
        "-c",
        text,
        str(resources.PACKAGE.parent),
        str(home()),
        agent,
    ]


def shell_line(agent: str) -> str:
    """Always succeeds: Gemini takes a missing program as a refusal."""
    return f'{shlex.join(argv(agent))} "$PPID" 2>/dev/null || true'


def mcp_server() -> dict[str, Any]:
    arguments = ["-E", "-P", "-m", "kdgit", "mcp"]
    return {"command": sys.executable, "args": arguments, "env": {"KDGIT_HOME": str(home())}}


def skill() -> str:
    text = (resources.HOOKS / "SKILL.md").read_text("utf-8")
    return text.replace("{{kdgit}}", f"{shlex.quote(sys.executable)} -P -m kdgit")
