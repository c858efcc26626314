"""Real Chromium, and a running `kdgit site serve`."""

import json
import shutil
import subprocess
from contextlib import contextmanager

# Read before any test has cleaned the environment.
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[_OFFLINE])


@contextmanager
def serving(machine, *options):
    """Gives its address."""
    command = ["kdgit", "site", "serve", "--json", *options]
    with subprocess.Popen(
        command, env=machine.env, cwd=machine.cwd, stdout=subprocess.PIPE
    ) as server:
        try:
            yield json.loads(b"".join(server.stdout.readline() for _ in range(4)))["url"]
        finally:
            server.terminate()
