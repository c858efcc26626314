"""Plans and contracts: the rows and sections that name decisions and files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kdgit.governance import references
from kdgit.governance.repo import Repo
from kdgit.runtime import decisions

PLANS = f"{decisions.NOTES}/plans.md"
_MOST_IN_A_RANGE = 100


class Record(NamedTuple):
    id: str
    title: str
    file: str
    line: int
    text: str
    status: str = ""
    numbers: tuple[int, ...] = ()
    paths: tuple[str, ...] = ()


def plans(repo: Repo) -> Iterator[Record]:
    """The rows of any table in plans.md that has a column for decisions."""
    headings: list[str] = []
    for number, line in enumerate(references.prose(repo.read(PLANS)).split("\n"), 1):
        cells = [cell.strip(" *`") for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
        if not line.lstrip().startswith("|"):
            headings = []
        elif not headings:
            headings = [re.sub(r"[^a-z].*", "", cell.lower()).removesuffix("s") for cell in cells]
        elif cells[0].strip(":-"):
            row = dict(zip(headings, cells, strict=False))
            title = row.get("plan") or row.get("title") or "".join(cells[1:2])
            cited = numbers(repo, row.get("adr") or row.get("decision") or "")
            yield Record(cells[0], title, PLANS, number, line.strip(), row.get("statu", ""), cited)


def contracts(repo: Repo) -> Iterator[Record]:
    """The sections of a file called contracts.md or …-contracts.md, with the paths they quote."""
    for file in (f for f in repo.files if re.search(r"(?i)(^|[/_-])contracts\.md$", f)):
        text = repo.read(file)
        for section in re.finditer(r"(?ms)^## +([^\n]*)\n(.*?)(?=^## |\Z)", text):
            quoted = re.findall(r"`([\w.*-]*[/.][\w./*-]+)(?::[^`]*)?`", section[2])
            id, title = re.findall(r"(\S+?)[:.]?(?:\s+[-–—]?\s*(.*))?$", section[1] or "?")[0]
            line = text.count("\n", 0, section.start()) + 1
            yield Record(id, title, file, line, section[0].strip(), paths=tuple(quoted))


def numbers(repo: Repo, cell: str) -> tuple[int, ...]:
    """Of this project, from a list such as `1, ADR-004, 7..9`."""
    found: list[int] = []
    for item in re.split(r"[,;]", re.sub(r"\]\([^)]*\)", "", cell)):
        if any(each.project for each in references.in_text(repo, PLANS, item)):
            continue
        for first, last in re.findall(r"(\d{1,6})(?: ?(?:\.\.|[-–]) ?(?:ADR-?)?(\d{1,6}))?", item):
            found += range(int(first), int(last or first) + 1)[:_MOST_IN_A_RANGE]
    return tuple(found)
