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

from tests.benchmarks import corpus
from tests.support import ccusage
from tests.support.machines import SHARED

SESSIONS, FILES, BYTES = 1_000, 4_000, 1_000_000_000
QUERIES = ("timer", "pomodoro sound notification", "the file test", "zebra")
_ID = re.compile(rb'("(?:uuid|requestId|id|tool_use_id)":"[^"]{4})[^"]{8}')


def write_corpus(folder, names, size_of_each):
    real = [file for file in sorted(SHARED.rglob("*.jsonl")) if b'"requestId"' in file.read_bytes()]
    source = itertools.cycle(
        line for f in real for line in f.read_bytes().splitlines(keepends=True)
    )
    for name in names:
        size, taken = size_of_each, []
        while size > 0:
            taken.append(next(source))
            size -= len(taken[-1])
        data = _ID.sub(rb"\g<1>" + uuid.uuid4().hex[:8].encode(), b"".join(taken))
        data = re.sub(rb'"sessionId":"[^"]*', b'"sessionId":"' + name[:36].encode(), data)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    os.sync()
    return sum(file.stat().st_size for file in folder.rglob("*.jsonl")) / 1e6


def measure(machine, *command):
    """Seconds, the peak megabytes of its largest process, and its output."""
    with tempfile.TemporaryFile() as out:
        started = time.perf_counter()
        child = subprocess.Popen(command, env=machine.env, cwd=machine.cwd, stdout=out)
        _, status, used = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        assert status == 0, command
        out.seek(0)
        return seconds, used.ru_maxrss / 1024, out.read()


def compare(machine, words):
    commands = [("kdgit", *words.split()), (sys.executable, "-c", "import typer")]
    runs = [[measure(machine, *command)[0] for command in commands] for _ in range(9)]
    seconds, floor = map(statistics.median, zip(*runs, strict=True))
    print(
        f"{words}: {seconds:.3f} s, {seconds / floor:.1f}x the {floor:.3f} s of Python with typer"
    )


def main():
    with corpus.scratch_world() as world:
        ada = world.found()
        ada.kdgit("scope", "all")
        folder, ids = ada.home / ".claude/projects/-app", [uuid.uuid4() for _ in range(SESSIONS)]
        size = write_corpus(folder, [f"{id}.jsonl" for id in ids], BYTES // SESSIONS)
        print(f"{size:,.0f} MB in {SESSIONS:,} sessions")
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
        compare(ada, "usage")
        for words in ("events git", "stats", *(f"search {query}" for query in QUERIES)):
            compare(ada, f"history {words} --json")
        names = [f"{ids[n % SESSIONS]}/subagents/agent-{n}.jsonl" for n in range(FILES - SESSIONS)]
        write_corpus(folder, names, 1)
        ada.kdgit("history", "scan")
        print(f"With {FILES:,} files:")
        compare(ada, "history scan")


if __name__ == "__main__":
    main()
