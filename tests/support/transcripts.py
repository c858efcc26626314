"""Made-up transcripts in Claude Code's format."""

import json
import shutil
import time
import uuid
from datetime import UTC, datetime

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()


class Session:
    """Each step is a second after the one before."""

    def __init__(self, machine, id=None, *, cwd=None, start=NOON, branch="main", file=None):
        self.machine = machine
        self.id = id or str(uuid.uuid4())
        self.cwd, self.time, self.branch = str(cwd or machine.cwd), start, branch
        self.file = file or machine.home / f".claude/projects/-app/{self.id}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)

    @classmethod
    def recent(cls, machine, id=None, minutes_ago=1, **options):
        return cls(machine, id, start=time.time() - 60 * minutes_ago, **options)

    def subagent(self, id, kind="Explore", call=""):
        file = self.file.with_suffix("") / f"subagents/agent-{id}.jsonl"
        child = Session(self.machine, self.id, cwd=self.cwd, start=self.time, file=file)
        about = {"agentType": kind, "description": f"Task {id}", "toolUseId": call}
        file.with_suffix(".meta.json").write_text(json.dumps(about))
        return child

    def line(self, type, **fields):
        self.time += 1
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat().replace("+00:00", "Z")
        about = {"uuid": str(uuid.uuid4()), "timestamp": stamp, "sessionId": self.id}
        whole = {"type": type, "cwd": self.cwd, "gitBranch": self.branch, **about, **fields}
        return json.dumps(whole).encode() + b"\n"

    def write(self, data):
        with self.file.open("ab") as file:
            file.write(data)
        return self

    def asks(self, text):
        return self.write(self.line("user", message={"role": "user", "content": text}))

    def answer(self, content, request=None, output=5, model="opus"):
        request = request or uuid.uuid4().hex
        usage = {"input_tokens": 10, "cache_read_input_tokens": 100, "output_tokens": output}
        content = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = {"id": f"msg_{request}", "model": model, "content": content, "usage": usage}
        return self.line("assistant", message=message, requestId=request)

    def says(self, content, **options):
        return self.write(self.answer(content, **options))

    def calls(self, tool, id=None, result="", failed=False, **given):
        id = id or uuid.uuid4().hex
        self.says([{"type": "tool_use", "id": id, "name": tool, "input": given}])
        block = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}
        return self.write(self.line("user", message={"role": "user", "content": [block]}))

    def waits(self, seconds):
        self.time += seconds
        return self


def copy_real_ones(shared, machine):
    """All that shared/ has, each where its agent keeps it. They name folders of other machines."""
    clients, data = shared / "clients/transcripts", shared / "data/transcripts"
    for folder in clients.iterdir():
        agent = folder.name.partition("-")[0]
        shutil.copytree(folder, machine.home / f".{agent}", dirs_exist_ok=True)
    places = {
        "codex": ".codex/sessions/2025/10/21/rollout-old.jsonl",
        "gemini": ".gemini/tmp/2d33ff/chats/session-old.json",
    }
    for file in [*data.glob("*/examples/*"), *data.rglob("fixtures/*.jsonl")]:
        place = places.get(file.name.partition("-")[0], f".claude/projects/-real/{file.name}")
        (machine.home / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, machine.home / place)
    machine.kdgit("scope", "all")
