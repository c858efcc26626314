"""The part of the user's git configuration that reaches and signs in to a remote."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kdgit.git import process, ssh

_CONNECTION_KEYS = (
    r"^(credential\.|http\.|url\.|ssh\.variant$|safe\.directory$"
    r"|core\.(sshcommand|askpass|gitproxy)$)"
)


@contextmanager
def environment(store: Path, url: str) -> Iterator[dict[str, str]]:
    """An environment for git whose only configuration is the user's way to connect."""
    # A file, because git passes no other configuration on to a remote on this machine.
    with tempfile.NamedTemporaryFile(dir=store, prefix=".connection-") as config:
        settings = list(_user_settings(store, url))
        for key, value in settings:
            config.write(_config_lines(key, value).encode(errors="surrogateescape"))
        config.flush()
        env = process.environment() | {"GIT_CONFIG_GLOBAL": config.name}
        yield env | ssh.shared_connection(url, env, dict(settings).get("core.sshcommand"))


def stored_login(url: str) -> bytes | None:
    """USER:PASSWORD, from the person's own credential helper."""
    env = process.as_the_person() | {"GIT_ASKPASS": ""}
    asked = f"url={url}\n\n".encode()
    said = process.attempt(Path("/"), "credential", "fill", stdin=asked, env=env)
    fields = dict(line.partition(b"=")[::2] for line in said.stdout.splitlines())
    return (
        b"%b:%b" % (fields.get(b"username", b""), fields[b"password"])
        if fields.get(b"password")
        else None
    )


def user_config(folder: Path, *args: str, url: str = "") -> list[str]:
    """Read the configuration as the user's own git would. A broken file gives nothing."""
    # Naming the remote lets `includeIf "hasconfig:remote.*.url:..."` choose credentials.
    command = ("--git-dir=.", "-c", f"remote.origin.url={url}", "config", "-z", *args)
    return process.fields(process.attempt(folder, *command, env=process.as_the_person()).stdout)


def _user_settings(store: Path, url: str) -> Iterator[tuple[str, str]]:
    for record in user_config(store, "--get-regexp", _CONNECTION_KEYS, url=url):
        key, has_value, value = record.partition("\n")
        yield key, value if has_value else "true"


def _config_lines(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    header = f"{section} {_quote(subsection)}" if subsection else section
    return f"[{header}]\n{name} = {_quote(value)}\n"


def _quote(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'
