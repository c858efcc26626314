"""Scanning and searching 1 GB of transcripts, beside ccusage.

The files are the real Claude Code transcripts of ../shared, over and over with new ids.
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from tests.support import ccusage
from tests.support.machines import SHARED, World

SESSIONS, FILES, BYTES = 1_000, 4_000, 1_000_000_000
QUERIES = ("timer", "pomodoro sound notification", "the file test", "zebra")
_ID = re.compile(rb'("(?:uuid|requestId|id|tool_use_id)":"[^"]{4})[^"]{8}')


def write_corpus(folder, size_of_a_session=BYTES // SESSIONS):
    """First the sessions, with 1 MB each, then small subagents up to the number of files."""
    real = [file for file in sorted(SHARED.rglob("*.jsonl")) if b'"requestId"' in file.read_bytes()]
    lines = [line for file in real for line in file.read_bytes().splitlines(keepends=True)]
    source, sessions = itertools.cycle(lines), [str(uuid.uuid4()) for _ in range(SESSIONS)]
    names = [f"{id}.jsonl" for id in sessions]
    names += [
        f"{sessions[n % SESSIONS]}/subagents/agent-{n}.jsonl" for n in range(FILES - SESSIONS)
    ]
    for number, name in enumerate(names):
        size, taken = size_of_a_session * (0.8 if number < SESSIONS else 0.02), []
        while size > 0:
            taken.append(next(source))
            size -= len(taken[-1])
        data = _ID.sub(rb"\g<1>%08d" % number, b"".join(taken))
        data = re.sub(rb'"sessionId":"[^"]*', b'"sessionId":"' + name[:36].encode(), data)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return sum(file.stat().st_size for file in folder.rglob("*.jsonl"))


def measure(machine, *command):
    """Seconds, peak megabytes and output of the whole process."""
    with tempfile.TemporaryFile() as out:
        started = time.perf_counter()
        child = subprocess.Popen(command, env=machine.env, cwd=machine.cwd, stdout=out)
        _, status, used = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        assert status == 0, command
        out.seek(0)
        return seconds, used.ru_maxrss / 1024, out.read()


def median(machine, *command):
    return statistics.median(measure(machine, *command)[0] for _ in range(9))


def main():
    with tempfile.TemporaryDirectory() as root:
        ada = World(Path(root)).found()
        ada.kdgit("scope", "all")
        size = write_corpus(ada.home / ".claude/projects/-app") / 1e6
        print(f"{size:,.0f} MB in {FILES:,} files")
        runs = {
            "usage": ("kdgit", "usage", "--json"),
            "both": ("kdgit", "history", "scan", "--force"),
        }
        if ccusage.is_installed():
            runs["ccusage"] = ccusage.COMMAND
        results = {name: measure(ada, *command) for name, command in runs.items()}
        for name, (seconds, memory, _) in results.items():
            print(f"first scan, {name}: {size / seconds:.0f} MB/s, {memory:.0f} MB of memory")
        if "ccusage" in results:
            theirs, ours = (json.loads(results[name][2])["totals"] for name in ("ccusage", "usage"))
            print(f"tokens: {ours['total_tokens']:,}; by ccusage {theirs['totalTokens']:,}")
        for file in ("state/usage.db", "cache/history.db"):
            print(f"{file}: {(ada.team / file).stat().st_size / 1e6:.0f} MB")
        floor = median(ada, sys.executable, "-c", "import typer")
        print(f"Python with typer: {floor:.3f} s")
        commands = [
            ("history", "scan"),
            ("usage",),
            ("history", "events", "git"),
            ("history", "stats"),
        ]
        for command in commands + [("history", "search", query) for query in QUERIES]:
            seconds = median(ada, "kdgit", *command)
            print(f"{' '.join(command)}: {seconds:.3f} s, {seconds / floor:.1f}x")


if __name__ == "__main__":
    main()
