"""The public data that the benchmarks read from ../shared."""

import csv
import json
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.machines import SHARED, World, clean_environment, stop_daemons

DATA = SHARED / "data"


@contextmanager
def scratch_world(needs_data=True):
    if needs_data and not DATA.is_dir():
        sys.exit(f"The benchmarks need the data in {DATA}; docs/performance.md lists it.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(clean_environment(Path(folder, "nobody")))
        try:
            yield World(Path(folder).resolve())
        finally:
            stop_daemons(Path(folder).resolve())


def rows(file):
    return [json.loads(line) for line in file.read_text().split("\n") if line]


def markdown(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes() for file in sorted(folder.rglob("*.md"))
    }


def til():
    return markdown(DATA / "notes/jbranchaud-til")


def public_benchmark(name):
    """Notes as files, and prompts with the files that answer them."""
    folder = DATA / "bench" / name
    notes = {
        f"{n['id']}.md": f"# {n['title']}\n\n{n['text']}".encode()
        for n in rows(folder / "notes.jsonl")
    }
    _, *labels = csv.reader((folder / "qrels.tsv").read_text().splitlines(), delimiter="\t")
    prompts = [
        {"prompt": q["text"], "relevant": [f"{note}.md" for id, note, _ in labels if id == q["id"]]}
        for q in rows(folder / "queries.jsonl")
    ]
    return notes, prompts
