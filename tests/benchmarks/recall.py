"""Recall's quality beside a plain FTS5 baseline: python -m tests.benchmarks.recall"""

import json
import math
import re
import sqlite3
from pathlib import Path

from kdgit.runtime import recall, snapshot, vocabulary, words
from tests.benchmarks import corpus

PROMPTS = Path(__file__).parent / "prompts"


def collections():
    """Each name with its teams; a team is its notes and its prompts."""
    til = corpus.til()
    yield "til, 60 prompts", [(til, corpus.rows(corpus.DATA / "prompts/prompts.jsonl"))]
    for name in ("clinc150-silence", "hadoop-dups"):
        yield name, [corpus.public_benchmark(name)]
    lessons = corpus.markdown(corpus.DATA / "lessons/compound-engineering")
    yield "lessons, tuning", [(lessons, corpus.rows(PROMPTS / "lessons-tuning.jsonl"))]
    for use in ("tuning", "held-out"):
        prompts = corpus.rows(PROMPTS / f"til-{use}.jsonl")
        yield f"til, {use}", [(til, prompts)]
        teams = [
            ({name: text.encode() for name, text in team["notes"].items()}, team["prompts"])
            for team in json.loads((PROMPTS / f"teams-{use}.json").read_text())
        ]
        yield f"small teams, {use}", teams
        if use == "held-out":
            yield "  its teams of one note", [team for team in teams if len(team[0]) == 1]
            yield (
                "til's long prompts, held-out",
                [(til, [p for p in prompts if p["kind"] == "long"])],
            )


class Kdgit:
    """Imports each collection as a project of a real team."""

    def __init__(self, world):
        self.admin = world.found()
        self.projects = {}

    def __call__(self, notes):
        key = hash(tuple(notes.items()))
        if key not in self.projects:
            self.projects[key] = f"p{len(self.projects)}"
            self.admin.import_notes(notes, "--allow-secret", project=self.projects[key])
        team, project = snapshot.load(str(self.admin.team)), self.projects[key]

        def answer(prompt):
            lists = recall.rank(team, project, prompt, 10), recall.recall(team, project, prompt)
            return [[f"{hit.id.partition('/')[2]}.md" for hit in hits] for hits in lists]

        return answer


def baseline(notes):
    """FTS5's BM25, stop words at half weight, scaled by prompt length, given above 1.56."""
    names, database = list(notes), sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(title, folder, body, tokenize=porter)")
    for name, data in notes.items():
        title, _, body = re.sub(r"(?s)\A---.*?\n---\s*", "", data.decode()).partition("\n")
        fields = (title, name.rpartition("/")[0], body)
        database.execute(
            "INSERT INTO t VALUES (?, ?, ?)", [" ".join(words.terms(f)) for f in fields]
        )
    unit = math.log((len(names) - 0.5) / 1.5)

    def answer(prompt):
        scores, mass = {}, 0
        for word in set(words.terms(prompt)):
            query = "SELECT rowid, -bm25(t, 2, 2, 1) FROM t WHERE t MATCH ?"
            found = database.execute(query, (f'"{word}"',)).fetchall()
            stop = word in vocabulary.STOP
            idf = math.log((len(names) - len(found) + 0.5) / (len(found) + 0.5))
            mass += 0 if stop else max(0, min(unit, idf))
            for row, score in found:
                scores[names[row - 1]] = scores.get(names[row - 1], 0) + score / (1 + stop)
        best = sorted(scores, key=scores.get, reverse=True)[:10]
        needed = 1.56 * unit * max(1, mass / unit) ** 0.25 if unit > 0 else math.inf
        return best, [name for name in best[:3] if scores[name] > needed]

    return answer


def measure(system, teams):
    hits, silences, gains = [], [], []
    for notes, prompts in teams:
        answer = system(notes)
        for row in prompts:
            ranked, given = answer(row["prompt"])
            if wanted := set(row["relevant"]):
                hits.append(bool(wanted.intersection(given)))
                gains.append(
                    _gain([name in wanted for name in ranked]) / _gain([True] * len(wanted))
                )
            else:
                silences.append(not given)
    return (
        f"{sum(hits)}/{len(hits)} | {sum(silences)}/{len(silences)} | {sum(gains) / len(gains):.3f}"
    )


def _gain(relevant):
    return sum(right / math.log2(place + 2) for place, right in enumerate(relevant[:10]))


if __name__ == "__main__":
    with corpus.scratch_world() as world:
        kdgit = Kdgit(world)
        print("| Set | Hits | Silent | nDCG@10 | Baseline hits | Silent | nDCG@10 |")
        for name, teams in collections():
            print(f"| {name} | {measure(kdgit, teams)} | {measure(baseline, teams)} |", flush=True)
