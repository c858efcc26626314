"""Writes docs/commands.md from the commands themselves: python -m tests.cli.reference"""

import typer

from kdgit.cli import main
from kdgit.policy.settings import SETTINGS
from tests.support.machines import PROJECT

FILE = PROJECT / "docs/commands.md"
HEAD = """# Commands

`python -m tests.cli.reference` writes this page; `--help` gives details and examples.
Commands that report take `--json`, and those about a team take `--team NAME`.

| Command | Does | Options |
|---|---|---|
"""


def rows(command, words):
    if hasattr(command, "commands"):
        if words and command.invoke_without_command:
            yield row(command, words)
        for name, child in command.commands.items():
            yield from rows(child, [*words, name])
    elif not command.hidden:
        yield row(command, words)


def row(command, words):
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    names = [(p.metavar or p.name).upper() + "…" * (p.nargs == -1) for p in arguments]
    usage = [name if p.required else f"[{name}]" for p, name in zip(arguments, names, strict=True)]
    options = [p.opts[0] for p in command.params if p not in arguments]
    shown = " ".join(f"`{option}`" for option in options if option not in ("--json", "--team"))
    return f"| `{' '.join(words + usage)}` | {command.help.splitlines()[0]} | {shown} |\n"


def page():
    settings = [
        f"| `{key}` | {str(s.default).lower()} | {', '.join(s.scopes)} | {s.help} |\n"
        for key, s in SETTINGS.items()
    ]
    return "".join(
        [
            HEAD,
            *rows(typer.main.get_command(main.build()), []),
            "\n## Settings\n\nA device's value beats the company's.\n\n",
            "| Key | Default | Set for | Meaning |\n|---|---|---|---|\n",
            *settings,
        ]
    )


if __name__ == "__main__":
    FILE.write_text(page(), "utf-8")
