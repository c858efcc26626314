import base64

import pytest

from kdgit.notes import secrets
from kdgit.trust.sshsig import Key
from tests.support.machines import files_below
from tests.support.samples import TOKEN

RANDOM = TOKEN[4:]


@pytest.mark.parametrize(
    "secret",
    [
        TOKEN,
        f"export GITHUB_TOKEN={TOKEN} # for example",
        "AKIA" + "Q7RZ3M5TW2XK4BNP",
        "sk-ant-" + f"api03-{RANDOM}",
        "xoxb" + f"-1234567-{RANDOM}",
        f"postgres://app:{RANDOM[:16]}@db.example.com/app",
        f'AWS_SECRET_ACCESS_KEY="{RANDOM}/x+9"',
        f"**Password:** `{RANDOM[:14]}`",
        f"Authorization: Bearer {RANDOM}",
        "Authorization: Basic " + base64.b64encode(f"app:{RANDOM}".encode()).decode(),
        Key(bytes(range(32))).to_openssh().decode(),
    ],
    ids=range(11),
)
def test_a_secret_is_found_and_not_repeated(secret):
    found = secrets.find(f"# Deploy\n\n{secret}\n")
    assert found.startswith("line 3 ")
    assert RANDOM[:8] not in found
    redacted = secrets.redact(f"Deploy {secret} now")
    assert secrets.find(redacted) is None and RANDOM[:8] not in redacted
    assert redacted.startswith("Deploy ") and redacted.endswith(" now")


@pytest.mark.parametrize(
    "text",
    [
        *("PGPASSWORD=hunter2 psql", "mysql -u root -phunter2 app", "curl -u ada:hunter2 x"),
        *("redis://:hunter2@localhost", '{"password": "hunter2"}', "the password is hunter2"),
        *("login --password hunter2", "password: hunter2", '{\\"secret\\": \\"hunter2\\"}'),
        "-----BEGIN RSA PRIVATE KEY-----\n" + RANDOM * 2 + "\nhunter2",
        *(
            "password=hunter",
            "DB_PASSWORD: hunter",
            "my token is hunter2",
            "the api key is hunter2",
        ),
        *("SECRET_KEY_BASE=hunter", 'SECRET_KEY = "a$(hunter"', "aws_secret_access_key hunter2"),
        *("WITH PASSWORD 'hunter'", "docker login -u a -p hunter", "Cookie: session=hunter22"),
    ],
    ids=range(20),
)
def test_a_weak_password_is_redacted_too(text):
    assert "hunter" not in secrets.redact(text)


def test_talk_about_secrets_is_not_redacted():
    text = "The password is wrong. password: string; secret = load2(x); TOKEN=$CI_TOKEN; "
    text += "f(password=password), MAX_TOKENS=4096, the token count"
    assert secrets.redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "read GITHUB_TOKEN from the environment",
        "ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "api_key: <your-key>, password: ${DB_PASSWORD}, token = os.environ['TOKEN2']",
        "postgres://postgres:postgres@db:5432/app",
        "secret: projects/acme-1/secrets/db-password-v2",
        "token = createOAuth2TokenV2(user)",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n...\n",
    ],
)
def test_placeholders_and_talk_about_secrets_pass(text):
    assert secrets.find(text) is None


def test_a_secret_is_refused_before_any_git_object_exists(world, ada):
    before = files_below(ada.team), world.tip()
    for done in (
        ada.put("app/deploy", f"Use {TOKEN}", code=1),
        ada.kdgit("note", "add", f"Use {TOKEN}", code=1),
        ada.import_notes({"deploy.md": TOKEN}, code=1),
    ):
        assert "a GitHub token" in done.err
        assert RANDOM.lower() not in (done.out + done.err).lower()
    assert (files_below(ada.team), world.tip()) == before
    ada.put("app/deploy", "read GITHUB_TOKEN from the environment")


def test_a_person_can_override_and_an_agent_cannot(ada):
    refused = ada.put("app/fake", TOKEN, "--allow-secret", env={"CLAUDECODE": "1"}, code=1)
    assert "for a person" in refused.err
    ada.put("app/fake", TOKEN, "--allow-secret")
    assert ada.rendered() == {"app/fake": TOKEN}
