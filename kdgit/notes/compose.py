"""The text and the name of a new note, and one changed field of an old one."""

import json
import re
import unicodedata
from collections.abc import Mapping

from kdgit.errors import KdgitError

_LONGEST_SLUG = 60
_MARK = b"\xef\xbb\xbf"
_HEADER = re.compile(
    rb"(?sm)\A((?:\xef\xbb\xbf)?\s*---+[ \t]*\r?\n)(?=\s*(?:[^\n]*:|#|---))(.*?)^(?=---|\.\.\.)"
)


def slug(title: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower().replace("'", ""))
    name = "-".join(words)
    if not name:
        raise KdgitError("The title has no letters or digits to name the note by.", "Give --id.")
    if len(name) > _LONGEST_SLUG:
        name = name[: _LONGEST_SLUG + 1].rpartition("-")[0] or name[:_LONGEST_SLUG]
    return name


def compose(title: str, body: bytes, fields: Mapping[str, str | list[str] | None]) -> bytes:
    # JSON strings and lists are valid YAML, so any other tool reads these too.
    lines = [f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items() if v]
    header = f"---\n{''.join(lines)}---\n" if lines else ""
    opening = f"{header}# {' '.join(title.split())}\n".encode(errors="surrogateescape")
    body = body.removeprefix(_MARK).strip(b"\r\n")
    return opening + (b"\n" + body + b"\n" if body else b"")


def with_field(data: bytes, key: str, value: str | list[str]) -> bytes:
    """An empty value removes the field. Every other byte stays."""
    end = b"\r\n" if b"\r\n" in data else b"\n"
    line = f"{key}: {json.dumps(value, ensure_ascii=False)}".encode() + end if value else b""
    if found := _HEADER.match(data):
        old = rb"(?im)^%s[ \t]*:.*\n(?:[ \t\]-].*\n)*" % key.encode()
        if kept := re.sub(old, b"", found[2]) + line:
            return found[1] + kept + data[found.end() :]
        return data[found.end() :].partition(b"\n")[2]
    mark = _MARK * data.startswith(_MARK)
    return mark + (b"---" + end + line + b"---" + end) * bool(line) + data.removeprefix(_MARK)
