"""Codex's apply_patch, as one Edit or Write for each file."""

from kdgit.runtime import disk
from kdgit.runtime.calls import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kdgit.runtime.wire import Event

_HEADINGS = ("*** Add File", "*** Update File", "*** Delete File", "*** Move to")


def calls(event: "Event", folder: str) -> list[Call]:
    found = files(str(event["tool_input"].get("command")))
    made = [
        _call(event, folder, head, disk.join(folder, path), lines) for head, path, lines in found
    ]
    return made or [Call(event, folder)]


def files(patch: str) -> list[tuple[str, str, list[str]]]:
    """Heading, path and lines."""
    found: list[tuple[str, str, list[str]]] = []
    for line in patch.split("\n"):
        heading, _, path = line.strip().partition(":")
        if heading in _HEADINGS:
            found.append((heading, path.strip(), []))
        elif found:
            found[-1][2].append(line.removesuffix("\r"))
    return found


def _call(event: "Event", folder: str, heading: str, path: str, lines: list[str]) -> Call:
    old, new = ("\n".join(x[1:] for x in lines if x[:1] in (sign, " ")) for sign in "-+")
    tool, given = "Edit", {"old_string": old, "new_string": new}
    if heading == _HEADINGS[0]:
        tool, given = "Write", {"content": f"{new}\n"}
    call = Call(event | {"tool_name": tool, "tool_input": given | {"file_path": path}}, folder)
    # A rule for either tool covers a patch, as Codex's own matchers have it.
    call.tools = (tool, "apply_patch", "Edit", "Write")
    return call
