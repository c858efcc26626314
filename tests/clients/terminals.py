"""Claude Code's terminal interface, in a tmux server of its own."""

import json
import shlex
import subprocess
import tempfile
import time

from tests.clients.model import Model
from tests.clients.protocols import KEY, PROTOCOLS
from tests.support.machines import eventually


def scripted(machine):
    """A model, and the environment in which Claude Code uses it and asks nothing at its start."""
    model = Model(PROTOCOLS["claude"])
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        "projects": {str(machine.cwd): {"hasTrustDialogAccepted": True}},
    }
    (machine.home / ".claude.json").write_text(json.dumps(answered))
    shell = {"TERM": "xterm-256color", "SHELL": "/bin/bash"}
    return model, PROTOCOLS["claude"].environment(model.url) | shell


class Terminal:
    def __init__(self, program, machine):
        self.model, settings = scripted(machine)
        self._env = machine.env | settings
        self._socket = f"{tempfile.mkdtemp()}/tmux"
        command = shlex.join([str(program), "--permission-mode", "acceptEdits"])
        self._tmux("new-session", "-d", "-x", "160", "-y", "50", "-c", machine.cwd, command)
        self.shows("\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}")

    def type(self, text, *script):
        self.model.script += script
        self.press("-l", text)
        time.sleep(0.4)  # An Enter right after the text counts as part of a paste.
        self.press("Enter")

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def shows(self, text):
        assert eventually(lambda: text in self.screen()), self.screen()

    def hears(self, text):
        """The first request to the model that holds it."""
        assert eventually(lambda: text in "".join(self.model.requests)), self.screen()
        return next(request for request in self.model.requests if text in request)

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def close(self):
        self._tmux("kill-server")

    def _tmux(self, *args):
        command = ["tmux", "-f", "/dev/null", "-S", self._socket, *args]
        return subprocess.run(command, env=self._env, capture_output=True, text=True).stdout
