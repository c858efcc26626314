"""Real background sessions of Claude Code, on a scripted model."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest

from tests.clients.steps import call, shell, tool, write
from tests.support.machines import eventually, write_files

pytestmark = pytest.mark.slow


def heard(model, text):
    assert eventually(lambda: text in "".join(model.requests)), model.requests[-1:]
    return next(request for request in model.requests if text in request)


def test_a_session_is_driven_from_a_second_home(world, fast, ada, bo, background):
    studio = world.second_device(ada, "studio")
    model = background(studio)
    studio.commit({"a": ""})
    studio.kdgit("config", "set", "session.remote", "true")
    studio.kdgit("scope", "allow"), studio.kdgit("sync")
    studio.allow_daemon().start_daemon()
    ada.start_daemon()
    assert eventually(lambda: any(each["obeys"] for each in ada.json("session", "targets")))

    model.script += [call("EnterWorktree", name="mine"), "I see a zebra."]
    id = ada.json("session", "spawn", "--device=studio", "app", "-", stdin=b"--look $(around)")[
        "session"
    ]
    heard(model, "--look $(around)")
    assert eventually(lambda: [each["state"] for each in ada.json("peers")] == ["idle"])
    ada.kdgit("session", "say", id, "Count its stripes")
    assert "teammate" not in heard(model, "Count its stripes").rpartition("I see a zebra.")[2]
    assert "/context finished" in ada.kdgit("session", "say", id, "/context").out
    assert "did not run" in ada.kdgit("session", "say", id, "/nope", code=1).err
    studio.kdgit("session", "share", id, "--to", "bo")
    bo.kdgit("sync")
    assert "I see a zebra." in bo.kdgit("inbox", *bo.ids("inbox")).out

    assert "Stop it first" in ada.kdgit("session", "remove", id, code=1).err
    (work := studio.cwd / ".claude/worktrees/mine/work").write_text("Not pushed")
    for action in ("stop", "start", "stop"):
        done = ada.kdgit("session", action, id, code=None)
        assert not done.code, (
            done.err + (studio.home / f".claude/jobs/{id[:8]}/state.json").read_text()
        )
    assert "Claude Code says" in ada.kdgit("session", "remove", id, code=1).err
    work.unlink()
    ada.kdgit("session", "remove", id)
    assert json.loads(studio.run("claude", "agents", "--json", "--all").out) == []
    assert ada.faults() == studio.faults() == ""


def test_a_session_compacts_and_gets_its_dump_back(ada, background):
    def dump(told):
        return write("claude", Path(re.findall(r"file, (\S+), with", told)[-1]), "Seven stripes.")

    model = background(ada)
    model.script += [tool("claude", "bettercompact"), dump, "Written."]
    ada.run("claude", "--bg", "--permission-mode=default", "--", "Make room")
    after = heard(model, "The compaction is done")
    assert "You wrote this before the compaction:\n\nSeven stripes." in after
    assert "Write one file" not in after
    assert not list(ada.config.rglob("*dump.md"))


def test_a_fleet_of_two_finishes_three_tickets(world, ada, background):
    model, steps, open_at_start = background(ada), defaultdict(int), []

    def work(id):
        tree = ada.cwd / f".claude/worktrees/arc-{id.lower()}"
        body = f"Docs: none, nothing visible changes\nCloses {id}"
        return [
            shell("claude", f"kdgit run arc start {id}"),
            call("EnterWorktree", path=str(tree)),
            write("claude", tree / id, "done"),
            shell("claude", f'git add {id} && git commit -m "{id}: do it"'),
            shell("claude", "kdgit run arc gate"),
            shell("claude", f'kdgit run arc pr create --title "{id}: do it" --body "{body}"'),
            shell("claude", "kdgit run arc pr merge"),
        ]

    def reply(told):
        id = found[1] if (found := re.search(r"# Arc (T\d)", told)) else None
        if id and not steps[id]:
            open_at_start.append(len(open_tickets()))
        script = work(id) if id else [shell("claude", "kdgit run fleet start T1 T2 T3")]
        steps[id] += 1
        return [*script, *["Done."] * 99][steps[id] - 1]

    def open_tickets():
        return json.loads(ada.run("kdgit", "ticket", "list", "--json").out)

    model.script += [reply] * 99
    allowed = {"permissions": {"allow": ["Bash", "Write", "EnterWorktree"]}}
    write_files(ada.home, {".claude/settings.json": json.dumps(allowed)})
    ada.git("config", "user.name", "ada"), ada.git("config", "user.email", ada.email)
    remote = world.bare("code.git")
    ada.git("config", f"url.{remote}.insteadOf", ada.git("config", "remote.origin.url"))
    ada.commit({".claude/project.json": '{"gate": ["true"]}'}), ada.git("push", "origin", "main")
    for name in ("arc", "fleet"):
        ada.kdgit("package", "use", name, "on")
    for id in ("T1", "T2", "T3"):
        ada.kdgit("ticket", "add", f"Part {id}", "--reason", "Needed", "--check", f"test -f {id}")

    ada.run("claude", "--bg", "--permission-mode=default", "--", "/fleet T1 T2 T3")
    for id in ("T1", "T2", "T3"):
        news = f"The worker on {id} has finished."
        assert any(eventually(lambda: news in "".join(model.requests)) for _ in range(3)), [  # noqa: B023
            request[-600:] for request in model.requests[-8:]
        ]
    assert open_at_start[:2] == [3, 3] and open_at_start[2] < 3
    assert open_tickets() == []
    files = ada.git("--git-dir", remote, "ls-tree", "--name-only", "main").split()
    assert files == [".claude", "T1", "T2", "T3"]
    assert ada.faults() == ""
