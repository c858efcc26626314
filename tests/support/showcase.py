"""A team with something on every page of the site. Its people and sessions are made up."""

import json
import random
import time

from tests.support.machines import in_turn, write_files
from tests.support.transcripts import Session

LESSON = """---
component: db
severity: high
paths: ["migrations/**"]
---
# Run migrations with lock_timeout set

Deploys hang when a migration waits behind a long report query. See [vacuum](vacuum.md#why).

```sql
SET lock_timeout = '{}s';
ALTER TABLE invoices ADD COLUMN paid_at timestamptz;
```
"""


def stage(world, ada, bo, *, days=4):
    ada.kdgit("config", "set", "usage.share", "true", "--company")
    ada.kdgit("project", "add", "web", cwd=ada.checkout("web", "git@example.com:acme/web.git"))
    ada.commit({"api.py": "RETRIES = 3\n"})
    ada.start(session_id="1c0ffee5")
    ada.kdgit("note", "add", "Retry webhooks three times", "The limit is RETRIES in api.py.")
    write_files(ada.cwd, {"api.py": "RETRIES = 5\n"})
    ada.import_notes(
        {
            "db/lock-timeout.md": LESSON.format(30),
            "db/vacuum.md": "# Vacuum stalls when idle\n\n## Why\n\nThey pin old rows.\n",
            "npm.md": "# Install with npm\n",
            "pnpm.md": "---\nsupersedes: npm\n---\n# Install with pnpm\n\nIt replaces [[npm]].\n",
        }
    )
    bo.kdgit("sync")
    bo.put("app/db/lock-timeout", LESSON.format(5))
    _use(ada, bo, days)
    for machine, session in ((ada, "1c0ffee5"), (bo, "b0b0cafe"), (bo, "0ddba11e")):
        machine.edit("api.py", session), machine.edit("api.py", session)
    bo.hook("SessionEnd", session_id="0ddba11e")
    bo.kdgit("send", "ada", "Are you done with api.py?")
    in_turn(bo)
    ada.kdgit("package", "set", "guardrails", "enforced")
    ada.kdgit(
        "rule",
        "add",
        "no-publish",
        "--command",
        "npm publish",
        "--deny",
        "Push a tag.",
        "--project",
        "app",
    )
    rule = json.dumps({"event": "tool.call", "command": "curl", "mode": "heldsecret"})
    world.stranger().publish(
        {"notes/app/pnpm.md": "Use heldsecret.\n", "company/hooks/x.json": rule}
    )
    in_turn(ada)


def _use(ada, bo, days):
    chance = random.Random(1)
    for machine in (ada, bo):
        folders = [machine.cwd, machine.checkout("web2", "git@example.com:acme/web.git")]
        for day in range(days):
            for folder in folders:
                start = time.time() - day * 86_400 - chance.randrange(3_600, 30_000)
                branch = chance.choice(["main", "feature/PAY-12-refunds", "fix/42-crash"])
                session = Session(machine, cwd=folder, start=start, branch=branch)
                session.asks("Why are refunds sent twice?").calls("Bash", command="make test")
                for each in (session, session.subagent(f"s{day}").asks("Look"))[: 1 + day % 2]:
                    for _ in range(chance.randrange(2, 14)):
                        model = chance.choice(["opus", "opus", "haiku"])
                        each.waits(20).says("Done.", output=chance.randrange(4_000), model=model)
