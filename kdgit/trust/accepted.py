"""The accepted tree: what a device believes at its tip (step 5 of docs/architecture.md)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from kdgit.trust import paths, reasons
from kdgit.trust.history import Entry
from kdgit.trust.ledger import Ledger, Record, Rival
from kdgit.trust.roster import Roster
from kdgit.trust.tokens import Pin


class Held(NamedTuple):
    """A path where main differs from the accepted tree."""

    path: str
    commit: str
    reason: str
    blob: str | None
    """What main holds; None if it deletes the file."""


class Overruled(NamedTuple):
    """An authorised edit that lost to a concurrent one."""

    path: str
    commit: str
    signer: str


@dataclass(frozen=True)
class Accepted:
    pin: Pin
    roster: Roster
    files: dict[str, str]
    """Path to blob."""
    held: list[Held]
    overruled: list[Overruled]
    requests: dict[str, str]
    """The unchecked files in the folder for requests to join."""
    baseline: str | None
    has_purged_history: bool
    rivals: list[Rival]
    has_twins: bool

    def to_plain(self) -> dict[str, Any]:
        rows = {name: list(map(tuple, getattr(self, name))) for name in _ROWS}
        return vars(self) | rows | {"pin": str(self.pin), "roster": self.roster.body}

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> "Accepted":
        fields: dict[str, Any] = data | {
            name: list(map(make, data[name])) for name, make in _ROWS.items()
        }
        fields |= {"pin": Pin.parse(data["pin"]), "roster": Roster(data["roster"])}
        return cls(**fields)


_ROWS: dict[str, Callable[[Any], Any]] = {
    "held": Held._make,
    "overruled": Overruled._make,
    "rivals": Rival._make,
}


def follow(
    earlier: Accepted, ledger: Ledger, roster: Roster, main: Mapping[str, Entry], changed: set[str]
) -> Accepted | None:
    """What `conclude` gives, from the `changed` paths alone; `main` holds those, and no request.

    Only twins make one path's fate depend on another's, so with any there is no answer.
    """
    part = conclude(ledger, roster, main, changed)
    files = dict(earlier.files)
    for path in changed:
        files.pop(path, None)
    files |= part.files
    new = [path for path in part.files if path not in earlier.files]
    if earlier.has_twins or part.has_twins or (new and paths.newly_collide(new, files)):
        return None
    overruled = [each for each in earlier.overruled if each.path not in changed] + part.overruled
    overruled.sort(key=lambda each: each.path)
    return replace(part, files=files, overruled=overruled, requests=earlier.requests)


def conclude(
    ledger: Ledger, roster: Roster, main: Mapping[str, Entry], only: set[str] | None = None
) -> Accepted:
    """Pick each path's winner, and compare the result with `main`, the tip's own tree."""
    assert ledger.pin
    written = sorted(ledger.writes if only is None else (p for p in only if p in ledger.writes))
    winners = {path: max(ledger.writes[path]) for path in written}
    entries = {path: winner.entry for path, winner in winners.items() if winner.entry}
    # Of two names for one file the older stays, so that a newcomer cannot displace it.
    twins = paths.collisions(sorted(entries, key=lambda path: (ledger.writes[path][0][1:3], path)))
    for path in twins:
        del entries[path]
    held = []
    for path in sorted(entries.keys() | main.keys()):
        entry = main.get(path)
        if entry == entries.get(path) or not paths.is_governed(path):
            continue
        if path in twins:
            commit, reason = winners[path].commit, reasons.invalid(paths.twin_problem(twins[path]))
        else:
            commit, reason = _blame(ledger.refusals.get(path, []), entry, ledger.pin.tip)
        held.append(Held(path, commit, reason, entry.blob if entry else None))
    overruled = [
        Overruled(path, write.commit, write.detail)
        for path, winner in sorted(winners.items())
        for write in _losers(ledger, ledger.writes[path], winner)
    ]
    files = {path: entry.blob for path, entry in entries.items()}
    requests = {p: entry.blob for p, entry in main.items() if p.startswith(paths.REQUESTS)}
    history = ledger.baseline, ledger.has_purged_history, ledger.rivals
    return Accepted(ledger.pin, roster, files, held, overruled, requests, *history, bool(twins))


def _blame(refusals: list[Record], entry: Entry | None, tip: str) -> tuple[str, str]:
    newest = max((refusal for refusal in refusals if refusal.entry == entry), default=None)
    return (newest.commit, newest.detail) if newest else (tip, reasons.NO_WRITE)


def _losers(ledger: Ledger, writes: list[Record], winner: Record) -> list[Record]:
    """The writes that no other descends from and that say something else than the winner."""
    newest = [winner]
    for write in sorted(writes, reverse=True):
        if not any(ledger.descends(later.commit, write.commit) for later in newest):
            newest.append(write)
    return [write for write in newest if write.entry and write.entry != winner.entry]
