"""Removes each check from a copy of the trust code, and expects the random histories to notice."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.machines import PROJECT, copy_of_the_source

SEEDS = 30
MUTANTS = {
    "a commit's signature verifies": [
        ("sshsig", "and sshkeys.verifies(", 'and (namespace == "git") | sshkeys.verifies(')
    ],
    "a roster's signature verifies": [
        ("sshsig", "and sshkeys.verifies(", 'and (namespace != "git") | sshkeys.verifies(')
    ],
    "the key is enrolled": [
        ("verify", "if any(self.key not in roster.owners for roster in self.judges)", "if False"),
        ("rights", 'return "the signing key is not enrolled, or was revoked"', "return None"),
    ],
    "a viewer writes nothing": [("rights", "if person.role == VIEWER", "if False")],
    "policy takes an admin": [("rights", "if person.role == ADMIN", "if True")],
    "a roster's signer may make that change": [
        ("roster", 'return "its signer may not make that change"', "return None")
    ],
    "later versions judge too": [("chain", "[self.roster(link), *judges]", "[self.roster(link)]")],
    "a promotion accepts nothing earlier": [
        ("chain", "[self.roster(link), *judges]", "judges or [self.roster(link)]")
    ],
    "commits before a revocation stand": [
        ("chain", "if link.head is None or not self._ledger.descends(link.head, commit)", "if True")
    ],
    "a side branch's version judges what was verified": [
        ("verify", "if ledger.pin and not all(", "if ledger.pin and ledger.rewrite and not all(")
    ],
    "the file is valid": [("verify", " or self.contents.problem(path, entry)", "")],
    "policy builds on accepted text": [("verify", "paths.is_policy(path) or len(", "len(")],
    "a merge does not sign what it carries": [
        ("verify", " or entry in self._held_in_parents(path, entry)", ""),
        ("verify", " or len(self.commit.parents) > 1\n", "\n"),
    ],
    "what a merge alters needs a right": [
        (
            "verify",
            "if reason := self._reason(",
            "if reason := self.commit.parents[1:] == () and self._reason(",
        )
    ],
    "the latest write wins": [("accepted", "{path: max(ledger.", "{path: min(ledger.")],
    "the loser is shown": [
        ("accepted", "return [write for write in newest if ", "return [write for write in [] if ")
    ],
    "a device never goes back": [
        ("verify", "        if not ledger.descends(tip, pin.tip):", "        if False:")
    ],
    "only a baseline's descendants count": [("chain", "if link.is_baseline:", "if False:")],
}


def killed_by(edits, seeds=SEEDS):
    """The first seed that fails; None if all pass."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = copy_of_the_source(Path(scratch))
        shutil.copytree(PROJECT / "tests", copy / "tests")
        for module, old, new in edits:
            file = copy / f"kdgit/trust/{module}.py"
            assert file.read_text().count(old) == 1, f"{module}.py no longer holds {old!r} once"
            file.write_text(file.read_text().replace(old, new))
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-qx", "tests/trust/test_histories.py"],
            cwd=copy,
            env=os.environ | {"KDGIT_TEST_SEEDS": str(seeds)},
            capture_output=True,
            text=True,
        )
    assert "\nERROR " not in done.stdout, done.stdout
    failed = re.search(r"^FAILED .*\[(\d+)\]", done.stdout, re.MULTILINE)
    return failed and failed[1]


if __name__ == "__main__":
    chosen = {
        check: edits for check, edits in MUTANTS.items() if check in (sys.argv[1:] or MUTANTS)
    }
    needed = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for check, seed in zip(chosen, pool.map(killed_by, chosen.values()), strict=True):
            print(
                f"{f'red at seed {seed}' if seed else 'STILL GREEN':16}without: {check}", flush=True
            )
            needed.append(seed)
    control = killed_by([], 1 + max(int(seed or 0) for seed in needed))
    print(f"{f'RED at seed {control}' if control else 'green':16}with every check")
    sys.exit(int(bool(control) or not all(needed)))
