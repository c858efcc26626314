"""The programs of the rules in hooks/. Each raises a Refusal, or gives a note, or nothing.

They act in a session that began with /arc, and in a repo that has .claude/project.json.
"""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc_repo import TICKET, Refusal, Repo, bound_ticket, kdgit, state, tickets_in

Event = dict[str, Any]

_ONLY_ITS_OWN = "This session has {}, and no other. Another ticket gets a session of its own."
_A_REPORT = re.compile(
    r"(?i)\b(merged|landed|done|closed|blocked by|waits? for|depends on|filed|see|like)\b"
)
_PROMISE = re.compile(
    r"(?i)\b(?:I|we)(?:['’]ll| will)\b[^.?!\n]{0,80}?\b"
    r"(?:check back|report back|keep (?:watching|an eye)|"
    r"in \d+ ?(?:s|min|h)\w*|(?:once|when|after|as soon as)\b(?! you)[^.?!\n]{0,60}?"
    r"\b(?:finish|pass|complete|land|merge|green|done|end|ready)\w*)"
)
_VALUED = r"-[a-z]*[mFCc]|--(message|file|author|date)"
_SHORTEST_QUOTE = 15


def worktree(event: Event) -> None:
    here = Repo(event["cwd"])
    for repo, _ in _edited(event) if (ticket := bound_ticket()) else ():
        is_own = (
            repo.branch.startswith(f"arc/{str(ticket).lower()}-")
            and repo.root != repo.common.parent
        )
        if here.is_checkout and repo.common == here.common and not is_own:
            raise Refusal(
                f"Work on {ticket} in its worktree. `kdgit run arc start {ticket}` names it."
            )


def protected(event: Event) -> None:
    for repo, path in _edited(event):
        if repo.settings is not None and repo.is_protected(path):
            raise Refusal(f"{path} is protected. If it must change, ask the owner to do that.")


def commit(event: Event) -> None:
    branch, unstaged = None, set()
    for repo, folder, verb, words in _git_commands(event):
        plain = [word for word in words if not word.startswith("-")]
        if verb == "switch" or (verb == "checkout" and _changes_branch(words, plain)):
            branch = plain[0] if plain else branch
        if verb == "commit" and (branch or repo.branch) == repo.main:
            raise Refusal(
                f"Nothing is committed on {repo.main}. Start an arc: kdgit run arc start ID"
            )
        # What follows -m is a message, not a path.
        pairs = zip(["", *words], words, strict=False)
        files = [w for before, w in pairs if w in plain and not re.fullmatch(_VALUED, before)]
        named = _changed_among(repo, folder, files)
        if verb in ("restore", "reset"):
            unstaged |= named
        taken = named if verb in ("add", "commit") else set()
        if verb == "commit" and not _is_merging(repo):
            taken |= {*repo.paths("diff", "--cached", "--name-only")} - unstaged
        if found := sorted(filter(repo.is_protected, taken)):
            raise Refusal(f"{found[0]} is protected. Take it out of the commit.")
        if verb == "commit" and (subject := _subject(repo, words)) is not None:
            first, ticket = (
                re.match(rf"(?:(?:fixup|squash)! )?\[?({TICKET})\b", subject),
                bound_ticket(),
            )
            if not first:
                raise Refusal(
                    f'Begin the subject with the ticket: "{ticket or "ID"}: what changed".'
                )
            if ticket and first[1] != ticket:
                raise Refusal(_ONLY_ITS_OWN.format(ticket))


def explicit_add(event: Event) -> None:
    for _, _, verb, words in _git_commands(event):
        plain = {word for word in words if not word.startswith("-")}
        everything = plain & {".", "./", ":/", "*"} or (
            not plain and {"-A", "--all", "-u", "--update"} & set(words)
        )
        options = [word for word in words if re.fullmatch(r"-[a-ln-z]*a[a-z]*|--all", word)]
        if (verb == "add" and everything) or (verb == "commit" and options):
            raise Refusal("Stage files by name, so that nothing comes along unseen: git add FILE…")


def bind(event: Event) -> str | None:
    ticket, prompt = bound_ticket(), event["prompt"]
    if asked := re.match(rf"/arc\s+({TICKET})\b", prompt, re.IGNORECASE):
        if ticket not in (None, asked[1].upper()):
            raise Refusal(_ONLY_ITS_OWN.format(ticket))
        state(f"{os.environ['KDGIT_SESSION']}.ticket").write_text(asked[1].upper())
    elif re.match(r"/arc(\s|$)", prompt):
        raise Refusal("Give the ticket's whole id, such as /arc T12.")
    elif ticket and any(
        {*tickets_in(line, ticket)} - {ticket} and not _A_REPORT.search(line)
        for line in prompt.splitlines()
    ):
        return f"{_ONLY_ITS_OWN.format(ticket)} If this prompt hands you one, say so."
    return None


def one_ticket(event: Event) -> None:
    for words in _commands(event) if (ticket := bound_ticket()) else ():
        if Path(words[0]).name == "git":
            only_looks = {"--contains", "--list", "--merged", "--no-merged", "--"} & set(words)
            words = [word for word in words if "arc/" in word and not only_looks]
        elif not {"claim", "start"} & set(words):
            continue
        numbers = [
            f"{str(ticket).rstrip('0123456789')}{word}" for word in words if word.isdecimal()
        ]
        if {*tickets_in(" ".join(words), str(ticket)), *numbers} - {ticket}:
            raise Refusal(_ONLY_ITS_OWN.format(ticket))


def answer(event: Event) -> None:
    for words in (words for words in _commands(event) if "answer" in words and "ticket" in words):
        rest = words[words.index("answer") + 1 :]
        if "--help" in rest:
            continue
        options = []
        while valued := next((word for word in rest[:-1] if word in ("--project", "--team")), None):
            rest.pop(at := rest.index(valued))
            options.append(f"{valued}={rest.pop(at)}")
        options += [word for word in rest if word.startswith(("--project=", "--team="))]
        id, *said = [word for word in rest if not word.startswith("--")] or [""]
        asked = (kdgit("ticket", "show", *options, "--", id)["question"] or {}).get("time", "")
        quote = _plain(" ".join(said))
        typed = [_plain(text) for when, text in _typed() if when >= asked]
        if not any(
            quote == text or (len(quote) >= _SHORTEST_QUOTE and quote in text) for text in typed
        ):
            raise Refusal(
                "An answer must be words that the person typed in this session since the "
                "question, exactly. Ask them, and quote that."
            )


def question(event: Event) -> None:
    if not bound_ticket() and Repo(event["cwd"]).settings is None:
        return
    named = set(re.findall(rf"\b{TICKET}\b", json.dumps(event["tool_input"])))
    for ticket in kdgit("ticket", "list") if named else []:
        if ticket["id"] in named and not ticket["question"]:
            raise Refusal(
                "Put it on the ticket first, so that it outlives this session: "
                f'kdgit ticket ask {ticket["id"]} "QUESTION"'
            )


def answered(event: Event) -> None:
    response = event.get("tool_response")
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    with state(f"{os.environ['KDGIT_SESSION']}.answers").open("a") as file:
        for text in response.get("answers", {}).values() if isinstance(response, dict) else ():
            print(json.dumps([now, str(text)]), file=file)


def waker(event: Event) -> None:
    """Only Claude Code says what may wake a session."""
    if event.get("background_tasks", True) or event.get("session_crons"):
        return
    promise = _PROMISE.search(event.get("last_assistant_message") or "")
    if promise and (bound_ticket() or Repo(event["cwd"]).settings is not None):
        raise Refusal(
            f'You said "{promise[0]}", but nothing will wake this session. Do it now, start a '
            "background task that ends when it is time, or tell the person that it is theirs to do."
        )


def _commands(event: Event) -> list[list[str]]:
    return [command["words"] for command in event["kdgit"]["commands"]]


def _git_commands(event: Event) -> Iterator[tuple[Repo, Path, str, list[str]]]:
    for command in event["kdgit"]["commands"]:
        program, *words = command["words"]
        while words and words[0].startswith("-"):
            del words[: 2 if words[0] in ("-C", "-c") else 1]
        if (
            Path(program).name != "git"
            or not words
            or not (repo := Repo(command["folder"])).is_checkout
        ):
            continue
        here = Repo(event["cwd"])
        if repo.settings is not None or (
            bound_ticket() and here.is_checkout and repo.common == here.common
        ):
            yield repo, Path(command["folder"]), words[0], words[1:]


def _edited(event: Event) -> Iterator[tuple[Repo, str]]:
    for path in map(Path, event["kdgit"]["paths"]):
        if (repo := Repo(path.parent)).is_checkout:
            yield repo, str(path.relative_to(repo.root))


def _changes_branch(words: list[str], plain: list[str]) -> bool:
    return "--" not in words and (len(plain) == 1 or bool({"-b", "-B"} & set(words)))


def _changed_among(repo: Repo, folder: Path, words: list[str]) -> set[str]:
    """The files that these words name, from the root. A folder stands for what changed in it."""
    found = {os.path.relpath(folder / word, repo.root) for word in words if word.isprintable()}
    changed = repo.uncommitted() if found else []
    return {path for path in changed if path.startswith(tuple(f"{f}/" for f in found))} | {
        path for path in found if "/" in path or os.path.lexists(repo.root / path)
    }


def _is_merging(repo: Repo) -> bool:
    return bool(repo.git("rev-parse", "--verify", "--quiet", "MERGE_HEAD", may_fail=True))


def _subject(repo: Repo, words: list[str]) -> str | None:
    """None where the line does not show it."""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in ("-F", "--file") and (file := repo.root / following).is_file():
            return file.read_text("utf-8-sig", "replace").strip()
        if found := re.fullmatch(r"(?:-[a-z]*?m|--message=?)(.*)", word, re.DOTALL):
            message = found[1] or following
            if message.startswith("$("):  # As in "$(cat <<'EOF' …)".
                return message.partition("\n")[2].strip() or None
            return None if message.startswith(("$", "`")) else str(message).strip()
    return None


def _typed() -> list[list[str]]:
    """The history knows a person's prompts from those of mail, plugins and hooks."""
    chosen = state(f"{os.environ['KDGIT_SESSION']}.answers")
    found = list(map(json.loads, chosen.read_text().splitlines())) if chosen.exists() else []
    with suppress(Refusal):  # The history may be off, or not have this session.
        messages = kdgit("history", "show", os.environ["KDGIT_SESSION"])["messages"]
        found += [[each["time"], each["text"]] for each in messages if each["role"] == "user"]
    return found


def _plain(text: str) -> str:
    return " ".join(text.split()).strip("\"'“” .").casefold()


if __name__ == "__main__":
    try:
        note = globals()[sys.argv[1].replace("-", "_")](json.load(sys.stdin.buffer))
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(2)
    print(json.dumps({"additionalContext": note}) if note else "")
