"""kill -9 at seeded points of sync, publish and render: python -m tests.faults.crashes"""

import json
import os
import random
import signal
import sys
from collections import Counter
from unittest.mock import patch

from tests.benchmarks import corpus
from tests.support import machines

POINTS = 200
_STEPS = ("os.rename", "os.remove", "os.mkdir", "os.utime", "subprocess.Popen", "sqlite3.connect")


def killed_at(point, machine, *words, stdin=b""):
    """Just before its `point`th step that changes the disk or starts git. None never comes."""
    become, tally = machines._become_kdgit, machine.home / "steps"

    def doomed(*args):
        steps = []

        def count(event, details):
            if event in _STEPS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
                steps.append(event)
                if len(steps) == point:
                    os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        code = become(*args)
        tally.write_text(str(len(steps)))
        return code

    with patch.object(machines, "_become_kdgit", doomed):
        code = machine.kdgit(*words, stdin=stdin, code=None).code
    assert code in (0, -signal.SIGKILL)
    return None if code else int(tally.read_text())


def run(world, points, seed):
    """Gives how often each command was killed."""
    ada = world.found()
    bo, team, luck = world.enrol(ada, "bo"), ada.clone(), random.Random(seed)
    kills, lengths, number = Counter(), {}, 0
    while kills.total() < points:
        number += 1
        rule = json.dumps({"command": "deploy", "deny": f"Version {number}."})
        note = f"# Zebra stripes\n\nThe zebra has stripes of version {number}.\n"
        team.publish({"company/hooks/r.json": rule, "notes/app/zebra.md": note})
        words = ("sync",) if number % 2 else ("note", "put", f"app/own{number}", "-")
        point = luck.randint(1, lengths[words[0]]) if words[0] in lengths else None
        steps = killed_at(point, bo, *words, stdin=b"# Mine\n")
        lengths[words[0]] = steps or lengths[words[0]]
        kills[words[0]] += steps is None
        outbox = bo.team / "state/outbox.json"
        is_queued = outbox.exists() and f"own{number}.md" in outbox.read_text()
        versions = [f"ersion {n}." for n in (number - 1, number)]
        for seen in (bo.refusal("deploy"), bo.prompt("zebra stripes", session_id=str(number))):
            assert any(version in seen for version in versions), (number, point, seen)

        assert bo.json("sync")["teams"][0]["queued"] == [], (number, point)
        assert versions[1] in bo.refusal("deploy") and bo.rendered()["app/zebra"] == note
        assert bo.ids("search", f'"version {number}"') == ["app/zebra"]
        if words[0] == "note" and (steps or is_queued):
            assert world.on_remote("show", f"main:notes/app/own{number}.md") == "# Mine"
    status = bo.status()
    assert (bo.faults(), status["rescued"], status["conflicts"]) == ("", [], [])
    return kills


if __name__ == "__main__":
    with corpus.scratch_world(needs_data=False) as world:
        print("Killed, and healed by the next sync:", dict(run(world, POINTS, seed=1)))
