"""What a folder of code declares: which decisions govern which paths, and its commands.

That comes from its own .claude/adr_map.json and .claude/commands.json, and from project.toml.
"""

from kdgit.runtime import disk, project, wire
from kdgit.runtime.calls import is_like

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kdgit.runtime.calls import Call
    from kdgit.runtime.scope import Place

    Rule = tuple[list[str], list[int], str]
    """Patterns, the numbers of decisions, and a topic."""

MAP, COMMANDS = FILES = (".claude/adr_map.json", ".claude/commands.json")


class Governed:
    def __init__(self, root: str, settings: "dict[str, Any]") -> None:
        self.root = root
        self.settings = settings
        """The table `governance` of project.toml."""
        self.problems: list[str] = []
        """A file that cannot be read declares nothing."""
        self.map = self._document(MAP)
        self.rules = [*map(_rule, settings.get("rules", []))]
        flat = [{"paths": k, "adrs": v} for k, v in self.map.items() if isinstance(v, list)]
        listed = self.map.get("rules", flat)
        for number, entry in enumerate(listed if isinstance(listed, list) else [{}], 1):
            try:
                self.rules.append(_rule(entry))
            except (LookupError, TypeError, ValueError):
                self.problems.append(f'rule {number} of {MAP} needs "paths", and numbers as "adrs"')

    def numbers(self, path: str) -> list[int]:
        """Of the decisions that govern a path from the root."""
        found = (ns for patterns, ns, _ in self.rules if any(covers(p, path) for p in patterns))
        return sorted({number for numbers in found for number in numbers})

    def relative(self, path: str) -> str:
        return path.removeprefix(self.root).lstrip("/")

    def commands(self) -> tuple[dict[str, str], list[str]]:
        """The pinned commands with the form that each must take, and the evidence commands."""
        own = self._document(COMMANDS)
        pinned, whole = own.get("pinned") or {}, own.get("evidence_commands") or []
        if not (isinstance(pinned, dict) and isinstance(whole, list)):
            self.problems.append(f'{COMMANDS} needs an object "pinned", a list "evidence_commands"')
            pinned, whole = {}, []
        pinned = {**pinned, **self.settings.get("pinned", {})}
        whole = [*whole, *self.settings.get("evidence_commands", [])]
        return (
            {key: str(form) for key, form in pinned.items() if key.split() and str(form).split()},
            [str(command) for command in whole if str(command).split()],
        )

    def _document(self, name: str) -> "dict[str, Any]":
        if not (text := disk.read(f"{self.root}/{name}")):
            return {}
        try:
            return wire.loads(text.encode(errors="surrogateescape"))
        except ValueError:
            self.problems.append(f"{name} is not a valid JSON object")
            return {}


def around(place: "Place", folder: str) -> list[Governed]:
    """Nothing for a folder that is neither this session's nor one of the team's projects."""
    folder = disk.resolve(folder)
    owner, name, top = project.identify(folder, [place.team])
    if not owner and not disk.is_within(folder, place.root):
        return []
    settings = place.team["projects"].get(name, {}).get("governance", {})
    return within(top if owner else place.root, folder, settings)


def within(top: str, folder: str, settings: "dict[str, Any]") -> list[Governed]:
    """The innermost first. A part of a large repo may add files of its own."""
    parts = []
    while len(folder) > len(top):
        if any(disk.age(f"{folder}/{name}") < float("inf") for name in FILES):
            parts.append(Governed(folder, {}))
        folder = folder.rpartition("/")[0]
    return [*parts, Governed(top, settings)]


def may_concern(place: "Place", call: "Call") -> bool:
    if not call.edits or not call.paths:
        return True
    return (path := call.paths[-1]).endswith(FILES) or any(
        folder.problems or folder.numbers(folder.relative(path))
        for folder in around(place, path.rpartition("/")[0] or "/")
    )


def may_name_a_declared_command(place: "Place", call: "Call") -> bool:
    words = call.words()
    entered = [word for before, word in zip(words, words[1:]) if before == "cd"]  # noqa: B905, RUF007
    names = {word.rpartition("/")[2] for word in words}
    for path in ["", *entered[:3]]:
        for folder in around(place, disk.join(call.folder, path)):
            pinned, whole = folder.commands()
            declared = {each.split()[0].rpartition("/")[2] for each in (*pinned, *whole)}
            if folder.problems or declared & names:
                return True
    return False


def covers(pattern: str, path: str) -> bool:
    """From the root. `*` and `?` stay within a name, and a folder stands for all that is in it."""
    return _covers(parts_of(pattern), path.split("/"))


def parts_of(pattern: str) -> list[str]:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    # As in src/**.py.
    return [p for x in parts for p in (["**", x[1:]] if x[:2] == "**" and x[2:] else [x])]


def _covers(parts: list[str], names: list[str]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {at + 1 for at in reached if names[at:] and _fits(names[at], part)}):
            return False
    return len(names) in reached or not parts or "*" not in parts[-1]


def _fits(name: str, part: str) -> bool:
    if "?" not in part:
        return is_like(name, part)
    from fnmatch import fnmatchcase

    return fnmatchcase(name, part.replace("[", "[[]"))


def _rule(entry: "dict[str, Any]") -> "Rule":
    paths, adrs = (v if isinstance(v := entry[k], list) else [v] for k in ("paths", "adrs"))
    numbers = [int(str(number).upper().removeprefix("ADR").lstrip("- ")) for number in adrs]
    patterns = [each for path in paths if path for each in disk.alternatives(str(path))]
    return patterns, numbers, str(entry.get("topic", ""))
