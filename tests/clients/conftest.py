import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.machines import PROJECT

CLAUDE = PROJECT / ".clients/node_modules/.bin/claude"
OTHERS = PROJECT / ".clients/others/node_modules/.bin"
# Read before any test has cleaned the environment.
NODE = shutil.which("node")
HERE = Path(__file__).parent
SYSTEM = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8"}
UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
if os.geteuid():
    UNSHARE.append("--map-root-user")


@pytest.fixture
def claude(tmp_path):
    if not CLAUDE.exists():
        pytest.skip("Claude Code is not installed for tests: run `make clients`")
    return Client("claude", [CLAUDE], tmp_path)


@pytest.fixture
def codex(tmp_path):
    """Codex runs only the hooks trusted in config.toml, or with --dangerously-bypass-hook-trust."""
    return _node_client("codex", "Codex CLI", tmp_path)


@pytest.fixture
def gemini(tmp_path):
    """Gemini offers its shell and its editing tools only with --yolo."""
    return _node_client("gemini", "Gemini CLI", tmp_path)


class Client:
    """A real client. `printed` is what it showed the user in its last run."""

    def __init__(self, name, program, scratch):
        if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], env=SYSTEM).returncode:
            pytest.skip("Clients are only run in Linux namespaces, which are not available")
        self.name = name
        self.program = program
        self.kept = [sys.base_prefix, sys.prefix, program[0].parent, PROJECT, scratch]
        self.printed = ""

    def __call__(self, machine, prompt, *args, script=(), cwd=None):
        """Types a prompt; gives the text of each request to the model."""
        job = {
            "client": self.name,
            "program": self.program,
            "prompt": prompt,
            "args": args,
            "cwd": cwd or machine.cwd,
            "env": machine.env,
            "script": script,
        }
        inside = [sys.executable, "-BEs", HERE / "scripted_session.py"]
        done = subprocess.run(
            [*UNSHARE, "sh", HERE / "isolate.sh", *self.kept, "--", *inside],
            env=SYSTEM,
            input=json.dumps(job, default=os.fspath),
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.printed = done.stderr
        assert done.returncode == 0, done.stderr
        return ["\n".join(_texts(conversation)) for conversation in json.loads(done.stdout)]


def _node_client(name, title, scratch):
    if not (OTHERS / name).exists():
        pytest.skip(f"{title} is not installed for tests: run `make test-clients`")
    if not NODE:
        pytest.skip(f"{title} needs node, which is not on the PATH")
    return Client(name, [Path(NODE).resolve(), OTHERS / name], scratch)


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
