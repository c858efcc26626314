"""Writing the site into a folder: only the pages that have changed, and over nobody's files."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from kdgit import __version__, files, resources
from kdgit.errors import KdgitError
from kdgit.site import cores, front, pages, search_index
from kdgit.site.library import Library
from kdgit.site.pages import Page, Pages, Site
from kdgit.site.source import Source, digest
from kdgit.trust import paths

WORDS = "search/words"
_RECORD = ".kdgit-site"


class Built(NamedTuple):
    notes: int
    files: int
    written: int


class Record:
    """What a folder holds: each file with its key, and each team's cards."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._basis = _basis()
        stored: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            stored = orjson.loads((folder / _RECORD).read_bytes())
        self.keys: dict[str, str | None] = stored.get("keys", {})
        self._cards: dict[str, dict[str, Any]] = stored.get("cards", {})
        self._old_teams = set(self._cards)
        # A build that was cut off has left its mark, and none of its work is believed.
        if stored.get("basis") != self._basis or (folder / f"{_RECORD}.busy").exists():
            self.keys, self._cards = dict.fromkeys(self.keys), {}

    def begin(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{_RECORD}.busy").touch()

    def library(self, source: Source, below: str) -> Library:
        words = self._folder / below / WORDS
        if below not in self._cards or not search_index.is_whole(words):
            shutil.rmtree(words, ignore_errors=True)
            self._cards[below] = {}
        self._old_teams.discard(below)
        library = Library(source, self._cards[below])
        library.update(words)
        return library

    def save(self, *, is_done: bool) -> None:
        for below in self._old_teams:
            self._cards.pop(below, None)
            if not paths.problem(f"{below}{WORDS}"):
                shutil.rmtree(self._folder / below / WORDS, ignore_errors=True)
        stored = {"basis": self._basis, "keys": self.keys, "cards": self._cards}
        files.write_atomic(self._folder / _RECORD, orjson.dumps(stored), mode=0o644, durable=False)
        if is_done:
            (self._folder / f"{_RECORD}.busy").unlink()


def build(sources: Sequence[Source], folder: Path) -> Built:
    if folder.is_file() or (
        not any(folder.glob(f"{_RECORD}*"))
        and any(each.name != ".git" for each in folder.glob("*"))
    ):
        raise KdgitError(
            f"{folder} holds files that are not a kdgit site.", "Name an empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with files.locked_if_free(folder) as is_free:
        if not is_free:
            raise KdgitError(
                f"Another kdgit is building in {folder}.", "Try again when it is done."
            )
        (record := Record(folder)).begin()
        sites = [Site(record.library(each, below), below) for each, below in placed(sources)]
        written = _write(folder, record, wanted := whole(sites), sources)
    return Built(sum(len(site.library.cards) for site in sites), len(wanted), written)


def placed(sources: Sequence[Source]) -> list[tuple[Source, str]]:
    """Each with its folder. One team has the top to itself."""
    names = [pages.slug(source.name) for source in sources]
    folders = [f"team-{name}{f'-{n}' * (name in names[:n])}/" for n, name in enumerate(names)]
    return list(zip(sources, folders if sources[1:] else [""], strict=True))


def whole(sites: Sequence[Site]) -> Pages:
    found = assets()
    for site in sites:
        found |= {site.folder + path: page for path, page in front.all_pages(site).items()}
    return found | ({"index.html": Page(None, partial(side_by_side, sites))} if sites[1:] else {})


def side_by_side(sites: Sequence[Site]) -> bytes:
    frame = {"path": "", "root": "", "top": "", "team": None, "is_live": sites[0].source.is_live}
    return pages.render("teams", frame | {"teams": list(map(front.summary, sites))})


def assets() -> Pages:
    found = [file for file in (resources.SITE / "assets").rglob("*") if file.is_file()]
    copies = {
        file.relative_to(resources.SITE).as_posix(): Page("", file.read_bytes) for file in found
    }
    # Without it GitHub Pages leaves out _company.
    return copies | {".nojekyll": Page("", bytes)}


def _write(folder: Path, record: Record, wanted: Pages, sources: Sequence[Source]) -> int:
    def write(path: str) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(wanted[path].draw())

    def reopen() -> None:
        for source in sources:
            source.reopen()

    present = {f"{place}/{name}" for place, _, names in os.walk(folder) for name in names}
    due = [
        path
        for path, page in wanted.items()
        if page.key is None
        or page.key != record.keys.get(path)
        or f"{folder}/{path}" not in present
    ]
    for path in (path for path in record.keys.keys() - wanted.keys() if not paths.problem(path)):
        (folder / path).unlink(missing_ok=True)
        files.remove_empty_parents(folder / path, folder)
    has_new = bool(wanted.keys() - record.keys.keys())
    record.keys = {path: page.key for path, page in wanted.items()}
    if has_new:  # So that they are known, should this build be cut off.
        record.save(is_done=False)
    written = sum(1 for _ in cores.mapped(write, due, "Writing pages", reopen))
    record.save(is_done=True)
    return written


def _basis() -> str:
    """Pages that another kdgit drew are drawn again."""
    own = [*resources.SITE.rglob("*"), *Path(__file__).parent.glob("*.py")]
    return digest(__version__, [files.stamp(file) for file in sorted(own)])
