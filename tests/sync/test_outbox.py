import subprocess

import pytest

from tests.support.samples import VACUUM, VACUUM_PROMPT

LINES = "one\n\ntwo\n\nthree\n\nfour\n"


def test_a_write_with_the_remote_away_is_queued_and_usable_at_once(world, ada, bo):
    with world.offline():
        assert "queued" in ada.put("app/vacuum", VACUUM).err
        assert "app/vacuum" in ada.prompt(VACUUM_PROMPT)
        assert ada.ids("search", "vacuum") == ["app/vacuum"]
        assert "Cannot reach" in ada.kdgit("sync", code=1).err
        assert ada.status()["queued"] == ["notes/app/vacuum.md"]
    assert "1 published" in ada.kdgit("sync").out
    assert "1 added" in bo.kdgit("sync").out
    assert bo.rendered() == {"app/vacuum": VACUUM}
    assert ada.status()["queued"] == []


def test_text_that_was_taken_back_is_never_pushed(world, ada):
    with world.offline():
        ada.put("app/a", "Oops")
        ada.put("app/a", "Right")
        ada.put("app/b", "Oops")
        ada.kdgit("note", "rm", "app/b")
    ada.kdgit("sync")
    assert "Oops" not in world.on_remote("log", "-p", "main")
    assert ada.rendered() == {"app/a": "Right"}


def test_a_refusal_is_an_error_that_says_why_and_loses_nothing(world, ada):
    world.pre_receive("echo 'main is protected' >&2; exit 1")
    assert "main is protected" in ada.put("app/a", "A", code=1).err
    assert "main is protected" in ada.kdgit("sync", code=1).err
    assert ada.rendered() == {"app/a": "A"}
    ada.kdgit("sync", "--discard")
    (rescued,) = ada.status()["rescued"]
    assert (ada.rendered(), (ada.home / rescued).read_text()) == ({}, "A")


def test_notes_sync_with_a_host_that_refuses_custom_refs(world, ada):
    world.pre_receive("! grep -qv ' refs/heads/'")
    bo = world.enrol(ada, "bo")
    bo.put("app/a", "A")
    ada.kdgit("sync")
    assert ada.ids("search", "a") == ["app/a"]


def test_two_edits_of_one_note_merge_where_git_can(ada, bo):
    ada.put("app/a", LINES)
    bo.kdgit("sync")
    ada.put("app/a", LINES.replace("one", "ONE"))
    bo.put("app/a", LINES.replace("four", "FOUR"))
    assert bo.rendered() == {"app/a": "ONE\n\ntwo\n\nthree\n\nFOUR\n"}


def test_clashing_edits_both_survive_and_status_says_so(ada, bo):
    ada.put("app/a", "Ada's")
    assert "edited app/a too" in bo.put("app/a", "Bo's").err
    ada.kdgit("sync")
    (conflict,) = ada.status()["conflicts"]
    assert ada.rendered() == bo.rendered() == {"app/a": "Ada's", conflict["other_note"]: "Bo's"}
    assert "conflict" in bo.kdgit("status").out
    ada.kdgit("note", "rm", conflict["other_note"])
    assert ada.status()["conflicts"] == []


def test_an_edit_beats_a_concurrent_removal_in_either_order(ada, bo):
    ada.import_notes({"a.md": "A", "b.md": "B"})
    bo.kdgit("sync")
    ada.put("app/a", "A2")
    assert "was not removed" in bo.kdgit("note", "rm", "app/a").err
    ada.kdgit("note", "rm", "app/b")
    bo.put("app/b", "B2")
    assert bo.rendered() == {"app/a": "A2", "app/b": "B2"}


def test_concurrent_names_that_differ_in_case_both_survive(ada, bo):
    ada.put("app/Deploy", "Ada's")
    bo.put("app/deploy", "Bo's")
    assert sorted(bo.rendered().values()) == ["Ada's", "Bo's"]
    assert bo.json("held") == []


def test_a_write_repeated_after_a_crash_is_published_once(world, ada):
    outbox = ada.team / "state/outbox.json"
    with world.offline():
        ada.put("app/a", "A")
    queued = outbox.read_bytes()
    ada.kdgit("sync")
    tip = world.tip()
    outbox.write_bytes(queued)
    ada.kdgit("sync")
    assert (world.tip(), ada.rendered()) == (tip, {"app/a": "A"})


@pytest.mark.slow
def test_writers_at_the_same_moment_all_get_through(world, ada, bo):
    world.pre_receive("sleep 0.2")
    machines = [ada, bo, world.enrol(ada, "cy")]
    writers = [
        subprocess.Popen(["kdgit", "note", "add", f"Note {n}", "Text"], cwd=m.cwd, env=m.env)
        for n, m in enumerate(machines * 2)
    ]
    assert [writer.wait() for writer in writers] == [0] * 6
    assert len(world.on_remote("ls-tree", "main:notes/app").splitlines()) == 6
