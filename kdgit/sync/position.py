"""A device's verified position on disk, and moving it to a new tip.

The pin is the original. The ledger and the accepted tree follow from it and the stored objects,
so when either is missing or from another pin it is simply worked out again.
"""

import json
from collections.abc import Callable, Container, Sequence
from functools import cached_property
from typing import Any, TypeVar

from kdgit import __version__, files, progress
from kdgit.errors import KdgitError, NewerFormat
from kdgit.git.store import Store
from kdgit.home import Team
from kdgit.policy import validity
from kdgit.sync import cache_file
from kdgit.trust import accepted, paths
from kdgit.trust.accepted import Accepted
from kdgit.trust.history import Commit, Entry
from kdgit.trust.ledger import Ledger
from kdgit.trust.roster import Roster
from kdgit.trust.tokens import Pin

T = TypeVar("T")

_FEW = 200


class Position:
    def __init__(self, team: Team) -> None:
        self.team = team
        self.store = Store(team.store)
        self._on_disk: Accepted | None = None

    @property
    def pin(self) -> Pin:
        try:
            return Pin.parse(self.team.pin_file.read_text())
        except (FileNotFoundError, KdgitError) as error:
            raise KdgitError(
                f"This device has lost its pin for {self.team.name}.",
                "Get one from a teammate with `kdgit trust pin`, and run `kdgit trust pin PIN`.",
            ) from error

    @cached_property
    def accepted(self) -> Accepted:
        return self._stored(self.pin) or self.verify(self.pin.tip, self.pin)[1]

    def ledger(self) -> Ledger:
        stored = self._load("ledger", Ledger.from_plain, self.pin)
        return stored or self.verify(self.pin.tip, self.pin)[0]

    def move_to(self, tip: str, pin: Pin | None = None) -> None:
        """Verify up to `tip`, from the stored pin or a given one. An error changes nothing."""
        self.adopt(*self.verify(tip, pin or self.pin))

    def adopt(self, ledger: Ledger, result: Accepted) -> None:
        tip = result.pin.tip
        self.store.keep(tip)
        for name, data in (("ledger", ledger), ("accepted", result)):
            cache_file.store(self.team.state / name, data.to_plain())
        files.write_atomic(self.team.pin_file, f"{result.pin}\n".encode())
        self.accepted = self._on_disk = result

    def preview(self, tip: str) -> Accepted:
        return self.verify(tip, self.pin)[1]

    def is_at(self, tip: str) -> bool:
        """Whether a sync that finds this tip has nothing to verify or store."""
        if self.pin.tip != tip or not (self.team.store / "refs/heads/main").exists():
            return False
        if stored := self._stored(self.pin):
            self.accepted = stored
        return stored is not None

    @property
    def contents(self) -> "_Contents":
        return _Contents(self.store)

    def verify_anew(self) -> tuple[Ledger, Accepted]:
        return self.verify(self.pin.tip, self.pin, resume=False)

    def verify(self, tip: str, pin: Pin | None, *, resume: bool = True) -> tuple[Ledger, Accepted]:
        """With no pin, whichever team the history holds is believed."""
        from kdgit.trust import verify

        contents = self.contents
        start = self._ledger_at(pin, tip) if resume and pin else Ledger()
        earlier = self._stored(start.pin) if start.pin else None
        ledger = verify.advance(
            start,
            pin,
            tip,
            lambda known: contents.commits(tip, known),
            contents,
            lambda commits: progress.track(commits, "Verifying commits"),
        )
        roster = Roster(json.loads(contents.read(ledger.chain[-1].blob))["signed"])
        result = self._follow(earlier, ledger, roster, tip) if ledger is start else None
        result = result or accepted.conclude(ledger, roster, self.store.files(tip))
        _require_known_format(result, contents)
        return ledger, result

    def _follow(
        self, earlier: Accepted | None, ledger: Ledger, roster: Roster, tip: str
    ) -> Accepted | None:
        """After a few accepted writes and nothing else, so that a sync costs what has changed.

        A lookup by path misses what a malformed tree hides, so anything odd gets the full listing.
        """
        touched = ledger.touched
        if not earlier or not 0 < len(touched) + len(earlier.held) <= _FEW:
            return None
        changed = touched | {each.path for each in earlier.held}
        is_odd = any(path in ledger.refusals for path in touched) or any(
            map(paths.problem, changed)
        )
        if is_odd or not self.store.changed(earlier.pin.tip, tip) <= touched:
            return None
        main = {p: entry for p, entry in self.store.files(tip, *changed).items() if p in changed}
        result = accepted.follow(earlier, ledger, roster, main, changed)
        return result if result and result.held == earlier.held else None

    def _stored(self, pin: Pin) -> Accepted | None:
        if not self._on_disk or self._on_disk.pin != pin:
            self._on_disk = self._load("accepted", Accepted.from_plain, pin)
        return self._on_disk

    def _ledger_at(self, pin: Pin, tip: str) -> Ledger:
        """Worked out again if it was lost: what a device has seen decides what it refuses."""
        if stored := self._load("ledger", Ledger.from_plain, pin):
            return stored
        own = self.team.pin_file.exists() and self.team.pin_file.read_text().strip() == str(pin)
        if own and tip != pin.tip and pin.tip in self.store.objects:
            return self.verify(pin.tip, pin, resume=False)[0]
        return Ledger()

    def _load(self, name: str, build: Callable[[Any], T], pin: Pin) -> T | None:
        stored = cache_file.load(self.team.state / name)
        return build(stored) if stored and stored["pin"] == str(pin) else None


class _Contents:
    """The store, as verification sees it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sizes: dict[str, int] = {}
        self.read = store.objects.read
        self.entry = store.objects.entry

    def commits(self, tip: str, known: Container[str]) -> Sequence[Commit]:
        commits = self._store.commits(tip, known)
        changes = (
            change for commit in commits for diff in commit.diffs for change in diff.values()
        )
        self._sizes = self._store.sizes({change.new.blob for change in changes if change.new})
        return commits

    def problem(self, path: str, entry: Entry | None) -> str | None:
        if entry is None:
            return validity.problem(path, None)
        if entry.blob not in self._sizes:
            self._sizes |= self._store.sizes([entry.blob])
        if entry.blob not in self._sizes:
            return "it is not a file"
        # The size comes first, so that a huge file is never loaded.
        too_big = validity.size_problem(self._sizes[entry.blob])
        return too_big or validity.problem(path, self.read(entry.blob))


def _require_known_format(result: Accepted, contents: _Contents) -> None:
    if paths.TEAM_FILE not in result.files:
        raise KdgitError(f"The remote has no signed {paths.TEAM_FILE}.", "Check its address.")
    found = validity.read_toml(contents.read(result.files[paths.TEAM_FILE]))["format"]
    if found > validity.FORMAT:
        raise NewerFormat(
            f"The team repo has format {found}, and kdgit {__version__} reads {validity.FORMAT}.",
            "Please upgrade kdgit. Until then this device keeps its last good state.",
        )
