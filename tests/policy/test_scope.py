import pytest

from tests.support.machines import write_files


@pytest.fixture
def on(ada):
    """Which of these folders the installed hook works in."""
    ada.kdgit("rule", "add", "x", "--command", "x", "--deny", "No.")
    write_files(ada.home, dict.fromkeys(["work/a/f", "work/b/f", "workshop/f", "app/sub/f"], ""))
    names = ("app", "app/sub", "work/a", "work/b", "workshop")

    def after(*command):
        ada.kdgit("scope", *command, cwd=ada.home)
        return [name for name in names if ada.refusal("x", cwd=ada.home / name)]

    return after


@pytest.mark.slow
def test_each_mode(on):
    assert on("show") == ["app", "app/sub"]
    assert on("add", "work") == ["app", "app/sub", "work/a", "work/b"]
    assert on("decline", "work/b", "app/sub") == ["app", "work/a"]
    assert on("only", "work/a") == ["work/a"]
    assert on("all") == ["app", "app/sub", "work/a", "work/b", "workshop"]
    assert on("except", "work") == ["app", "app/sub", "workshop"]
    assert on("add", "app") == ["workshop"]
    assert on("allow", "work/a") == ["work/a", "workshop"]
    assert on("remove", "app") == ["app", "app/sub", "work/a", "workshop"]
    assert on("reset") == on("decline", ".") == ["app", "app/sub"]


def test_what_the_company_always_includes_cannot_be_left_out(on):
    assert on("only", "workshop") == ["workshop"]
    assert on("always", "WORK/B") == on("decline", "work/b") == ["work/b", "workshop"]
    assert on("always", "WORK/B", "--remove") == ["workshop"]


@pytest.mark.slow
def test_a_project_choice_reaches_a_persons_devices_and_no_folder_name_leaves(world, ada, bo, on):
    laptop = world.machine("laptop")
    laptop.run("sh", "-c", ada.json("invite", ada.email)["command"])
    on("allow", "workshop")
    assert on("decline", "--project", "app") == ["workshop"]
    laptop.kdgit("sync"), bo.kdgit("sync")
    assert laptop.json("scope", "show")["here"]["why"] == "you declined project app"
    assert laptop.hook("SessionStart") == {}
    assert bo.refusal("x")
    assert "workshop" not in world.on_remote("log", "-p", "main")
    assert "app" in on("allow", "--project", "app")


def test_an_unknown_folder_gets_one_line_once_and_the_model_nothing(ada):
    ada.put("_company/pnpm", "# Use pnpm for the zebra workspace")
    ada.put("app/pnpm", "# Use pnpm for the zebra workspace")
    other = write_files(ada.checkout("other"), {"sub/f": ""})
    assert ada.hook("SessionStart", cwd=other, env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}) == {}
    (line,) = ada.hook("SessionStart", cwd=other).values()
    assert "kdgit scope allow" in line
    assert ada.hook("SessionStart", cwd=other / "sub", session_id="s2") == {}
    ada.kdgit("scope", "allow", ".", cwd=other / "sub")
    assert ada.ids("recall", "zebra pnpm", cwd=other) == ["_company/pnpm"]
    assert "_company/pnpm" in ada.prompt("zebra pnpm", cwd=other)


def test_one_teams_wide_scope_does_not_reach_into_anothers_project(world, ada):
    ada.kdgit("init", world.bare("second.git"), "--company", "beta", "--user", ada.email)
    ada.kdgit("rule", "add", "x", "--command", "x", "--deny", "No.", "--team", "beta")
    ada.kdgit("scope", "all", "--team", "beta")
    assert "team beta" in ada.refusal("x", cwd=ada.home)
    assert not ada.refusal("x")
    ada.kdgit("scope", "decline", "--team", "acme")
    assert not ada.refusal("x")
