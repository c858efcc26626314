"""kdgit run arc ..."""

import argparse
import os
import sys

import arc_work
from arc_repo import Refusal, Repo


def main() -> None:
    parser = argparse.ArgumentParser(prog="kdgit run arc")
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("start", help="claim a ticket, and make its worktree").add_argument("ticket")
    steps.add_parser("gate", help="run the project's gate on this commit")
    steps.add_parser("next", help="take the next free number of a kind").add_argument("kind")
    pull = steps.add_parser("pr", help="this branch's pull request").add_subparsers(
        dest="verb", required=True
    )
    create = pull.add_parser("create", help="check the body, push, and open it")
    create.add_argument("--title", required=True)
    create.add_argument("--body", required=True, help="- reads stdin")
    pull.add_parser("state", help="open, closed or merged").add_argument("name", nargs="?")
    merge = pull.add_parser("merge", help="check again, merge, and close its tickets")
    merge.add_argument("name", nargs="?", help="a number or a branch")
    merge.add_argument("--run", metavar="LINE", help="repeat a teammate's check, to let it run")
    try:
        print(_run(parser.parse_args(), Repo(os.getcwd())))
    except (Refusal, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(getattr(error, "code", 1))


def _run(given: argparse.Namespace, repo: Repo) -> str:
    if given.step == "start":
        return arc_work.start(repo, given.ticket)
    if given.step == "gate":
        return arc_work.gate(repo)
    if given.step == "next":
        return arc_work.next_number(repo, given.kind)
    if given.verb == "create":
        body = (
            sys.stdin.buffer.read().decode("utf-8-sig", "replace")
            if given.body == "-"
            else given.body
        )
        return arc_work.create(repo, given.title, body)
    if given.verb == "state":
        return str(arc_work.find(repo, given.name)["state"])
    return arc_work.merge(repo, given.name, given.run)


if __name__ == "__main__":
    main()
