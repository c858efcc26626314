"""What a pull request's body must say."""

import re
from collections.abc import Iterator
from typing import Any

from arc_repo import TICKET

_KEYWORD = r"(?i:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)"
_CLOSING = re.compile(rf"(?m)^[ \t]*(?i:closes|fixes|resolves):? +(#\d+|{TICKET})\.?[ \t\r]*$")
_LOOSE = re.compile(rf"(?m)^[ \t]*(?i:closes):? +{TICKET}.*")
_STRAY = re.compile(rf"\b{_KEYWORD}:? +#\d+")


def closed(body: str) -> list[str]:
    return _CLOSING.findall(body)


def problems(body: str, files: list[str], settings: dict[str, Any]) -> Iterator[str]:
    """`settings` is `pr` of project.json."""
    if stray := _STRAY.search(_CLOSING.sub("", body)):
        yield f'"{stray[0]}" would act on that issue. Reword it, or give it a line of its own.'
    if loose := _LOOSE.search(_CLOSING.sub("", body)):
        yield f'"{loose[0]}" closes nothing. Give each ticket a line that says only "Closes ID".'
    if not closed(body):
        return
    wanted = [
        each if isinstance(each, dict) else {"name": each} for each in settings.get("bodyLines", [])
    ]
    for line in [{"name": "Docs", "paths": settings.get("docsPaths", [])}, *wanted]:
        yield from _of_a_line(body, files, line["name"], line.get("paths", []))


def _of_a_line(body: str, files: list[str], name: str, patterns: list[str]) -> Iterator[str]:
    if not (found := re.search(rf"(?im)^{re.escape(name)}:[ \t]*(\S.*)", body)):
        yield f'It closes a ticket, so it needs a line "{name}: …".'
        return
    touched = [file for file in files if any(re.search(each, file) for each in patterns)]
    if re.match(r"(?i)none\b", answer := found[1]):
        if touched:
            yield f'"{name}: none", but the branch changes {touched[0]}.'
        if name == "Docs" and len(re.findall(r"\w+", answer)) < 4:
            yield '"Docs: none" needs a reason of three words or more.'
    elif patterns and not touched:
        yield f'"{name}:" names something, but the branch changes no such file.'
    elif patterns and name == "Docs":
        named = re.findall(r"[\w./-]*[/.][\w./-]*\w", answer)
        for file in [each for each in named if each not in touched] if named else [answer.strip()]:
            yield f'"Docs:" names {file}, which is not a docs file that the branch changes.'
