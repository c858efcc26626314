"""A real Gitea on loopback."""

import base64
import http.client
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.support.machines import PROJECT, clean_environment, eventually

GITEA = PROJECT / ".clients/gitea/bin/gitea"
OWNER = "ada"
PASSWORD = "only-for-tests"
CONFIG = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
; The cheapest one: every request carries a password.
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
BATCH_LENGTH = 1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def api(self, method, path, body=None, user=OWNER):
        status, answer = self.attempt(method, path, body, user)
        assert status < 300, f"{method} {path} gave {status}: {answer}"
        return json.loads(answer or "null")

    def attempt(self, method, path, body=None, user=OWNER):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, f"/api/v1/{path}", body and json.dumps(body), headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        finally:
            connection.close()

    def add_user(self, name):
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.api("POST", "admin/users", account | {"must_change_password": False})

    def sign_in(self, machine):
        """As a person does: their password is with a git credential helper."""
        login = f"{machine.home.name}:{PASSWORD}"
        (machine.home / ".git-credentials").write_text(self.url.replace("//", f"//{login}@") + "\n")
        machine.git("config", "--global", "credential.helper", "store")
        return machine

    def add_signing_key(self, machine):
        """Adds the device's key to the account, and proves it, which takes the web pages."""
        name, key = machine.home.name, machine.team / "state/device.key"
        public = machine.run("ssh-keygen", "-y", "-f", key).out
        added = self.api("POST", "user/keys", {"title": "kdgit", "key": public}, name)
        _, token = self.attempt("GET", "user/gpg_key_token", user=name)
        sign = ("ssh-keygen", "-Y", "sign", "-n", "gitea", "-f", key)
        proof = {"signature": machine.run(*sign, stdin=token.encode()).out}
        form = {"type": "verify_ssh", "title": "none", "content": public}
        self._submit(
            name, "user/settings/keys", form | proof | {"fingerprint": added["fingerprint"]}
        )

    def _submit(self, user, page, form):
        cookies = HTTPCookieProcessor()
        browser = build_opener(ProxyHandler({}), cookies)
        login = {"user_name": user, "password": PASSWORD}
        browser.open(f"{self.url}/user/login", urlencode(login).encode(), 60).close()
        form = form | {c.name: c.value for c in cookies.cookiejar if c.name == "_csrf"}
        browser.open(f"{self.url}/{page}", urlencode(form).encode(), 60).close()

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Repository:
    """A new, empty, private one."""

    def __init__(self, gitea, name, writer):
        self.gitea = gitea
        self.path = f"repos/{OWNER}/{name}"
        self.url = gitea.api("POST", "user/repos", {"name": name, "private": True})["clone_url"]
        self.api("PUT", f"collaborators/{writer}", {"permission": "write"})

    def api(self, method, path, body=None):
        return self.gitea.api(method, f"{self.path}/{path}", body)

    def tip(self):
        return self.api("GET", "git/refs/heads/main")[0]["object"]["sha"]

    def merge(self, branch, button):
        """Opens a pull request and presses one of its buttons."""
        self._await(branch)
        pull = self.api("POST", "pulls", {"base": "main", "head": branch, "title": branch})
        press = ("POST", f"{self.path}/pulls/{pull['number']}/merge", {"Do": button})
        # Gitea refuses until it has looked for conflicts, in the background.
        assert eventually(lambda: "try again later" not in self.gitea.attempt(*press)[1])
        assert self.api("GET", f"pulls/{pull['number']}")["merged"]

    def edit(self, path, text):
        """What the web editor does."""
        self._await("main")
        blob = self.api("GET", f"contents/{path}")["sha"]
        change = {"sha": blob, "content": base64.b64encode(text.encode()).decode()}
        self.api("PUT", f"contents/{path}", change)

    def protect(self, **rule):
        self.api("POST", "branch_protections", {"rule_name": "main"} | rule)

    def is_verified(self, commit):
        return self.api("GET", f"git/commits/{commit}")["commit"]["verification"]["verified"]

    def _await(self, branch):
        """Gitea takes note of a push in the background."""
        path = f"{self.path}/branches/{branch}"
        assert eventually(lambda: self.gitea.attempt("GET", path)[0] == 200)


@contextmanager
def running_gitea():
    """With one account, OWNER's."""
    if not GITEA.exists():
        pytest.skip("Gitea is not installed for tests: run `make gitea`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        gitea = Gitea(free.getsockname()[1])
    # Not below pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="gitea-") as name:
        folder = Path(name)
        command, options = _install(folder, gitea.port)
        options["stdout"] = subprocess.DEVNULL
        admin = ["--admin", "--username", OWNER, "--email", f"{OWNER}@example.com"]
        subprocess.run([*command, "migrate"], check=True, **options)
        subprocess.run(
            [*command, "admin", "user", "create", *admin, "--password", PASSWORD],
            check=True,
            **options,
        )
        server = subprocess.Popen([*command, "web"], **options)
        try:
            eventually(lambda: server.poll() is not None or gitea.is_listening())
            assert server.poll() is None and gitea.is_listening(), "Gitea did not start"
            yield gitea
        finally:
            server.kill()  # Asked politely, it may wait for ever.
            server.wait()


def _install(folder, port):
    """The command, and the options to run it with."""
    (folder / "app.ini").write_text(CONFIG.format(port=port))
    program = GITEA
    options = {"cwd": folder, "env": clean_environment(folder), "stdin": subprocess.DEVNULL}
    if os.geteuid() == 0:
        # Gitea refuses to run as root, and `nobody` may be unable to reach this checkout.
        nobody = pwd.getpwnam("nobody")
        program = shutil.copy(GITEA, folder)
        for path in (folder, *folder.iterdir()):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return [program, "--work-path", folder, "--config", folder / "app.ini"], options
