"""Where rules, prompts, commands, skills and package files lie in a team repo."""

import re
from typing import NamedTuple

PACKAGE, COMPANY, PROJECT = "package", "company", "project"
RULES, PROMPTS, COMMANDS, SKILLS, FILES = KINDS = (
    "hooks",
    "prompts",
    "commands",
    "skills",
    "files",
)
PACKAGE_STATES = "company/packages.toml"
COMPANY_SCOPE = "company/scope.toml"
RELEASE = "company/release.toml"
RELEASE_BUNDLE = "company/release.sigstore.json"
TRUST_ROOT = "company/trusted_root.json"

_LAYERS = {"packages": PACKAGE, "projects": PROJECT}
_KINDS = {PACKAGE: KINDS, COMPANY: KINDS[:4], PROJECT: KINDS[:3]}
_SUFFIXES = {RULES: ".json", PROMPTS: ".md", COMMANDS: ".md"}
_COMMAND_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Slot(NamedTuple):
    layer: str
    owner: str
    """The package or project; empty for the company."""
    kind: str
    name: str
    """A package's rules and prompts have the package's name before theirs."""
    file: str
    """The path inside a skill."""

    @property
    def source(self) -> str:
        return f"{self.layer} {self.owner}".strip()


def slot(path: str) -> Slot | None:
    """What a file is; None if it is none of these."""
    layer, owner, (kind, *rest) = _split(path)
    if kind not in _KINDS.get(layer, ()) or not rest or rest[-1] == ".gitkeep":
        return None
    if kind == FILES:
        return Slot(layer, owner, kind, "/".join(rest), "")
    name = rest[0].removesuffix(_SUFFIXES.get(kind, ""))
    if kind in (SKILLS, COMMANDS) and not _COMMAND_NAME.fullmatch(name):
        return None
    if kind == SKILLS:
        return Slot(layer, owner, kind, name, "/".join(rest[1:])) if rest[1:] else None
    if rest[1:] or name in ("", rest[0]):
        return None
    prefixed = layer == PACKAGE and kind != COMMANDS
    return Slot(layer, owner, kind, f"{owner}-{name}" if prefixed else name, "")


def why_ignored(path: str) -> str | None:
    """For a file that looks as if it were meant to have an effect."""
    layer, _, (kind, *rest) = _split(path)
    if not layer or not rest or slot(path) or rest[-1].startswith("."):
        return None
    if kind not in _KINDS[layer]:
        return f"a {layer} has only the folders {', '.join(_KINDS[layer])}"
    shape = f"{kind}/NAME{_SUFFIXES.get(kind, '/SKILL.md')}"
    limit = ", with up to 64 letters, digits, _ and - in NAME" * (kind in (SKILLS, COMMANDS))
    return f"it must be {shape}{limit}"


def rule_file(project: str | None, name: str) -> str:
    return f"{f'projects/{project}' if project else 'company'}/{RULES}/{name}.json"


def package_file(name: str) -> str:
    return f"packages/{name}/package.json"


def bundle_file(package: str) -> str:
    return f"packages/{package}.sigstore.json"


def choices_file(email: str) -> str:
    return f"people/{email}/choices.toml"


def schema_of(path: str) -> str | None:
    found, name = slot(path), [*path.split("/"), ""][1]
    if found and found.kind == RULES:
        return "rule"
    return {
        PACKAGE_STATES: "package-states",
        COMPANY_SCOPE: "scope",
        RELEASE: "release",
        package_file(name): "package",
        choices_file(name): "choices",
    }.get(path)


def is_text(path: str) -> bool:
    found = slot(path)
    return path == RELEASE_BUNDLE or bool(
        found and (found.kind in (PROMPTS, COMMANDS) or found.file == "SKILL.md")
    )


def _split(path: str) -> tuple[str, str, list[str]]:
    top, *rest = path.split("/")
    if top == "company" and rest:
        return COMPANY, "", rest
    return (_LAYERS[top], rest[0], rest[1:]) if top in _LAYERS and rest[1:] else ("", "", [""])
