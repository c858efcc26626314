import pytest

from kdgit.trust import rights, roster
from kdgit.trust.roster import Roster


def person(role, key):
    return {"role": role, "devices": [{"name": "pc", "key": key}]}


INVITE = {"email": "new@x", "role": "member", "key": "invite", "expires": "2030"}
TEAM = Roster(
    {
        "version": 2,
        "previous": "p",
        "head": "h",
        "people": {
            "admin@x": person("admin", "admin"),
            "member@x": person("member", "member"),
            "keeper@x": person("member", "keeper"),
            "viewer@x": person("viewer", "viewer"),
        },
        "invites": [INVITE],
        "maintainers": {"app": ["keeper@x"]},
        "reserved": ["notes/app/rules"],
    }
)
KEYS = ("admin", "member", "keeper", "viewer", "invite", "stranger")


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("kdgit.toml", "admin"),
        ("company/hooks/a.json", "admin"),
        ("packages/p/package.json", "admin"),
        ("projects/app/project.toml", "admin keeper"),
        ("projects/web/project.toml", "admin"),
        ("notes/app/a.md", "admin member keeper"),
        ("notes/app/Rules/a.md", "admin keeper"),
        ("handoffs/app/a.md", "admin member keeper"),
        ("tickets/app/1.md", "admin member keeper"),
        ("people/member@x/packages.toml", "member"),
        ("people/viewer@x/packages.toml", ""),
    ],
)
def test_who_may_change_a_path(path, allowed):
    assert [key for key in KEYS if not rights.problem(TEAM, key, path)] == allowed.split()


def test_a_maintainer_may_not_change_remotes():
    assert rights.problem(TEAM, "keeper", "projects/app/project.toml", changes_remotes=True)


def enrol(body, **forged):
    roster.enrol(body, INVITE, {"name": "pc", "key": "fresh"})
    body["people"]["new@x"].update(forged)


@pytest.mark.parametrize(
    ("edit", "allowed"),
    [
        (lambda body: body["people"]["viewer@x"]["devices"].clear(), "admin viewer"),
        (lambda body: body["people"]["member@x"].update(role="admin"), "admin"),
        (lambda body: body["people"].pop("member@x"), "admin"),
        (lambda body: body.update(reserved=[]), "admin"),
        (enrol, "admin invite"),
        (lambda body: enrol(body, role="admin"), "admin"),
        (lambda body: body["people"].update({"new@x": person("member", "fresh")}), "admin"),
        (lambda body: body["people"].update({"member@x": person("member", "admin")}), ""),
        (lambda body: body["people"]["admin@x"].update(role="member"), ""),
    ],
)
def test_who_may_change_the_roster(edit, allowed):
    body = TEAM.successor("tip")
    edit(body)
    assert [k for k in KEYS if not roster.change_problem(TEAM, Roster(body), k)] == allowed.split()
