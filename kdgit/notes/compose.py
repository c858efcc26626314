"""The text and the name of a new note."""

import json
import re
import unicodedata
from collections.abc import Mapping

from kdgit.errors import KdgitError

_LONGEST_SLUG = 60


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
    body = body.removeprefix(b"\xef\xbb\xbf").strip(b"\r\n")
    return opening + (b"\n" + body + b"\n" if body else b"")
