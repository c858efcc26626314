"""The programs of the rules in hooks/. Each raises a Refusal, or gives the person a line."""

import json
import os
import sys
from typing import Any

import fleet_commands
from fleet_ledger import FINISHED, Fleet, Refusal, kdgit, other_work

Event = dict[str, Any]


def refill(fleet: Fleet, event: Event) -> str:
    """Also at a worker's turn's end, since the supervisor may be busy or gone."""
    id = fleet.ticket_of(fleet.session)
    if not id and fleet.session != fleet.ledger["supervisor"]:
        return ""
    try:
        news = fleet.refill()
    except Refusal as refusal:
        news = [f"The fleet could not fill a slot: {refusal}"]
    if id:
        _report(fleet, id, event, news)
    return " ".join(news)


def question(fleet: Fleet, event: Event) -> None:
    running = [each["session"] for each in kdgit("peers")] if fleet.ticket_of(fleet.session) else []
    if fleet.ledger["supervisor"] in running:
        asked = [
            f"{each['question']} ({' / '.join(one['label'] for one in each.get('options', []))})"
            for each in event["tool_input"].get("questions", [])
        ]
        said = list(fleet_commands.block(fleet, f"it asks: {' '.join(asked)}"))
        raise Refusal(
            f"Nobody watches this session, so the question went to its supervisor. {said[0]}"
        )


def one_ticket(fleet: Fleet, event: Event) -> None:
    given = event["tool_input"]
    _require_no_other(fleet, str(given.get("to")), str(given.get("text") or given.get("message")))


def one_ticket_shell(fleet: Fleet, event: Event) -> None:
    for words in (each["words"] for each in event["kdgit"]["commands"] if "send" in each["words"]):
        to, *text = [
            word for word in words[words.index("send") + 1 :] if not word.startswith("--")
        ] or [""]
        _require_no_other(
            fleet, to, event["tool_input"]["command"] if text == ["-"] else " ".join(text)
        )


def blocked(fleet: Fleet, event: Event) -> None:
    if (id := fleet.ticket_of(fleet.session)) and fleet.ledger["workers"][id]["blocked"]:
        raise Refusal(
            "This worker is blocked, and holds no slot. Wait until the supervisor wakes it."
        )


def _require_no_other(fleet: Fleet, to: str, text: str) -> None:
    if (id := fleet.ticket_of(to)) and (other := other_work(text, id)):
        raise Refusal(f"That hands {id}'s worker {other}. Run: kdgit run fleet queue {other}")


def _report(fleet: Fleet, id: str, event: Event, news: list[str]) -> None:
    """Each state once."""
    with fleet.changing() as ledger:
        worker = fleet.survey()[1][id]
        is_mid_turn = event["hook_event_name"] != "Stop" or event.get("background_tasks")
        if worker["state"] == worker["told"] or (is_mid_turn and worker["state"] == "working"):
            return
        ledger["workers"][id]["told"] = worker["state"]
    said = f"ended its turn with the ticket open: {event.get('last_assistant_message')}"
    text = (
        "has finished."
        if worker["state"] == FINISHED
        else f"is blocked: {worker['why']}."
        if worker["why"]
        else said
    )
    fleet.tell(ledger["supervisor"], " ".join([f"The worker on {id} {text}", *news]))
    if worker["state"] == FINISHED:
        fleet.tell(ledger["leader"], f"The worker on {id} has finished.")


if __name__ == "__main__":
    try:
        if os.environ["KDGIT_PROJECT"] != "_company" and (own := Fleet()).ledger["folder"]:
            line = globals()[sys.argv[1].replace("-", "_")](own, json.load(sys.stdin.buffer))
            print(json.dumps({"systemMessage": line}) if line else "")
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(2)
