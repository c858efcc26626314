"""The verified position: all that is needed to go on verifying from a tip."""

from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kdgit.trust.history import Entry
from kdgit.trust.tokens import Pin


class Node(NamedTuple):
    """A commit's place in history.

    Commits are numbered parents first. A commit descends from every number below `floor`, and
    from `floor + n` for each bit n of `above`. On a main line `above` is 0, so this stays small.
    """

    number: int
    depth: int
    floor: int
    above: int

    def descends_from(self, other: "Node") -> bool:
        """True for the commit itself too."""
        return other.number < self.floor or bool(self.above >> (other.number - self.floor) & 1)


class Record(NamedTuple):
    """A commit's version of a path. Sorts by the longest ancestry, then by commit id."""

    depth: int
    commit: str
    entry: Entry | None
    detail: str
    """The signer of a write; the reason for a refusal."""


class Link(NamedTuple):
    """A valid roster version, and the commits that add it on top of its `head`."""

    version: int
    hash: str
    previous: str | None
    head: str | None
    blob: str
    commits: list[str]
    is_baseline: bool


@dataclass
class Ledger:
    pin: Pin | None = None
    nodes: dict[str, Node] = field(default_factory=dict)
    chain: list[Link] = field(default_factory=list)
    writes: dict[str, list[Record]] = field(default_factory=dict)
    refusals: dict[str, list[Record]] = field(default_factory=dict)

    @property
    def rewrite(self) -> Link | None:
        """The newest version that rewrote the history."""
        return next((link for link in reversed(self.chain) if link.is_baseline), None)

    @property
    def baseline(self) -> str | None:
        return self.rewrite.head if self.rewrite else None

    @property
    def has_purged_history(self) -> bool:
        """Whether somebody merged commits from before the rewrite back in."""
        return bool(self.baseline and sum(node.depth == 1 for node in self.nodes.values()) > 1)

    def add_commit(self, commit: str, parents: Iterable[str]) -> None:
        nodes = [self.nodes[parent] for parent in parents]
        number = len(self.nodes)
        floor = max((node.floor for node in nodes), default=0)
        above = 1 << (number - floor)
        for node in nodes:
            above |= node.above >> (floor - node.floor)
        unbroken = (~above & (above + 1)).bit_length() - 1
        depth = 1 + max((node.depth for node in nodes), default=0)
        self.nodes[commit] = Node(number, depth, floor + unbroken, above >> unbroken)

    def descends(self, commit: str, ancestor: str) -> bool:
        return ancestor in self.nodes and self.nodes[commit].descends_from(self.nodes[ancestor])

    def contains(self, commit: str, link: Link) -> bool:
        return any(self.descends(commit, adder) for adder in link.commits)

    def write(self, commit: str, path: str, entry: Entry | None, signer: str) -> None:
        insort(
            self.writes.setdefault(path, []),
            Record(self.nodes[commit].depth, commit, entry, signer),
        )

    def refuse(self, commit: str, path: str, entry: Entry | None, reason: str) -> None:
        self.refusals.setdefault(path, []).append(
            Record(self.nodes[commit].depth, commit, entry, reason)
        )

    def accepted_at(self, commit: str, path: str) -> Entry | None:
        """No write descends from the deepest one, so the deepest is the winner."""
        deepest_first = reversed(self.writes.get(path, []))
        return next((w.entry for w in deepest_first if self.descends(commit, w.commit)), None)

    def to_json(self) -> dict[str, Any]:
        # Hexadecimal, because a long branch makes `above` longer than JSON's integers may be.
        nodes = {id: [*node[:3], f"{node.above:x}"] for id, node in self.nodes.items()}
        return vars(self) | {"pin": str(self.pin), "nodes": nodes}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Ledger":
        nodes = {id: Node(n, d, f, int(a, 16)) for id, (n, d, f, a) in data["nodes"].items()}
        chain = [Link(*link) for link in data["chain"]]
        pin = Pin.parse(data["pin"])
        return cls(pin, nodes, chain, _records(data["writes"]), _records(data["refusals"]))


def _records(data: dict[str, list[Any]]) -> dict[str, list[Record]]:
    return {
        path: [Record(d, commit, entry and Entry(*entry), why) for d, commit, entry, why in rows]
        for path, rows in data.items()
    }
