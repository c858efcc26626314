"""Two logs that never leave this machine: faults in hooks, and what rules did."""

import os
import time

from kdgit.runtime import wire

FAULTS = "faults.log"
RULES = "state/rules.log"
_LONGEST = 1_000_000


def fault(home: str, error: Exception, rule: str | None = None) -> None:
    """One line for `kdgit doctor`. It holds no text of the session."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f"in rule {rule}" if rule else "in kdgit"
    if trace and not rule:
        place = f"at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
    cause = " ".join(str(error).split())[:200]
    _append(f"{home}/{FAULTS}", f"{time.time():.0f} {type(error).__name__} {place}: {cause}")


def record(team_folder: str, outcome: str, **details: object) -> None:
    entry = {"time": int(time.time()), "outcome": outcome, **details}
    _append(f"{team_folder}/{RULES}", wire.dumps(entry))


def _append(path: str, line: str) -> None:
    try:
        if os.path.exists(path) and os.path.getsize(path) > _LONGEST:
            os.replace(path, f"{path}.1")
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as log:
            log.write(f"{line}\n".encode(errors="replace"))
    except OSError:
        pass
