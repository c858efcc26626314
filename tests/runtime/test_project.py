import pytest

from kdgit.policy.projects import spell
from kdgit.runtime.project import normalise


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Acme/App.git",
        "https://github.com/acme/app",
        "https://name:token@GitHub.com:443/acme/app.git/",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "git://github.com/acme/app.git",
    ],
)
def test_every_form_of_an_address_is_one_project(url):
    assert normalise(url) == spell(url) == spell(spell(url)) == "github.com/acme/app"


def test_azure_spells_ssh_and_https_differently():
    ssh, https = "git@ssh.dev.azure.com:v3/org/p/app", "https://org@dev.azure.com/org/p/_git/app"
    assert normalise(ssh) == normalise(https)


def test_a_path_is_resolved(tmp_path):
    forms = [f"file://{tmp_path}/app.git", f"{tmp_path}/app/.git", "../app.git/"]
    assert {normalise(form, f"{tmp_path}/work") for form in forms} == {f"{tmp_path}/app"}
