"""Finding credentials in a text, without ever repeating them."""

import base64
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

# Each pattern comes with texts of which a match holds one, in lower case: most need not be run.
_TOKENS = {
    "a GitHub token": (
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    ),
    "a GitLab token": ("glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    "an AWS access key": ("akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    "a model provider's API key": (
        "sk- hf_",
        r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,}",
    ),
    "a Slack token": (
        "xox xapp- hooks.slack",
        r"(?:xox[abeprs]|xapp)-\d[\w-]{20,}|hooks\.slack\.com/services/T[\w/]{30,}",
    ),
    "a Stripe key": ("k_live_ whsec_", r"[sr]k_live_\w{20,}|whsec_\w{24,}"),
    "a Google credential": (
        "aiza gocspx- ya29.",
        r"AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{40,}",
    ),
    "a package registry token": (
        "npm_ pypi- dckr_",
        r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{20,}",
    ),
    "a SendGrid key": ("sg.", r"SG\.[\w-]{20,}\.[\w-]{40,}"),
    "a Vault token": ("hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    "an age key": ("age-secret", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    "a kdgit invite": ("kdgit1_", r"kdgit1_[\w-]{100,}"),
    "a JSON web token": ("eyj", r"eyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
    "a private key": (
        "-----",
        r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|>)+"
        r"(?:[\w-]+: .*\s+){0,3}[A-Za-z0-9+/]{40,}",
    ),
}
_OF_A_PASSWORD = "passw secret token apikey _key -key sskey ntkey tekey"
# These have no prefix of their own, so the value must also look random.
_CONTEXTS = {
    "a password in a URL": (
        "://",
        r"://[^\s:/@]{0,100}:([^\s/@]{8,200})@(?!localhost\b|127\.0\.0\.1)",
    ),
    "a password or key": (
        _OF_A_PASSWORD,
        r"(?=[PpSsTtAa])"
        r"(?i:password|passwd|secret|token|(?:api|access|account|secret|private)[_-]?key)"
        r"""\\?["'`*]{0,3}[ \t]*(?:=>|[:=])[ \t*]*\\?["'`]?"""
        r"""([\w+/=!@#%^&~-]{12,200})(?![\w(]|\.\w)""",
    ),
    "a bearer token": (
        "bearer authorization",
        r"(?i:bearer|authorization: token) +([\w+/=.-]{20,})",
    ),
}
_BASIC_LOGIN = ("authorization", r"(?i:authorization: basic) +((?:[A-Za-z0-9+/]{4})+)")
_QUOTED = r"""\\?["'`]([^"'`\n\\]{4,200})"""
_WITH_A_DIGIT = r"""((?=[^\s(]{0,99}\d)(?=[^\s(]{0,99}[A-Za-z])[^\s"'`(),;]{6,})(?![\w(])"""
# Too weak to refuse a note for, but hiding a harmless word costs little.
_LIKELY = (
    ("-----", r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----([^`'\"]+?)(?:-----END|[`'\"]|\Z)"),
    ("://", r"://[^\s:/@]{0,100}:([^\s/]{1,200})@"),
    ("authorization", r"(?i:authorization: basic) +([A-Za-z0-9+/=]{8,})"),
    ("curl", r"""\s(?:-u|--user) ?["']?[^\s:]{1,100}:([^\s"']{3,})"""),
    ("mysql", r"""mysql\w* [^\n|;&]{0,200}?(?<= )-p["']?([^\s"']{3,})"""),
    (
        "--passw --token --secret --api-key",
        r"""--(?:password|token|secret|api-key)[= ]["']?([^\s"'-][^\s"']{3,})""",
    ),
    (
        "sshpass redis-cli login",
        r"""(?:sshpass|redis-cli|(?:docker|podman) login)\b[^\n|;&]{0,200}?"""
        r"""(?<= )-[pa] ?["']?([^\s"']{3,})""",
    ),
    ("cookie:", r"""(?i:cookie): *([\w.-]+=[^\n"']{8,})"""),
    (
        f"{_OF_A_PASSWORD} _pass _pwd",
        r"""(?:PASSWORD|PASSWD|_PASS\b|_PWD|SECRET|TOKEN\b|_KEY\b)[A-Z_]{0,20}"""
        r"""(?:=|: | = (?=["']))"""
        rf"""(?:{_QUOTED}|([^\s"'\\]{{4,}}))""",
    ),
    (
        f"{_OF_A_PASSWORD} key",
        r"(?=[PpSsTtAa])(?i:passw(?:or)?d|secret|token|a(?:pi|ccess)[ _-]?key)"
        rf"""\\?["'`]?(?: is |[ \t]*[:=] *| )(?:(?<![a-z] ){_QUOTED}|{_WITH_A_DIGIT})""",
    ),
    (
        "passw",
        r"""(?i:passw(?:or)?d)(?:=(?![a-z_.]*[,)])| (?='))(?:'([^'\n]{4,})'|([^\s"'&;]{4,}))""",
    ),
)
_SIGNS = {
    (sign, signs)
    for signs, _ in (*_TOKENS.values(), *_CONTEXTS.values(), _BASIC_LOGIN, *_LIKELY)
    for sign in signs.split()
}
REDACTED = "[redacted]"
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|redacted|change_?me|dummy|your[_-]|xxxxx|00000000|[<{]|^\$"
    # The keys in GitHub's and jwt.io's documentation, and Stripe's test mode.
    r"|16C7e42F292c6912E7710c838347Ae178B4a|eyJzdWIiOiIxMjM0NTY3ODkw|^[psr]k_test_",
    re.IGNORECASE,
)


def find(text: str) -> str | None:
    """Where the first secret is and what it looks like, such as "line 3 holds a GitHub token"."""
    if not (
        found := min(_certain(text, _signs_in(text)), key=lambda each: each[0][0], default=None)
    ):
        return None
    (start, _), kind = found
    line = text.count("\n", 0, start) + 1
    return f"line {line} holds what looks like {kind}"


def redact(text: str) -> str:
    if not (present := _signs_in(text)):
        return text
    spans = [span for span, _ in _certain(text, present)] + [
        match.span(match.lastindex or 0)
        for pattern in _LIKELY
        for match in _matches(pattern, text, present)
        if not match[match.lastindex or 0].startswith(("$", "<", "{"))
    ]
    kept, at = [], 0
    for start, end in sorted(spans):
        kept += [text[at:start], REDACTED] if start >= at else []
        at = max(at, end)
    return "".join([*kept, text[at:]])


def _certain(text: str, present: set[str]) -> Iterator[tuple[tuple[int, int], str]]:
    for kind, pattern in _TOKENS.items():
        for match in _matches(pattern, text, present):
            before = text[max(0, match.start() - 2) : match.start()]
            begins_word = not before[-1:].isalnum() or before in ("\\n", "\\t")
            if begins_word and not _PLACEHOLDER.search(match[0]):
                yield match.span(), kind
    for kind, pattern in _CONTEXTS.items():
        for match in _matches(pattern, text, present):
            if _looks_random(match[1]) and not _PLACEHOLDER.search(match[1]):
                yield match.span(1), kind
    for match in _matches(_BASIC_LOGIN, text, present):
        if _looks_random(base64.b64decode(match[1]).decode("latin-1").partition(":")[2]):
            yield match.span(1), "an encoded password"


def _signs_in(text: str) -> set[str]:
    """Those of the patterns that are worth running."""
    lowered = text.lower()
    return {signs for sign, signs in _SIGNS if sign in lowered}


def _matches(pattern: tuple[str, str], text: str, present: set[str]) -> Iterable[re.Match[str]]:
    return re.finditer(pattern[1], text) if pattern[0] in present else ()


def _looks_random(value: str) -> bool:
    """Letters and digits well mixed, unlike `db_password_v2`, a path or a class name."""
    shares = [count / len(value) for count in Counter(value).values()]
    entropy = -sum(share * math.log2(share) for share in shares)
    switches = len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])", value))
    mixed = any(map(str.isdigit, value)) and switches >= max(5, len(value) / 6)
    return mixed and entropy >= 2.9
