"""Verifying 10,000 signed commits, beside stock git: python -m tests.benchmarks.verify"""

import subprocess
import time

from kdgit.trust.sshsig import Key
from tests.benchmarks import corpus

COMMITS, NOTES, PEOPLE = 10_000, 1_000, 12


def write_history(world, people, commits):
    """As members do: one note in each commit, and every fiftieth commit a rule."""
    from kdgit.git.objects import Objects

    keys = [Key.from_openssh((each.team / "state/device.key").read_bytes()) for each in people]
    objects, tip = Objects(world.remote), world.tip()
    for number in range(commits):
        note, who = number % NOTES, number % len(people)
        files = {
            f"notes/app/c{note % 20}/n{note}.md": f"# Note {note}\n\nEdit {number}.\n".encode()
        }
        if number % 50 == 0:
            rule = f'{{"command": "task{number}", "deny": "No."}}'
            files, who = {f"company/hooks/r{number // 50 % 100}.json": rule.encode()}, 0
        tip = objects.commit([tip], files, "Edit", people[who].email, keys[who].sign)
    world.on_remote("update-ref", "refs/heads/main", tip)


def seconds(machine, *command):
    started = time.perf_counter()
    subprocess.run(command, env=machine.env, cwd=machine.cwd, capture_output=True, check=True)
    return time.perf_counter() - started


def main(world):
    ada = world.found()
    people = [ada, *(world.enrol(ada, f"p{number}") for number in range(1, PEOPLE))]
    pin = people[-1].json("trust", "pin")["pin"]
    times = {}
    write_history(world, people, COMMITS)
    world.on_remote("gc", "-q")
    new = world.machine("new")
    join = ("kdgit", "join", world.remote, "--read-only", "--pin", pin)
    times["First sync: fetch, verify, render, index"] = seconds(new, *join)
    assert new.json("held") == []
    times["Verifying alone"] = seconds(new, "kdgit", "verify", world.remote, "--pin", pin)
    signers = f"gpg.ssh.allowedSignersFile={new.team / 'cache/allowed_signers'}"
    stock = seconds(new, "git", "-C", world.remote, "-c", signers, "log", "--show-signature")
    print("| What | Time | Stock git takes |")
    for name, time_taken in (times | {"`git log --show-signature`": stock}).items():
        print(f"| {name} | {time_taken:.2f} s | {stock / time_taken:.0f}× as long |")


if __name__ == "__main__":
    with corpus.scratch_world(needs_data=False) as world:
        main(world)
