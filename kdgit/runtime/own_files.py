"""Keeping an agent's tools from changing kdgit's home, and from the evidence altogether."""

from kdgit.runtime import checks, disk, evidence, snapshot, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kdgit.runtime.calls import Call
    from kdgit.runtime.scope import Place
    from kdgit.runtime.turn import Turn


def guard(turn: "Turn", place: "Place", call: "Call") -> None:
    home = disk.resolve(turn.home)
    logs = [f"{team}/{evidence.FOLDER}" for team in snapshot.folders(home)]
    changed = writes.targets(place, call) if checks.may_write(call) else []
    named = [
        disk.resolve(disk.join(command.folder, file))
        for command in call.commands(place)
        for file in command.files
    ]
    on_evidence = any(
        disk.is_within(path, log) for path in call.paths + changed + named for log in logs
    )
    if on_evidence or ("KDGIT_HOME" in call.shell_line and evidence.FOLDER in call.shell_line):
        reason = "the evidence log is closed to an agent's tools. `kdgit report` sums it up."
    elif not turn.refusals and any(disk.is_within(path, home) for path in changed):
        reason = "these files are kdgit's own. A note is changed with `kdgit note put ID FILE`."
    else:
        return
    turn.refusals.append(f"kdgit: {reason}")
    evidence.of_turn(turn, place, "denied", rule="kdgit", tool=call.tools[0], subject="own files")
