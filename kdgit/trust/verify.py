"""Which commits write which paths (steps 3 and 4 of docs/architecture.md).

Invariants:
- Identity comes from the signing key alone. No author field or date is read.
- A change that is not a write is recorded with its reason and stops nothing else.
- The outcome depends on the tip and the pin, not on the order in which commits were seen.
"""

import tomllib
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property

from kdgit.errors import Rewound
from kdgit.trust import paths, rights, sshsig
from kdgit.trust.chain import Chain
from kdgit.trust.history import NO_BLOB, Commit, Contents, Entry
from kdgit.trust.ledger import Ledger
from kdgit.trust.roster import Roster
from kdgit.trust.tokens import Pin

NewCommits = Callable[[Container[str]], Sequence[Commit]]
"""The tip's history without the known commits, parents first."""


def advance(
    ledger: Ledger,
    pin: Pin,
    tip: str,
    new_commits: NewCommits,
    contents: Contents,
    track: Callable[[Sequence[Commit]], Iterable[Commit]] = iter,
) -> Ledger:
    """Verify up to `tip`, using up `ledger`, which is empty or stands at `pin`.

    Raises Rewound if `tip` lacks the pinned tip, and RosterMismatch.
    """
    commits = new_commits(ledger.nodes)
    for commit in commits:
        ledger.add_commit(commit.id, commit.parents)
    if not ledger.descends(tip, pin.tip):
        raise Rewound(
            f"The remote's main was rewound or rewritten: it lacks commit {pin.tip[:12]}.",
            "This device keeps what it had. If that was a mistake, put it back with "
            "`kdgit sync --restore` on a machine that was up to date.",
        )
    known_versions = len(ledger.chain)
    chain = Chain(ledger, contents)
    chain.extend(commits, pin)
    heads = [link.head for link in ledger.chain[known_versions:] if link.head]
    if ledger.pin and not all(ledger.descends(head, pin.tip) for head in heads):
        # A version from a side branch also judges commits that were already verified.
        return advance(Ledger(), pin, tip, new_commits, contents, track)
    for commit in track(commits):
        _Judgement(commit, ledger, chain, contents).enter()
    ledger.pin = Pin(ledger.chain[-1].version, ledger.chain[-1].hash, tip)
    return ledger


class _Judgement:
    """The verdict on each path that one commit touches."""

    def __init__(self, commit: Commit, ledger: Ledger, chain: Chain, contents: Contents) -> None:
        self.commit = commit
        self.ledger = ledger
        self.chain = chain
        self.contents = contents

    @cached_property
    def key(self) -> str | None:
        signature = self.commit.signature
        return sshsig.signer(self.commit.payload, signature) if signature else None

    @cached_property
    def judges(self) -> list[Roster]:
        return self.chain.judges(self.commit.id)

    @cached_property
    def signer(self) -> str:
        person = self.judges[0].owners.get(self.key or "") if self.judges else None
        return person.email if person else ""

    def enter(self) -> None:
        approved = self._approved()
        changed = {path: c.new for diff in self.commit.diffs for path, c in diff.items()}
        for path, entry in (changed | approved).items():
            if not paths.is_governed(path):
                continue
            if len(self.commit.parents) > 1 and path not in approved and self._kept(path, entry):
                continue
            problem = self._problem(path, entry, path in approved)
            records = self.ledger.refusals if problem else self.ledger.writes
            record = self.ledger.record(self.commit.id, entry, problem or self.signer)
            records.setdefault(path, []).append(record)

    def _approved(self) -> dict[str, Entry | None]:
        """An approval counts only for what the commit's own tree holds."""
        approved = {}
        for path, blob in self.commit.approvals.items():
            entry = self.contents.entry(self.commit.id, path)
            if blob == (entry.blob if entry else NO_BLOB):
                approved[path] = entry
        return approved

    def _held_in_parents(self, path: str, entry: Entry | None) -> list[Entry | None]:
        """The entries of the parents that are not clean for this path."""
        held = []
        for parent, diff in zip(self.commit.parents, self.commit.diffs, strict=False):
            found = diff[path].old if path in diff else entry
            if found != self.ledger.accepted_at(parent, path):
                held.append(found)
        return held

    def _kept(self, path: str, entry: Entry | None) -> bool:
        """Whether a merge only carries along what its parents gave it."""
        accepted = self.ledger.accepted_at(self.commit.id, path)
        return entry == accepted or entry in self._held_in_parents(path, entry)

    def _problem(self, path: str, entry: Entry | None, approved: bool) -> str | None:
        if path.startswith(paths.ROSTER):
            return self.chain.problem(self.commit, path)
        if self.commit.signature is None:
            return "the commit is not signed"
        if self.key is None:
            return "the commit has no valid ed25519 SSH signature"
        if not self.judges:
            return "the commit does not descend from the team's roster"
        if problem := paths.entry_problem(path, entry) or self.contents.problem(path, entry):
            return problem
        remotes = paths.is_project_file(path) and self._changes_remotes(path, entry)
        for roster in self.judges:
            if problem := rights.problem(roster, self.key, path, changes_remotes=remotes):
                return problem
        needs_clean = paths.is_policy(path) or len(self.commit.parents) > 1
        if needs_clean and not approved and self._held_in_parents(path, entry):
            return "it builds on a change that is held"
        return None

    def _changes_remotes(self, path: str, entry: Entry | None) -> bool:
        def remotes(version: Entry | None) -> object:
            text = self.contents.read(version.blob).decode("utf-8-sig") if version else ""
            return tomllib.loads(text).get("remotes", [])

        return remotes(entry) != remotes(self.ledger.accepted_at(self.commit.id, path))
