"""Nothing acknowledged is lost, hooks go on, the next sync heals, and `doctor` says why."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults import crashes

pytestmark = pytest.mark.slow

UNSHARE = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]


@pytest.fixture
def furnished(ada, bo):
    ada.put("app/zebra", "# Zebra stripes\n\nCount them twice.\n")
    ada.kdgit("rule", "add", "r", "--command", "deploy", "--deny", "Not today.")
    bo.kdgit("sync")
    ada.put("app/okapi", "# Okapi legs\n")


def is_whole(machine):
    found = machine.ids("search", "zebra") + machine.ids("search", "okapi")
    recalled = "app/zebra" in machine.prompt("zebra stripes", session_id="new")
    return found == ["app/zebra", "app/okapi"] and recalled and machine.refusal("deploy")


def test_kill_at_seeded_points(world):
    assert crashes.run(world, 10, seed=0).total() == 10


@pytest.mark.parametrize("how", ["garbled", "emptied", "deleted"])
@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        ("cache/search/*", "index is damaged"),
        ("cache/snapshot", "missing or damaged"),
        ("cache/*catalog*", "missing or damaged"),
        ("state/repo.git/objects/*/*", "repo is damaged"),
    ],
    ids=["index", "snapshot", "catalog", "store"],
)
def test_a_damaged_file(world, furnished, bo, pattern, named, how):
    with world.offline():
        bo.put("app/mine", "# Mine\n")
    for file in [*bo.team.glob(pattern), bo.team / "state/ledger", bo.team / "cache/memory"]:
        size = file.stat().st_size
        file.unlink()
        if how != "deleted":
            file.write_bytes(b"x" * size * (how == "garbled"))
    said = bo.kdgit("doctor", code=None).out
    assert named in said and "kdgit sync" in said
    bo.kdgit("sync")
    assert is_whole(bo) and world.on_remote("show", "main:notes/app/mine.md") == "# Mine"
    assert named not in bo.kdgit("doctor").out


@pytest.mark.parametrize(
    ("harm", "cure", "cause", "named"),
    [
        ("cat /dev/zero >$D/fill", "rm $D/fill", "No space left", "is full"),
        ("cat /dev/zero >$D/fill; truncate -s -24K $D/fill", "rm $D/fill", "$D", "is full"),
        ("mount -o remount,ro $D", "mount -o remount,rw $D", "Read-only", "is read-only"),
    ],
    ids=["full", "nearly-full", "read-only"],
)
def test_a_disk_that_takes_no_write(world, furnished, bo, harm, cure, cause, named):
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("A disk of its own needs a Linux mount namespace")
    with world.offline():
        bo.put("app/mine", "# Mine\n")
    call = f'{{"hook_event_name": "PreToolUse", "cwd": "{bo.cwd}", "session_id": "s", '
    call += '"tool_name": "Bash", "tool_input": {"command": "deploy"}}'
    script = f"""
        D={bo.config}; cp -a $D ~/copy; mount -t tmpfs -o size=30m none $D; cp -a ~/copy/. $D
        {harm}
        kdgit sync 2>~/sync; "$@" >~/hook; kdgit doctor >~/doctor
        {cure}
        kdgit sync && rm -r ~/copy && cp -a $D ~/copy"""
    bo.run(*UNSHARE, "sh", "-c", script, "sh", *bo.hook_command("PreToolUse"), stdin=call.encode())
    error = (bo.home / "sync").read_text()
    assert cause.replace("$D", "error: ") in error and "a bug" not in error
    assert "Cannot reach" not in error
    assert "Not today." in (bo.home / "hook").read_text()
    assert named in (bo.home / "doctor").read_text()
    shutil.rmtree(bo.config), (bo.home / "copy").rename(bo.config)
    assert is_whole(bo) and world.on_remote("show", "main:notes/app/mine.md") == "# Mine"


@pytest.mark.parametrize("hook", ["pre-receive", "reference-transaction"])
def test_a_remote_that_vanishes_in_the_middle_of_a_push(world, ada, hook):
    """Before it has taken the commit, and after."""
    when = "true" if hook == "pre-receive" else '[ "$1" = committed ]'
    (file := world.remote / "hooks" / hook).write_text(f"#!/bin/sh\n{when} && kill -9 $PPID\ntrue")
    file.chmod(0o755)
    assert "queued" in ada.put("app/mine", "# Mine\n").err
    file.unlink()
    ada.kdgit("sync")
    assert len(world.on_remote("log", "--oneline", "main", "--", "notes").splitlines()) == 1
    assert (ada.ids("note", "list"), ada.status()["queued"]) == (["app/mine"], [])


def test_sixteen_writers_at_once_all_get_through(world, ada):
    def write(number):
        machine = machines[number % len(machines)]
        return machine.run("kdgit", "note", "put", f"app/n{number}", "-", stdin=b"# N\n").err

    machines = [ada, *(world.enrol(ada, f"p{n}") for n in range(15))]
    with ThreadPoolExecutor(16) as pool:
        assert not any("queued" in said for said in pool.map(write, range(16)))
    ada.kdgit("sync")
    assert len(ada.ids("note", "list")) == 16


def test_two_syncs_at_once(furnished, bo):
    with ThreadPoolExecutor() as pool:
        said = sorted(done.out for done in pool.map(lambda _: bo.run("kdgit", "sync"), range(2)))
    assert "1 added" in said[0] and "nothing new" in said[1] and is_whole(bo)
