"""The chain of roster versions (steps 1 and 2 of docs/architecture.md).

Invariants:
- A version counts only in a commit whose one parent is the `head` that it signs, and that head
  holds its predecessor. So each head descends from the one before.
- The chain passes through the pin. A rival at or below the pin has no effect.
"""

import json
from collections.abc import Iterable

from kdgit.errors import RosterMismatch
from kdgit.trust import paths, roster, sshsig
from kdgit.trust.history import Commit, Contents, Entry
from kdgit.trust.ledger import Ledger, Link
from kdgit.trust.roster import Roster
from kdgit.trust.tokens import Pin


class Chain:
    def __init__(self, ledger: Ledger, contents: Contents) -> None:
        self._ledger = ledger
        self._contents = contents
        self._links = {link.hash: link for link in ledger.chain}
        self._rosters: dict[str, Roster] = {}
        self._problems: dict[tuple[str, str], str] = {}

    def roster(self, link: Link) -> Roster:
        if link.hash not in self._rosters:
            self._rosters[link.hash] = Roster(json.loads(self._contents.read(link.blob))["signed"])
        return self._rosters[link.hash]

    def extend(self, commits: Iterable[Commit], pin: Pin) -> None:
        """Take the versions that these commits add. Raises RosterMismatch."""
        for commit in commits:
            for path, change in commit.diffs[0].items():
                adds = change.new if path.startswith(paths.ROSTER) else None
                if adds and (problem := self._admit(commit, path, adds)):
                    self._problems[commit.id, path] = f"not a valid roster version: {problem}"
        self._ledger.chain = self._through(pin)

    def problem(self, commit: Commit, path: str) -> str | None:
        """Why this commit's change to a file in the roster folder has no effect."""
        link = self._links.get(path.removesuffix(".json").rpartition("-")[2])
        if link is None or commit.id not in link.commits or path != self.roster(link).path:
            return self._problems.get((commit.id, path), "roster versions are never changed")
        if link not in self._ledger.chain:
            return f"a rival of roster version {link.version}, which this device has pinned"
        return None

    def judges(self, commit: str) -> list[Roster]:
        """The newest version in this commit's history, and each later one whose head lacks it."""
        judges: list[Roster] = []
        for link in reversed(self._ledger.chain):
            if self._ledger.contains(commit, link):
                return [self.roster(link), *judges]
            if link.head is None or not self._ledger.descends(link.head, commit):
                judges.append(self.roster(link))
        return []

    def _admit(self, commit: Commit, path: str, entry: Entry) -> str | None:
        if problem := self._contents.problem(path, entry):
            return problem
        file = json.loads(self._contents.read(entry.blob))
        new = Roster(file["signed"])
        head, before = new.body["head"], self._links.get(new.body["previous"])
        if path != new.path:
            return "its name does not match its content"
        if commit.parents != ((head,) if head else ()):
            return "it was moved from the commit that it was signed for"
        if before and head:
            follows = new.version == before.version + 1 and self._ledger.contains(head, before)
        else:
            follows = (new.version, head, new.body["previous"]) == (1, None, None)
        if not follows:
            return "it does not follow a known version"
        signer = sshsig.signer(new.canonical, file["signature"], sshsig.ROSTER)
        if signer is None:
            return "its signature does not verify"
        if problem := roster.change_problem(self.roster(before) if before else None, new, signer):
            return problem
        link = Link(new.version, new.hash, new.body["previous"], head, entry.blob, [])
        self._links.setdefault(new.hash, link).commits.append(commit.id)
        self._rosters[new.hash] = new
        return None

    def _through(self, pin: Pin) -> list[Link]:
        if pin.roster not in self._links:
            raise RosterMismatch(
                f"The remote does not hold roster version {pin.version} as it was pinned.",
                "Check that the remote is your team's, and ask an admin for a new invite or pin.",
            )
        chain = [self._links[pin.roster]]
        while chain[-1].previous:
            chain.append(self._links[chain[-1].previous])
        chain.reverse()
        successors: dict[str | None, list[Link]] = {}
        for link in self._links.values():
            successors.setdefault(link.previous, []).append(link)
        while later := successors.get(chain[-1].hash):
            if len(later) > 1:
                raise RosterMismatch(
                    f"The roster forks: the remote holds {len(later)} signed versions numbered "
                    f"{later[0].version}. This device keeps what it had.",
                    "Get the output of `kdgit trust pin` from an admin, by another route than "
                    "this remote, and run `kdgit trust pin PIN`.",
                )
            chain.append(later[0])
        return chain
