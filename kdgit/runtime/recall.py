"""Which notes a prompt calls for, if any. docs/recall.md explains the two numbers."""

from math import log

from kdgit.runtime import catalog, prompts, snapshot, vocabulary, words
from kdgit.runtime.excerpt import excerpt
from kdgit.runtime.project import COMPANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

    from kdgit.runtime.snapshot import Snapshot

MOST_NOTES = 3
THRESHOLD = 1.23

_IMAGINED_NOTES = 20
"""Ordinary notes that are thought of as added to the team's, so that one note has statistics."""
_SMALL_TEAM_BONUS = 0.5
_TITLE_BONUS = 1.0
_STOP_WEIGHT = 0.5
_CANDIDATES = 20
_POSTINGS_BUDGET = 3_000

# For each class of word: the share of ordinary notes that hold it, and its weight in a fit.
_STOP = (0.5, 0.0)
_EVERYDAY = (0.15, 0.7)
_TECHNICAL = (0.15, 1.0)
_SPECIFIC = (0.002, 1.0)


class Hit:
    def __init__(self, team: "Snapshot", id: str, title: str, description: str) -> None:
        self.id = id
        self.title = title
        self.description = description
        self.file = snapshot.note_file(team, id)
        self.excerpt = ""
        self.matched: list[str] = []
        self.score = 0.0
        """Orders the notes."""
        self.fit = 0.0
        """Decides between giving this note and silence."""


class _Term:
    def __init__(self, word: str, stem: str, holders: int, notes: int) -> None:
        forms = (word, stem, f"{stem}e")
        if word in vocabulary.STOP:
            share, self.weight = _STOP
        elif not vocabulary.EVERYDAY.isdisjoint(forms):
            share, self.weight = _EVERYDAY
        else:
            share, self.weight = _SPECIFIC if vocabulary.TECHNICAL.isdisjoint(forms) else _TECHNICAL
        if word.isdigit() and len(word) < 3:
            self.weight = 0.3
        self.word = word
        self.holders = holders
        self.rarity = -log((holders + _IMAGINED_NOTES * share) / (notes + _IMAGINED_NOTES))


def recall(team: "Snapshot", project: str, prompt: str) -> list[Hit]:
    """What the prompt hook gives."""
    hits = rank(team, project, prompt, team["recall_limit"])
    return [hit for hit in hits if hit.fit > team["recall_threshold"]]


def rank(team: "Snapshot", project: str, prompt: str, limit: int) -> list[Hit]:
    """The project's and the company's best notes, fitting or not."""
    asked = list(dict.fromkeys(words.terms(prompts.typed_text(prompt))))
    if not limit or all(word in vocabulary.STOP for word in asked):
        return []
    database = catalog.connect(team)
    try:
        return _Ranking(database, (project, COMPANY), asked).best(team, limit)
    finally:
        database.close()


class _Ranking:
    """Notes of other projects count for nothing here, not even in the statistics."""

    def __init__(self, database: "Connection", projects: tuple[str, str], asked: list[str]) -> None:
        self.database = database
        found = database.execute(
            "SELECT number, notes FROM projects WHERE name IN (?, ?)", projects
        )
        sizes = dict(found.fetchall())
        self.projects = ",".join(map(str, sizes))
        notes = sum(sizes.values())
        # Where two words share a stem, as "us" and "use" do, the telling one is kept.
        stems = catalog.stems(sorted(asked, key=lambda word: word not in vocabulary.STOP))
        spelled = {stem: word for word, stem in stems.items()}
        holders = dict(self._rows("stem, sum(notes) FROM stems", list(spelled), "GROUP BY stem"))
        self.terms = {s: _Term(word, s, holders.get(s, 0), notes) for s, word in spelled.items()}
        self.unit = _Term("", "", 1, notes).rarity
        self.scale = self._scale(notes)

    def best(self, team: "Snapshot", limit: int) -> list[Hit]:
        numbers = ",".join(map(str, self._candidates(max(limit, _CANDIDATES))))
        known = [stem for stem, term in self.terms.items() if term.holders]
        scores: dict[int, float] = {}
        evidence: dict[int, dict[str, float]] = {}
        columns = "note, stem, strength, title_share FROM postings"
        for note, stem, strength, share in self._rows(columns, known, f"AND note IN ({numbers})"):
            term = self.terms[stem]
            worth = term.rarity * strength / self.unit
            scores[note] = (
                scores.get(note, 0)
                + worth * (1 if term.weight else _STOP_WEIGHT)
                + _TITLE_BONUS * share
            )
            if term.weight:
                evidence.setdefault(note, {})[stem] = worth * term.weight
        hits = []
        for note in self._best_of(scores, limit):
            query = "SELECT id, title, description, body FROM notes WHERE number = ?"
            id, title, description, body = self.database.execute(query, (note,)).fetchone()
            hit = Hit(team, id, title, description)
            ordered = sorted(evidence[note], key=lambda stem: (-evidence[note][stem], stem))
            hit.matched = [self.terms[stem].word for stem in ordered]
            hit.score = scores[note] * self.scale
            hit.fit = sum(evidence[note].values()) * self.scale
            hit.excerpt = excerpt(body, description, evidence[note])
            hits.append(hit)
        return hits

    def _scale(self, notes: int) -> float:
        """The more a prompt says, the more of it matches some note by chance."""
        inexperience = _IMAGINED_NOTES / (notes + _IMAGINED_NOTES)
        # A word that none of many notes holds says that the prompt is about something else.
        mass = sum(
            term.rarity * term.weight * (1 if term.holders else 2 - inexperience)
            for term in self.terms.values()
        )
        return float(
            (1 + _SMALL_TEAM_BONUS * inexperience**2) / max(1, mass / self.unit) ** (1 / 3)
        )

    def _candidates(self, count: int) -> list[int]:
        """The best notes by the rarest words alone, which bounds the work for any prompt."""
        telling = {stem: t for stem, t in self.terms.items() if t.holders and t.weight}
        scores: dict[int, float] = {}
        budget = _POSTINGS_BUDGET
        for stem in sorted(telling, key=lambda stem: (telling[stem].holders, stem)):
            term = telling[stem]
            budget -= term.holders
            if budget < 0 and scores:
                break
            for note, strength in self._rows("note, strength FROM postings", [stem]):
                scores[note] = scores.get(note, 0) + term.rarity * term.weight * strength
        return self._best_of(scores, count)

    def _best_of(self, scores: dict[int, float], count: int) -> list[int]:
        return sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]

    def _rows(self, columns: str, stems: list[str], rest: str = "") -> "list[Any]":
        marks = ",".join("?" * len(stems))
        query = f"SELECT {columns} WHERE project IN ({self.projects}) AND stem IN ({marks}) {rest}"
        return self.database.execute(query, stems).fetchall()
