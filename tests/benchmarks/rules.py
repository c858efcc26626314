"""Whole-process times of the tool hook: python -m tests.benchmarks.rules"""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict

from tests.benchmarks import corpus

ROUNDS = 150
FLOOR = "python -I -S -c pass"
KINDS = (
    lambda n: {"command": f"git task{n} --force"},
    lambda n: {"tool": "Bash", "match": rf"\b(npm|yarn)\s+run\s+release{n}\b"},
    lambda n: {"tool": ["Edit", "Write"], "paths": f"generated{n}/**"},
    lambda n: {"content": rf"legacy_call{n}\(.*\)"},
)
MISSES = [
    ("Bash", {"command": "cd web && git status --short && npm run test -- --watch=false | tail"}),
    ("Edit", {"file_path": "src/app/api.py", "old_string": "a", "new_string": "call(1)\n" * 20}),
    ("Read", {"file_path": "README.md"}),
]
MATCHES = {
    "command": ("Bash", {"command": "cd web && git -C .. task0 origin --force"}),
    "match": ("Bash", {"command": "npm run release1"}),
    "paths": ("Edit", {"file_path": "generated2/a.py", "old_string": "a", "new_string": "b"}),
    "content": ("Write", {"file_path": "a.py", "content": "x = 1\n" * 1000 + "legacy_call3(1)"}),
}


def main(world):
    machines = {}
    for size in (100, 1000):
        ada = machines[size] = world.found(world.bare(f"{size}.git"), world.machine(f"ada{size}"))
        rules = {f"company/hooks/r{n}.json": KINDS[n % 4](n) | {"deny": "No."} for n in range(size)}
        ada.push(rules | {"company/prompts/style.md": "Be brief. " * 200})
        ada.kdgit("package", "set", "guardrails", "enforced")
        ada.start()
    times = defaultdict(list)

    def timed(name, machine, command, tool=None, arguments=None):
        payload = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(machine.cwd)}
        stdin = json.dumps(payload | {"tool_name": tool, "tool_input": arguments}).encode()
        env = machine.env | {"CLAUDE_PROJECT_DIR": str(machine.cwd)}
        started = time.perf_counter()
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, check=True)
        times[name].append(time.perf_counter() - started)
        return done.stdout

    for number in range(ROUNDS):
        for size, machine in machines.items():
            timed(FLOOR, machine, [sys.executable, "-I", "-S", "-c", "pass"])
            miss = MISSES[number % len(MISSES)]
            assert not timed(f"{size:,} rules, no match", machine, machine.hook_command(), *miss)
        for kind, match in MATCHES.items():
            ada = machines[100]
            assert b'"deny"' in timed(
                f"100 rules, `{kind}` matches", ada, ada.hook_command(), *match
            )
    assert not any(machine.faults() for machine in machines.values())

    floor = statistics.median(times[FLOOR])
    print("| What | Median | Ratio |")
    for name, runs in times.items():
        median = statistics.median(runs)
        print(f"| {name} | {median * 1000:.1f} ms | {median / floor:.2f}× |")


if __name__ == "__main__":
    with corpus.scratch_world(needs_data=False) as world:
        main(world)
