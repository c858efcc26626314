"""Delays over a loopback Gitea, and an idle daemon's cost: python -m tests.benchmarks.live"""

import os
import random
import shlex
import statistics
import time
from collections import defaultdict
from pathlib import Path

from tests.benchmarks import corpus
from tests.support.gitea import Repository, running_gitea

ROUNDS = 40
IDLE_SECONDS = 180


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def delays(ada, bo):
    """From the start of the writer's command until the reader's installed hook acts on it."""
    times, pause = defaultdict(list), random.Random(0)

    def timed(name, write, has_arrived, acts):
        time.sleep(pause.uniform(0.5, 1.5))
        started = time.perf_counter()
        write()
        until(has_arrived)
        until(acts)
        times[name].append(time.perf_counter() - started)

    def one_round(n):
        word, snapshot = f"zebra{n}x", bo.team / "cache/snapshot"
        timed(
            "Note",
            lambda: ada.run("kdgit", "note", "add", f"Restart {word} before {word}b", "It leaks."),
            lambda: [*bo.memory.glob(f"app/*{word}*")],
            lambda: word in bo.prompt(f"restart {word} before {word}b"),
        )
        timed(
            "Rule",
            lambda: ada.run("kdgit", "rule", "add", f"r{n}", "--command", word, "--deny", "No."),
            lambda: f"r{n}".encode() in snapshot.read_bytes(),
            lambda: bo.refusal(word),
        )
        edit = {"file_path": f"{word}.py", "session_id": "of-ada"}
        timed(
            "Claim",
            lambda: ada.tool("Edit", "PostToolUse", **edit),
            (bo.team / f"state/live/claimed/_{word}.py").exists,
            lambda: bo.edit(f"{word}.py"),
        )
        for name, sender in (("Message", ada), ("Message within one machine", bo)):
            timed(
                name,
                lambda sender=sender: sender.run("kdgit", "send", "bo/s1", word),
                lambda: [*bo.team.glob("state/mail/waiting/s1/[!.]*")],
                lambda: word in bo.prompt("go"),
            )

    bo.start()
    until(lambda: ada.json("peers"))
    for number in range(ROUNDS):
        one_round(number)
    print("| What | Median | p95 |")
    for name, runs in times.items():
        median, p95 = statistics.median(runs), sorted(runs)[ROUNDS * 95 // 100]
        print(f"| {name} | {median:.2f} s | {p95:.2f} s |")


def idle(machine, profile):
    """With the git programs that it runs."""

    def seconds():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    machine.kdgit("config", "set", "live.profile", profile)
    time.sleep(15)
    pid = machine.daemon_pid()
    before = seconds()
    time.sleep(IDLE_SECONDS)
    share = (seconds() - before) / IDLE_SECONDS
    resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    print(f"| Idle daemon, `{profile}` | {share:.2%} of a core | {resident / 1e6:.0f} MB |")


def main(world, gitea):
    gitea.add_user("bo")
    ada = world.found(Repository(gitea, "team", "bo").url, gitea.sign_in(world.machine("ada")))
    ada.kdgit("config", "set", "live.profile", "fast", "--company")
    bo = gitea.sign_in(world.machine("bo"))
    bo.kdgit(*shlex.split(ada.json("invite", bo.email)["command"])[1:])
    ada.start_daemon(), bo.start_daemon()
    delays(ada, bo)
    ada.kdgit("daemon", "stop")
    for profile in ("hosted", "fast"):
        idle(bo, profile)
    assert ada.faults() == bo.faults() == ""


if __name__ == "__main__":
    with corpus.scratch_world(needs_data=False) as world, running_gitea() as gitea:
        main(world, gitea)
