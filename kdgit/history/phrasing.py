"""People's words as FTS5 takes them, and the part of a text that has them."""

import re

from kdgit.runtime import vocabulary, words

MOST_TERMS = 12
_SNIPPET = 220
_TERM = re.compile(r'"([^"]+)"|(\S+)')


def spaced(text: str) -> str:
    """FTS5 would take a whole sentence of a script without spaces as one word."""
    if text.isascii():
        return text
    unspaced = "".join(f"{low}-{high}" for low, high in words.UNSPACED)
    return re.sub(f"[{unspaced}]", r" \g<0> ", text)


def terms(query: str) -> list[str]:
    """Words and "phrases". Nothing in a query is syntax, but for a * at the end of a word."""
    found = [phrase or word for phrase, word in _TERM.findall(query)]
    found = [term for term in dict.fromkeys(found) if any(map(str.isalnum, term))]
    telling = [term for term in found if term.lower().strip("?.,!") not in vocabulary.STOP]
    return (telling or found)[:MOST_TERMS]


def expression(term: str) -> str:
    inner = spaced(term).encode(errors="replace").decode().replace('"', " ").replace("\0", " ")
    return f'"{inner}"' + "*" * term.endswith("*")


def snippet(text: str, terms: list[str]) -> str:
    text = " ".join(text.split())
    lowered, wanted = text.lower(), [term.lower().strip('*?.,!"') for term in terms]
    # The index stems, so a word may be there only in its beginning.
    tried = wanted + [term[: max(4, len(term) - 3)] for term in wanted]
    at = next((at for term in tried if (at := lowered.find(term)) >= 0), 0)
    start = max(0, min(at - _SNIPPET // 3, len(text) - _SNIPPET))
    end = start + _SNIPPET
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))
