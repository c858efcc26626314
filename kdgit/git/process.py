"""Running the git program, shielded from the user's configuration and environment."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kdgit.errors import DamagedStore, KdgitError

Result = subprocess.CompletedProcess[bytes]

_CREDENTIAL_VARIABLES = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_")
_OWN_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
_CANNOT_WRITE = re.compile("No space left on device|Disk quota exceeded|Read-only file system")
_DAMAGE = re.compile(
    r"corrupt|bad (tree |pack )?object|bad pack|inflate:|unable to (read|unpack)|is empty|too small"
    r"|not a (tree object|valid object|git repository: '\.')|does not match index|unresolved delta"
    r"|all necessary objects|missing (blob|tree) object|non-monotonic|not a GIT packfile"
)
_running: set[int] = set()


def environment() -> dict[str, str]:
    """The user's environment, with only those of git's variables that concern credentials."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_CREDENTIAL_VARIABLES)
    }
    return inherited | _OWN_VARIABLES


def as_the_person() -> dict[str, str]:
    """With the configuration that the user's own git would read."""
    shields = ("GIT_CONFIG_", "GIT_LITERAL_PATHSPECS")
    own = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")}
    return {k: v for k, v in environment().items() if not k.startswith(shields)} | own


def attempt(
    folder: Path,
    *args: str,
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    patience: float | None = None,
) -> Result:
    """Run git. Raises TimeoutExpired once it has shown no progress for `patience` seconds."""
    try:
        # In a session of its own git has no terminal to prompt on, and ends with its children.
        child = subprocess.Popen(
            ["git", "-C", str(folder), *args],
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment() if env is None else env,
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise KdgitError("git is not on the PATH.", "Install git 2.34 or later.") from error
    with child:
        try:
            _running.add(child.pid)
            stdout, stderr = _wait(child, stdin, patience)
        except BaseException:
            _end(child.pid)
            raise
        finally:
            _running.discard(child.pid)
    return Result(args, child.returncode, stdout, stderr)


def end_all() -> None:
    """Those that other threads are waiting for."""
    for pid in list(_running):
        _end(pid)


def _end(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def git(
    folder: Path, *args: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None
) -> bytes:
    """The output of a local git command that is expected to work."""
    done = attempt(folder, *args, stdin=stdin, env=env)
    if done.returncode:
        raise local_failure(folder, done) or KdgitError(
            f"git failed in {folder}: {text(done.stderr).strip()}"
        )
    return done.stdout


def local_failure(folder: Path, done: Result) -> KdgitError | None:
    """If the cause is on this machine."""
    lines = [line for line in text(done.stderr).splitlines() if not line.startswith("remote:")]
    if found := next(filter(None, map(_CANNOT_WRITE.search, lines)), None):
        return KdgitError(f"{folder}: {found[0]}.", "Put that right, and run the command again.")
    is_own = folder.name == "repo.git" and b"remote side" not in done.stderr
    line = next(filter(_DAMAGE.search, lines), None) if is_own else None
    return damaged(folder, line) if line else None


def damaged(store: Path, how: str) -> DamagedStore:
    return DamagedStore(
        f"This device's copy of the team repo is damaged: {how}.",
        f"`kdgit sync` fetches it again. If it does not, delete {store} first.",
    )


def text(output: bytes) -> str:
    return output.decode(errors="surrogateescape")


def fields(output: bytes) -> list[str]:
    """The records of a command run with -z."""
    return text(output).split("\0")[:-1]


def _wait(
    child: "subprocess.Popen[bytes]", stdin: bytes | None, patience: float | None
) -> tuple[bytes, bytes]:
    heard = 0
    while True:
        try:
            return child.communicate(stdin, patience)
        except subprocess.TimeoutExpired as waiting:
            if len(waiting.stderr or b"") == heard:
                raise
            heard = len(waiting.stderr or b"")
