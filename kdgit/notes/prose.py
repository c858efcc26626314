"""A title and a summary from Markdown that declares neither."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_OPENING = 4000
_SUMMARY = 220
_QUOTED = 1  # The nesting level of a paragraph in a quotation; in a list it is 2.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_LABELLED = re.compile(
    r"\W*(status|date|authors?|deciders|tags|created|technical story"
    r"|(last )?(updated|verified))\W*:",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[`*_\[<&\\]|^//")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?](?=\s)|[。！？]")


class Opening(NamedTuple):
    title: str
    summary: str


def read_opening(body: str) -> Opening:
    tokens = _BLOCKS.parse(body[:_OPENING])
    blocks = [(first, then.content) for first, then in pairwise(tokens) if then.type == "inline"]
    title = _title([(tag, text) for tag, text in blocks if tag.type == "heading_open"])
    paragraphs = [(tag, text) for tag, text in blocks if tag.type == "paragraph_open"]
    rest = [token.content for token in tokens if token.type in ("inline", "fence", "code_block")]
    return Opening(title, shorten(_summary(paragraphs) or _plain(" ".join(rest))))


def shorten(text: str, limit: int = _SUMMARY) -> str:
    """One line, cut after a sentence if one ends late enough, else after a word."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    ends = [end.end() for end in _SENTENCE_END.finditer(text, limit // 4, limit)]
    if ends:
        return text[: ends[-1]]
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1].rstrip(",;:") + "…"


def _title(headings: list[tuple[Token, str]]) -> str:
    """A first heading such as "Role" is one section among its equals, not the title."""
    if not headings:
        return ""
    tag, text = headings[0]
    title = _plain(text)
    alone = all(other.tag > tag.tag for other, _ in headings[1:])
    opens = tag.map is not None and tag.map[0] == 0
    if tag.tag == "h1":
        return title if alone or (opens and len(title.split()) > 2) else ""
    return title if alone and opens else ""


def _summary(paragraphs: list[tuple[Token, str]]) -> str:
    """The first real prose. Opening quotations, status lines and bare links are passed over."""
    start = next((at for at, (tag, _) in enumerate(paragraphs[:4]) if tag.level != _QUOTED), 0)
    summary = ""
    for _, source in paragraphs[start : start + 12]:
        text = _plain(source)
        if not text or _LABELLED.match(text) or text.startswith("http"):
            continue
        summary += (" " if summary.endswith((".", ":", "!", "?")) else "; ") + text
        if len(summary) > 50:
            break
    return summary[2:].rstrip(":")


def _plain(markdown: str) -> str:
    if not _MARKUP.search(markdown):
        return " ".join(markdown.split())
    children = _INLINE.parseInline(markdown[: 4 * _SUMMARY])[0].children or []
    kept = {"text": None, "code_inline": None, "softbreak": " ", "hardbreak": " "}
    text = "".join(kept[token.type] or token.content for token in children if token.type in kept)
    return " ".join(re.sub(r"^//+", "", text).split())
