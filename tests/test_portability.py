import shlex

import pytest


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C"}, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}]
)
@pytest.mark.slow
def test_a_home_with_spaces_and_accents_and_no_locale(world, ada, locale):
    ada.put("app/café", "# Café crème: 日本語\n\nLe café est prêt.\n")
    ada.kdgit("rule", "add", "r", "--command", "deploy", "--deny", "Pas déjà.")
    bo = world.machine("Bö O'Neil & $x")
    bo.env |= locale
    bo.run(*shlex.split(ada.json("invite", "bo@example.com")["command"]))
    assert "Pas déjà." in bo.refusal("deploy")
    assert "Café crème: 日本語" in bo.prompt("le café crème est prêt")
    assert "app/café" in bo.run("kdgit", "search", "café").out
    bo.run("kdgit", "note", "put", "app/thé", "-", stdin="# Thé\n".encode())
    bo.run("kdgit", "doctor")
    bo.run("kdgit", "site", "build", "out")
    bo.run("kdgit", "daemon", "start"), bo.run("kdgit", "daemon", "stop")
    ada.kdgit("sync")
    assert ada.rendered()["app/thé"] == "# Thé\n" and bo.faults() == ""
