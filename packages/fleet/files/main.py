"""kdgit run fleet ..."""

import argparse
import sys

import fleet_commands as commands
from fleet_ledger import Fleet, Refusal


def main() -> None:
    parser = argparse.ArgumentParser(prog="kdgit run fleet")
    verbs = parser.add_subparsers(required=True)

    def verb(name: str, help: str, run: object, *words: str) -> argparse.ArgumentParser:
        (added := verbs.add_parser(name, help=help)).set_defaults(run=run)
        for word in words:
            added.add_argument(word.rstrip("*"), nargs="*" if word.endswith("*") else None)
        return added

    start = verb(
        "start", "supervise these tickets, or take up the last fleet", commands.start, "ids*"
    )
    start.add_argument("--limit", type=int, help="how many work at once; 2 at first")
    start.add_argument("--leader", help="the session to report to")
    verb("queue", "add tickets", commands.queue, "ids*")
    verb("drop", "take a ticket out, and stop its worker", commands.drop, "id")
    verb("status", "list slots, workers and the queue", commands.status)
    verb("next", "fill the free slots now", commands.adjust)
    verb("limit", "set how many work at once", commands.adjust).add_argument("limit", type=int)
    hold = verb(
        "hold", "start no more, or go on", lambda fleet, to: commands.adjust(fleet, hold=to == "on")
    )
    hold.add_argument("to", choices=("on", "off"), nargs="?", default="on")
    verb("wake", "write to a worker, and start it if it has stopped", commands.wake, "id", "text")
    verb("block", "for a worker: wait, and free the slot", commands.block, "why")
    lead = verb(
        "lead", "give tickets to a manager on another device", commands.lead, "device", "ids*"
    )
    lead.add_argument("--limit", type=int, default=2)
    verb("tell", "write to a manager", commands.tell, "device", "text")
    given = vars(parser.parse_args())
    try:
        for line in given.pop("run")(Fleet(), **given):
            print(line, flush=True)
    except (Refusal, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(getattr(error, "code", 1))


if __name__ == "__main__":
    main()
