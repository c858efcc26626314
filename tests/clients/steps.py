"""The same step in each client's own words."""

from tests.support.machines import trust_codex


def call(name, /, **arguments):
    return {"name": name, "input": arguments}


def tool(agent, name, /, **arguments):
    """One of kdgit's."""
    prefix = {"claude": "mcp__plugin_kdgit_kdgit__", "codex": "mcp__kdgit.", "gemini": "mcp_kdgit_"}
    return call(prefix[agent] + name, **arguments)


def shell(agent, line):
    if agent == "codex":
        return call("exec_command", cmd=line, login=False)
    return call("Bash" if agent == "claude" else "run_shell_command", command=line)


def write(agent, file, text):
    if agent == "codex":
        patch = f"*** Begin Patch\n*** Add File: {file.name}\n+{text}\n*** End Patch\n"
        return {"name": "apply_patch", "input": patch}
    return call("Write" if agent == "claude" else "write_file", file_path=str(file), content=text)


ALLOW_ALL = {
    "claude": ("--allowedTools", "Bash", "Write"),
    "codex": ("-s", "workspace-write"),
    "gemini": ("--yolo",),
}


def set_up(machine, client):
    machine.kdgit("agents", "install", client.name)
    if client.name == "codex":
        trust_codex(machine)
