"""People's text as HTML. Whatever it holds stays text: no tag, script, or image gets through."""

import difflib
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import LEXERS, get_lexer_by_name

Linked = Callable[[str], str | None]
"""The address of the note that a link means."""

_OUTSIDE = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)
_IN_TEXT = re.compile(
    r"\[\[([^\]|\n]+)(?:\|([^\]\n]+))?\]\]"
    r"|https?://(?:[^\s<>\"()]|\([^\s<>\"()]*\))+(?<![.,;:!?\]'])"
)
_ANCHOR = "s-"
_LONGEST_HIGHLIGHTED = 20_000
_LONGEST_DIFFED = 3_000
_FORMATTER = HtmlFormatter(nowrap=True)
_LANGUAGES = {alias for _, _, aliases, _, _ in LEXERS.values() for alias in aliases}


def markdown(text: str, linked: Linked, title: str = "") -> Markup:
    """A first heading that is the `title` is left out, since the page has it."""
    tokens = _PARSER.parse(text, env := {"linked": linked, "open": [], "anchors": {}})
    if tokens[1:] and tokens[0].type == "heading_open" and _slug(_plain(tokens[1])) == _slug(title):
        tokens = tokens[3:]
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, env))


def code(text: str, language: str) -> Markup:
    language = {"yml": "yaml", "mdc": "md", "jsonc": "json"}.get(language, language)
    is_known = language in _LANGUAGES and len(text) < _LONGEST_HIGHLIGHTED
    inner = highlight(text, _lexer(language), _FORMATTER) if is_known else escape(text)
    return Markup(f'<pre class="code" tabindex="0"><code>{inner}</code></pre>\n')


def diff(old: str, new: str) -> Markup:
    before, after = old.splitlines(), new.splitlines()
    if len(before) + len(after) > _LONGEST_DIFFED and before and after:
        return Markup('<p class="quiet">This is too long to compare here.</p>')
    return unified(list(difflib.unified_diff(before, after, lineterm="")))


def unified(lines: list[str]) -> Markup:
    """Without its three lines of headings."""
    shown = []
    for line in lines[3:]:
        tag = {"+": "ins", "-": "del"}.get(line[:1], "span")
        shown.append(f"<{tag}>{'⋯' if line[:1] == '@' else escape(line)}</{tag}>")
    return Markup(f'<pre class="diff" tabindex="0">{"".join(shown) or "No line changed."}</pre>')


class _Renderer(RendererHTML):
    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return str(code(tokens[idx].content, [*tokens[idx].info.lower().split(), ""][0]))

    code_block = fence

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        opening = _opening(str(tokens[idx].attrs["href"]), env["linked"])
        env["open"].append("</a>" if opening else "</span>")
        return opening or '<span class="dead-link">'

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return str(env["open"].pop())

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        label, source = (
            escape(f"[image: {_plain(tokens[idx]) or 'not shown'}]"),
            tokens[idx].attrs["src"],
        )
        opening = "" if env["open"] else _opening(str(source), lambda _: None)
        return f"{opening}{label}</a>" if opening else str(label)

    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """With bare addresses and [[names]] as links."""
        content, parts, at = tokens[idx].content, [], 0
        for found in () if env["open"] else _IN_TEXT.finditer(content):
            if opening := _opening(found[1] or found[0], env["linked"]):
                label = found[2] or found[1] or found[0]
                parts += [escape(content[at : found.start()]), opening, escape(label), "</a>"]
                at = found.end()
        return "".join([*parts, escape(content[at:])])

    def heading_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        anchor = slug = _slug(_plain(tokens[idx + 1]))
        while anchor in env["anchors"]:
            env["anchors"][slug] += 1
            anchor = f"{slug}-{env['anchors'][slug]}"
        env["anchors"][anchor] = 0
        return f'<{_level(tokens[idx])} id="{_ANCHOR}{anchor}">'

    def heading_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"</{_level(tokens[idx])}>\n"

    def td_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """The page's policy allows no style attribute."""
        side = str(tokens[idx].attrs.get("style", "")).partition(":")[2]
        return f'<{tokens[idx].tag} class="{side}">' if side else f"<{tokens[idx].tag}>"

    th_open = td_open


def _opening(target: str, linked: Linked) -> str:
    if _OUTSIDE.match(target):
        return f'<a href="{escape(target)}" rel="noopener noreferrer nofollow">'
    path, _, anchor = target.partition("#")
    address = None if ":" in path else linked(path) if path else ""
    anchor = f"#{_ANCHOR}{_slug(unquote(anchor))}" if anchor else ""
    return f'<a href="{escape(address + anchor)}">' if address or (anchor and address == "") else ""


def _level(heading: Token) -> str:
    return "h2" if heading.tag == "h1" else heading.tag


def _plain(inline: Token) -> str:
    return "".join(child.content for child in inline.children or [])


def _slug(text: str) -> str:
    return re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, startinline=True)


_PARSER = MarkdownIt("js-default", renderer_cls=_Renderer)
