"""Writing a new decision, and keeping the list of decisions true."""

import posixpath
import re
import time

from kdgit import files, resources
from kdgit.errors import KdgitError
from kdgit.governance import references
from kdgit.governance.repo import Repo
from kdgit.notes import compose
from kdgit.runtime import decisions
from kdgit.runtime.decisions import Decision

_START, _END = "<!-- kdgit adr index writes from here -->", "<!-- to here -->"
_BLOCK = re.compile(f"{_START}.*?{_END}", re.DOTALL)
# Not a sentence that only mentions one.
_ENTRY = re.compile(r"\s*(\||([-*+]|\d+\.)[\s*_`]+(\[|ADR[- ]?\d+[*_` ]*([-:.–—(\[]|$)))")


def file_of(repo: Repo) -> str | None:
    """None where the decisions are the sections of one file."""
    if (place := repo.log.place).endswith(".md"):
        return None
    names = (f"{place}.md", f"{place}/index.md", f"{place}/README.md")
    usual = names[0] if place.startswith(decisions.NOTES) else names[1]
    present = [name for name in names if repo.read(name)]
    return next((name for name in present if _entries(repo, name)), [*present, usual][0])


def problem(repo: Repo) -> str | None:
    """A list that another tool or a person keeps needs only to name the right decisions."""
    if not (file := file_of(repo)):
        return None
    if found := _BLOCK.search(repo.read(file)):
        return None if found[0] == _block(repo, file) else "it differs from the decisions"
    listed, present = set(_entries(repo, file).values()), {d.number for d in repo.log.decisions}
    if not listed and not (repo.read(file) and file.startswith(decisions.NOTES)):
        return None
    wrong = [f"it lacks {decisions.label(number)}" for number in sorted(present - listed)]
    wrong += [f"it lists {decisions.label(number)}" for number in sorted(listed - present)]
    return ", ".join(wrong) or None


def refresh(repo: Repo) -> bool:
    """Whether it changed. What people wrote around the list stays."""
    if not (file := file_of(repo)):
        return False
    old = repo.read(file)
    if _BLOCK.search(old):
        new = _BLOCK.sub(lambda _: _block(repo, file), old, 1)
    elif entries := _entries(repo, file):
        new = _amended(repo, file, entries)
    else:
        new = f"{old.rstrip() or '# Decisions'}\n\n{_block(repo, file)}\n"
    if new != old:
        _save(repo, file, new)
    return new != old


def add(repo: Repo, title: str) -> Decision:
    if not (title := " ".join(title.split())):
        raise KdgitError("A decision needs a title.", "State the decision in one line.")
    known, place = repo.log.decisions, repo.log.place
    number = max((each.number for each in known), default=0) + 1
    template = (resources.PACKAGES / "governance/files/decision.md").read_text("utf-8")
    text = template.format(name=decisions.label(number), title=title, date=time.strftime("%F"))
    if place.endswith(".md"):
        old = repo.read(place)
        marks = known[-1].text.partition(" ")[0] if known else "##"
        _save(repo, place, f"{old.rstrip()}\n\n{re.sub('(?m)^#', marks, text)}".lstrip())
    else:
        last = posixpath.basename(known[-1].file) if known else "ADR-000"
        prefix, digits = re.findall(r"(\D*)(\d+)", last)[0]
        _save(repo, f"{place}/{prefix}{number:0{len(digits)}}-{compose.slug(title)}.md", text)
    repo.log = decisions.Log(str(repo.root), repo.declared.settings)
    if problem(repo) or not known:
        refresh(repo)
    return repo.log.numbered([number])[0]


def _block(repo: Repo, file: str) -> str:
    rows = [f"| {' | '.join(_cells(file, each))} |" for each in repo.log.decisions]
    return "\n".join(
        [_START, "", "| Decision | Title | Status |", "|---|---|---|", *rows, "", _END]
    )


def _cells(file: str, decision: Decision) -> list[str]:
    target = posixpath.relpath(decision.file, posixpath.dirname(file) or ".").replace(" ", "%20")
    texts = (decision.title, references.status(decision))
    return [f"[{decision.name}]({target})", *(text.replace("|", r"\|") for text in texts)]


def _entries(repo: Repo, file: str) -> dict[int, int]:
    """The index of each row or item that stands for a decision, with its number."""
    text, found = repo.read(file), dict[int, int]()
    lines = text.split("\n")
    for each in references.in_text(repo, file, text):
        if not each.project and _ENTRY.match(lines[each.line - 1]):
            found.setdefault(each.line - 1, each.number)
    return found


def _amended(repo: Repo, file: str, entries: dict[int, int]) -> str:
    lines, last = repo.read(file).split("\n"), max(entries)
    for decision in (
        each for each in repo.log.decisions[::-1] if each.number not in entries.values()
    ):
        cells, like = _cells(file, decision), lines[last].strip()
        row = f"| {' | '.join((cells + [''] * 20)[: max(like.count('|') - 1, 1)])} |"
        lines.insert(
            last + 1, row if like[0] == "|" else f"{like.split()[0]} {' - '.join(cells[:2])}"
        )
    gone = {at for at, number in entries.items() if not repo.log.numbered([number])}
    return "\n".join(line for at, line in enumerate(lines) if at not in gone)


def _save(repo: Repo, file: str, text: str) -> None:
    """With the line ends and the byte order mark that the file had."""
    old = path.read_bytes() if (path := repo.root / file).exists() else b""
    if old.decode(errors="replace").encode() != old or (
        old.strip() and not repo.read(file).strip()
    ):
        raise KdgitError(f"{path} is not UTF-8 text, or is too large.", "Edit it by hand.")
    text = text.replace("\n", "\r\n") if b"\r\n" in old else text
    encoding = "utf-8-sig" if old.startswith(b"\xef\xbb\xbf") else "utf-8"
    files.replace_content(path, text.encode(encoding, "replace"), mode=0o644)
