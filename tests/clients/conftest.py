import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.machines import PROJECT

CLIENT = PROJECT / ".clients/node_modules/.bin/claude"
HERE = Path(__file__).parent
SYSTEM = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8"}
UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
if os.geteuid():
    UNSHARE.append("--map-root-user")


@pytest.fixture
def claude(tmp_path):
    """Types a prompt into the real Claude Code; gives the text of each request to the model."""
    if not CLIENT.exists():
        pytest.skip("Claude Code is not installed for tests: run `make clients`")
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], env=SYSTEM).returncode:
        pytest.skip("Claude Code is only run in Linux namespaces, which are not available")

    def run(machine, prompt, *args, script=()):
        command = [str(CLIENT), "-p", prompt, "--permission-mode", "manual", *args]
        job = {"command": command, "cwd": str(machine.cwd), "env": machine.env, "script": script}
        kept = [sys.base_prefix, sys.prefix, PROJECT, tmp_path]
        inside = [sys.executable, "-I", HERE / "scripted_session.py"]
        done = subprocess.run(
            [*UNSHARE, "sh", HERE / "isolate.sh", *kept, "--", *inside],
            env=SYSTEM,
            input=json.dumps(job),
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stderr
        return ["\n".join(_texts(turn["messages"])) for turn in json.loads(done.stdout)]

    return run


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
