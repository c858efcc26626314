"""JSON in and out through the C half of the json module, which loads without `re`."""

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(data: bytes) -> "dict[str, Any]":
    options: Any = _Options()
    try:
        value, _ = _json.make_scanner(options)(
            data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0
        )
    except (StopIteration, SystemError):
        # The scanner finds its own error class only if the json package is loaded.
        value = None
    if not isinstance(value, dict):
        raise ValueError("the hook's input is not a JSON object")
    return value


def answer(event: str, fields: dict[str, str]) -> str:
    quote = _json.encode_basestring_ascii
    pairs = (f"{quote(k)}: {quote(v)}" for k, v in ({"hookEventName": event} | fields).items())
    return '{"hookSpecificOutput": {' + ", ".join(pairs) + "}}\n"
