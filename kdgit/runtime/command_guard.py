"""Pinned commands must take their form, and evidence commands must be seen whole."""

from kdgit.runtime import checks, disk, governed, verdicts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kdgit.runtime.calls import Call
    from kdgit.runtime.command import Command
    from kdgit.runtime.scope import Place
    from kdgit.runtime.turn import Turn

_CUTS = {"sed": {"-n", "--quiet"}, **{name: {"-m", "--max-count"} for name in ("grep", "rg")}}


def check(turn: "Turn", place: "Place", call: "Call") -> None:
    commands, found = call.commands(place), dict[str, str]()
    in_form: list[Command] = []
    for command in commands:
        if not (folder := governed.around(place, command.folder)):
            continue
        pinned, whole = folder.commands()
        if folder.problems:
            from kdgit.runtime import read_gate

            read_gate.report_problems(turn, place, checks.COMMANDS, folder)
        named = [key for key in pinned if _starts_with(command, key, folder.root)]
        key = max(named, key=len, default="")
        if any(_is_form(command, form, folder.root) for form in pinned.values()):
            in_form.append(command)
        elif key and not any(_runs(outer, command) for outer in in_form):
            found[key] = f"This repo pins `{key}`. Run `{pinned[key]}` in its place."
        for source in command.fed_by if _cuts(command) else []:
            for key in (key for key in whole if _starts_with(source, key, folder.root)):
                found[key] = (
                    f"The whole output of `{key}` is the evidence, and `{command.program}` would "
                    "cut it. A line that is missing from a part proves nothing. Run it uncut."
                )
    if found:
        text = " ".join(found.values())
        verdicts.refuse(turn, place, checks.COMMANDS, text, subject=", ".join(found))


def _starts_with(command: "Command", text: str, root: str) -> bool:
    """A bare name means that program wherever it lies; a path, the file from the root."""
    first, *rest = text.split()
    same = _is_file(command, first, root) if "/" in first else command.program == first
    return same and command.words[1 : 1 + len(rest)] == rest


def _is_form(command: "Command", form: str, root: str) -> bool:
    first, *rest = form.split()
    same = command.words[0] == first or ("/" in first and _is_file(command, first, root))
    return same and command.words[1 : 1 + len(rest)] == rest


def _is_file(command: "Command", path: str, root: str) -> bool:
    """Links are not followed: a virtual environment's Python is one to the system's."""
    written = command.words[0].replace("$PWD", ".")
    places = disk.join(disk.resolve(command.folder), written), disk.join(root, path)
    return len({disk.resolve(each, follow_links=False) for each in places}) == 1


def _runs(outer: "Command", inner: "Command") -> bool:
    """As `uv run pytest` does `pytest`."""
    return len(outer.words) > len(inner.words) and outer.words[-len(inner.words) :] == inner.words


def _cuts(command: "Command") -> bool:
    options = _CUTS.get(command.program, set())
    return command.program in ("head", "tail") or not options.isdisjoint(command.options)
