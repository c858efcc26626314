"""Starting the daemon, from a hook or a command."""

import fcntl
import posix
import sys

from kdgit.runtime import disk, pulse

LOCK = "daemon/lock"
LOG = "daemon/log"
_STARTING = "daemon/starting"
_BETWEEN_STARTS = 10
# The daemon outlives the session, and has no use for its keys or its marks.
_OF_AN_AGENT = (b"ANTHROPIC_", b"CLAUDE", b"CODEX_", b"GEMINI_", b"OPENAI_", b"KDGIT_TEAM")


def revive(home: str) -> None:
    """However many hooks call this at once, one daemon is started."""
    stamp = f"{home}/{_STARTING}"
    disk.make_folder(f"{home}/daemon")
    with open(stamp, "ab") as starting:
        try:
            fcntl.flock(starting, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        if posix.stat(stamp).st_size and disk.age(stamp) < _BETWEEN_STARTS:
            return
        if disk.age(f"{home}/{pulse.HEARTBEAT}") > pulse.STALE_HEARTBEAT or not is_running(home):
            disk.write(stamp, "started")
            disk.write(f"{home}/{pulse.HEARTBEAT}", "")  # So that the next hooks do not come here.
            spawn(home, "auto")


def is_running(home: str) -> bool:
    try:
        with open(f"{home}/{LOCK}", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def command(mode: str) -> list[str]:
    return [sys.executable, "-E", "-P", "-m", "kdgit", "daemon", "run", mode]


def spawn(home: str, mode: str) -> int:
    env = {k: v for k, v in posix.environ.items() if not k.startswith(_OF_AN_AGENT)}
    env[b"KDGIT_HOME"] = home.encode(errors="surrogateescape")
    appending = posix.O_WRONLY | posix.O_CREAT | posix.O_APPEND
    streams = [
        (posix.POSIX_SPAWN_OPEN, 0, "/dev/null", posix.O_RDONLY, 0),
        (posix.POSIX_SPAWN_OPEN, 1, f"{home}/{LOG}", appending, 0o600),
        (posix.POSIX_SPAWN_DUP2, 1, 2),
    ]
    return posix.posix_spawn(sys.executable, command(mode), env, file_actions=streams, setsid=True)
