"""Which issue a request was for."""

import re
from collections import Counter
from functools import lru_cache

_NO_TRACKERS = "ADR|AES|CVE|CWE|GPT|HTTP|IEEE|ISO|PEP|RFC|RSA|SHA|TLS|UTC|UTF|WCAG"
_KEYED = rf"(?!(?:{_NO_TRACKERS})-)[A-Z][A-Z0-9]{{1,9}}-\d{{1,7}}(?![\d.]\d|[A-Za-z])"
_COMMAND = re.compile(rf"/([\w:-]+)\s+({_KEYED}|[A-Za-z]{{1,3}}\d{{1,7}}|#?\d{{1,7}})(?:\s|$)")
_OF_AN_ISSUE = re.compile(r"(?:^|:)arc$|issue|ticket")
_ARC_BRANCH = re.compile(r"(?:^|/)arc/([A-Za-z]{0,3})(\d{1,7})(?!\d)")
_ARC_FOLDER = re.compile(r"/arc-([A-Za-z]{1,3})(\d{1,7})(?![^/_-])")
_IN_A_NAME = re.compile(rf"(?<![A-Za-z0-9]){_KEYED}")
_NUMBERED = re.compile(
    r"(?:^|/)(?:(?:issues?|gh)[-_/]?(\d{1,7})(?![^_-])|(?!20[2-3]\d\D)(\d{1,6})[-_][A-Za-z])"
)
_MENTION = re.compile(rf"\b(?:[Bb]\d{{3,6}}|{_KEYED})\b")
_SIGN_OF_ONE = re.compile(r"[-Bb]\d")
_LONGEST = 20
_FEWEST_MENTIONS = 10
_MOST_KEPT = 200


def of_command(prompt: str) -> str:
    if not (found := _COMMAND.match(prompt)):
        return ""
    name, id = found.groups()
    if not _OF_AN_ISSUE.search(name):
        return id if re.fullmatch(rf"{_KEYED}|#\d+", id) else ""
    return ("B" if name.endswith("arc") else "#") * id.isdecimal() + id.upper()


@lru_cache(maxsize=256)
def of_place(branch: str, folder: str) -> str:
    for arc, name in ((_ARC_BRANCH, branch), (_ARC_FOLDER, folder)):
        if found := arc.search(name):
            return (found[1].upper() or "B") + found[2]
        if found := _IN_A_NAME.search(name if name is branch else name.rpartition("/")[2]):
            return found[0]
        if name is branch and (found := _NUMBERED.search(branch)):
            return f"#{found[1] or found[2]}"
    return ""


def with_mentions(counts: dict[str, int], text: str) -> dict[str, int]:
    """Rare ones are folded into the key "", so that a pasted list stays small."""
    tally = Counter(counts)
    # Looking only around digits is five times as fast.
    for sign in _SIGN_OF_ONE.finditer(text):
        near = _MENTION.finditer(text, max(0, (at := sign.start()) - _LONGEST), at + _LONGEST)
        tally.update(found[0].upper() for found in near if found.start() <= at < found.end())
    kept = Counter(dict(tally.most_common(_MOST_KEPT)))
    kept[""] += tally.total() - kept.total()
    return dict(kept)


def guess(counts: dict[str, int]) -> str:
    least = max(_FEWEST_MENTIONS, sum(counts.values()) / 2)
    return next((id for id, count in counts.items() if id and count >= least), "")
