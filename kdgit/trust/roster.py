"""One version of the roster: who is on the team, with which keys, and how it may change.

A version is named by the hash of its canonical body, not of its file, so that saving the same
signed body with other spacing cannot pose as a rival version.
"""

import base64
import copy
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from kdgit.trust import paths

if TYPE_CHECKING:
    from kdgit.trust.sshsig import Key

ADMIN, MEMBER, VIEWER = ("admin", "member", "viewer")

_OF_A_REWRITE = ("baseline", "replaces")
_MOST_OWN_BYTES = 20_000
_SHORTEST_FINGERPRINT = 8

Body = dict[str, Any]


class Person(NamedTuple):
    email: str
    role: str


@dataclass(frozen=True)
class Roster:
    body: Body
    """Valid by schema/roster.schema.json; unknown keys are carried along."""

    @property
    def version(self) -> int:
        return int(self.body["version"])

    @property
    def people(self) -> dict[str, Body]:
        return dict(self.body["people"])

    @property
    def invites(self) -> list[Body]:
        return list(self.body["invites"])

    @property
    def baseline(self) -> str | None:
        """The commit that the history starts at anew, if this version rewrote it."""
        return self.body.get("baseline")

    @property
    def replaces(self) -> str | None:
        """The tip that such a rewrite took the place of."""
        return self.body.get("replaces")

    @cached_property
    def canonical(self) -> bytes:
        return json.dumps(self.body, sort_keys=True, separators=(",", ":")).encode()

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.canonical).hexdigest()

    @property
    def path(self) -> str:
        return f"{paths.ROSTER}{self.version}-{self.hash}.json"

    @cached_property
    def owners(self) -> dict[str, Person]:
        """Each device's public key, with its person."""
        return {
            device["key"]: Person(email, person["role"])
            for email, person in self.people.items()
            for device in person["devices"]
        }

    def invite_for(self, key: str) -> Body | None:
        return next((invite for invite in self.invites if invite["key"] == key), None)

    def maintains(self, email: str, project: str) -> bool:
        return email in self.body.get("maintainers", {}).get(project, [])

    def reserves(self, path: str) -> bool:
        folders = self.body.get("reserved", [])
        return any(paths.fold(path).startswith(paths.fold(f"{name}/")) for name in folders)

    def successor(self, head: str) -> Body:
        """The body of the next version, to edit and then sign."""
        links = {"version": self.version + 1, "previous": self.hash, "head": head}
        kept = {key: value for key, value in self.body.items() if key not in _OF_A_REWRITE}
        return copy.deepcopy(kept) | links

    def signed_by(self, key: "Key", namespace: str | None = None) -> bytes:
        from kdgit.trust import sshsig

        signature = key.sign(self.canonical, namespace or sshsig.ROSTER)
        file = {"signed": self.body, "signature": signature}
        return json.dumps(file, indent=2, sort_keys=True).encode() + b"\n"


def fingerprint(key: str) -> str:
    """As `ssh-keygen -l` prints it."""
    text = key.partition(" ")[2].rstrip("=")
    # A roster's schema does not promise whole base64, and this must not fail on any of it.
    digest = hashlib.sha256(base64.b64decode(text[: len(text) - (len(text) % 4 == 1)] + "=="))
    return "SHA256:" + base64.b64encode(digest.digest()).decode().rstrip("=")


def is_meant(key: str, text: str) -> bool:
    """Whether `text` is the start of this key's fingerprint."""
    start = text.strip().removeprefix("SHA256:")
    return len(start) >= _SHORTEST_FINGERPRINT and fingerprint(key).startswith(f"SHA256:{start}")


def first_version(email: str, device: Body) -> Roster:
    people = {email: {"role": ADMIN, "devices": [device]}}
    return Roster({"version": 1, "previous": None, "head": None, "people": people, "invites": []})


def enrol(body: Body, invite: Body, device: Body) -> None:
    """Spend an invite on one device. A person who is already on the team keeps their role."""
    body["invites"].remove(invite)
    person = body["people"].setdefault(invite["email"], {"role": invite["role"], "devices": []})
    person["devices"].append(device)


def change_problem(previous: Roster | None, roster: Roster, signer: str) -> str | None:
    """Why `signer` may not follow `previous` with `roster`. The first version signs itself."""
    devices = [device for person in roster.people.values() for device in person["devices"]]
    keys = [holder["key"] for holder in devices + roster.invites]
    if len(keys) != len(set(keys)):
        return "it lists one key twice"
    if all(person.role != ADMIN for person in roster.owners.values()):
        return "it leaves the team without an admin's device"
    person = (previous or roster).owners.get(signer)
    if person and person.role == ADMIN:
        return None
    if previous and roster.canonical == _allowed(previous, roster, signer):
        return None
    return "its signer may not make that change"


def _allowed(previous: Roster, roster: Roster, signer: str) -> bytes | None:
    """The one body that this signer could have written with the devices that `roster` shows."""
    body = previous.successor(roster.body["head"])
    if (person := previous.owners.get(signer)) and person.email in roster.people:
        body["people"][person.email]["devices"] = roster.people[person.email]["devices"]
        if _of_others(previous, person) == _of_others(roster, person):
            body["invites"] = roster.invites
        owner = person.email
    elif (invite := previous.invite_for(signer)) and (
        devices := roster.people.get(invite["email"], {}).get("devices")
    ):
        enrol(body, invite, devices[-1])
        owner = invite["email"]
    else:
        return None
    own = body["people"][owner]["devices"] + [i for i in body["invites"] if i["email"] == owner]
    # Nobody may make the roster too big for an admin to write its next version.
    flat = all(isinstance(value, str | bool) for entry in own for value in entry.values())
    return Roster(body).canonical if flat and len(json.dumps(own)) <= _MOST_OWN_BYTES else None


def _of_others(roster: Roster, person: Person) -> list[Body]:
    """The invites apart from those for further devices of this person."""
    return [each for each in roster.invites if (each["email"], each["role"]) != person]
