"""Finding credentials in a text, without ever repeating them."""

import base64
import math
import re
from collections import Counter

_TOKENS = {
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    "a GitLab token": r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a model provider's API key": (
        r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,}"
    ),
    "a Slack token": r"(?:xox[abeprs]|xapp)-\d[\w-]{20,}|hooks\.slack\.com/services/T[\w/]{30,}",
    "a Stripe key": r"[sr]k_live_\w{20,}|whsec_\w{24,}",
    "a Google credential": r"AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{40,}",
    "a package registry token": r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{20,}",
    "a SendGrid key": r"SG\.[\w-]{20,}\.[\w-]{40,}",
    "a Vault token": r"hv[sb]\.[\w-]{24,}",
    "an age key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "a kdgit invite": r"kdgit1_[\w-]{100,}",
    "a JSON web token": r"eyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    "a private key": (
        r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|>)+"
        r"(?:[\w-]+: .*\s+){0,3}[A-Za-z0-9+/]{40,}"
    ),
}
# These have no prefix of their own, so the value must also look random.
_CONTEXTS = {
    "a password in a URL": r"://[^\s:/@]{0,100}:([^\s/@]{8,200})@(?!localhost\b|127\.0\.0\.1)",
    "a password or key": (
        r"(?i:password|passwd|secret|token|(?:api|access|account|secret|private)[_-]?key)"
        r"""["'`*]{0,3}[ \t]*(?:=>|[:=])[ \t*]*["'`]?([\w+/=!@#%^&~-]{12,200})(?![\w(]|\.\w)"""
    ),
    "a bearer token": r"(?i:bearer|authorization: token) +([\w+/=.-]{20,})",
}
_BASIC_LOGIN = re.compile(r"(?i:authorization: basic) +((?:[A-Za-z0-9+/]{4})+)")
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|redacted|change_?me|dummy|your[_-]|xxxxx|00000000|[<{]|^\$"
    # The keys in GitHub's and jwt.io's documentation, and Stripe's test mode.
    r"|16C7e42F292c6912E7710c838347Ae178B4a|eyJzdWIiOiIxMjM0NTY3ODkw|^[psr]k_test_",
    re.IGNORECASE,
)


def find(text: str) -> str | None:
    """Where the first secret is and what it looks like, such as "line 3 holds a GitHub token"."""
    found = [
        (match.start(), kind)
        for kind, pattern in _TOKENS.items()
        for match in re.finditer(pattern, text)
        if not text[match.start() - 1 : match.start()].isalnum()
        and not _PLACEHOLDER.search(match[0])
    ]
    found += [
        (match.start(1), kind)
        for kind, pattern in _CONTEXTS.items()
        for match in re.finditer(pattern, text)
        if _looks_random(match[1]) and not _PLACEHOLDER.search(match[1])
    ]
    found += [
        (match.start(1), "an encoded password")
        for match in _BASIC_LOGIN.finditer(text)
        if _looks_random(base64.b64decode(match[1]).decode("latin-1").partition(":")[2])
    ]
    if not found:
        return None
    start, kind = min(found, key=lambda secret: secret[0])
    line = text.count("\n", 0, start) + 1
    return f"line {line} holds what looks like {kind}"


def _looks_random(value: str) -> bool:
    """Letters and digits well mixed, unlike `db_password_v2`, a path or a class name."""
    shares = [count / len(value) for count in Counter(value).values()]
    entropy = -sum(share * math.log2(share) for share in shares)
    switches = len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])", value))
    mixed = any(map(str.isdigit, value)) and switches >= max(5, len(value) / 6)
    return mixed and entropy >= 2.9
