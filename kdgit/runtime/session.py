"""Which notes a session has been given since it began or was last compacted."""

import os

FOLDER = "sessions"


def delivered(home: str, session: str) -> set[str]:
    try:
        with open(_file(home, session), "rb") as file:
            return set(os.fsdecode(file.read()).split("\n"))
    except OSError:
        return set()


def remember(home: str, session: str, notes: list[str]) -> None:
    os.makedirs(f"{home}/{FOLDER}", mode=0o700, exist_ok=True)
    with open(_file(home, session), "ab") as file:
        file.write(os.fsencode("".join(f"{note}\n" for note in notes)))


def forget(home: str, session: str) -> None:
    try:
        os.unlink(_file(home, session))
    except FileNotFoundError:
        pass


def _file(home: str, session: str) -> str:
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in session[:100])
    return f"{home}/{FOLDER}/{name}.notes"
