"""Runs `claude -p` against a scripted model. A job comes on stdin; the requests go to stdout.

Started by isolate.sh, and refuses to run where there is any network but loopback.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SET_INTERFACE_FLAGS, UP = 0x8914, 1
SUMMARY = "<summary>Earlier work.</summary>"


def stream(reply, model):
    """A reply is text, or {"name", "input"} for a tool call."""
    usage = {"input_tokens": 10, "output_tokens": 5}
    if isinstance(reply, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", **reply, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    reason = "end_turn" if isinstance(reply, str) else "tool_use"
    events = {
        "message_start": {"message": {**message, "model": model, "content": [], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
        "message_stop": {},
    }
    return "".join(
        f"event: {n}\ndata: {json.dumps({'type': n, **e})}\n\n" for n, e in events.items()
    )


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not isolated"
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    job = json.load(sys.stdin)
    turns = []

    class Model(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = SUMMARY
            if request.get("stream") and request.get("tools"):
                turns.append(request)
                reply = job["script"].pop(0) if job["script"] else SUMMARY
            streams = request.get("stream")
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            answer = stream(reply, request["model"]) if streams else '{"input_tokens": 10}'
            self.wfile.write(answer.encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = job["env"] | {
        "ANTHROPIC_API_KEY": "not-a-key",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "SHELL": "/bin/bash",
    }
    subprocess.run(
        job["command"],
        cwd=job["cwd"],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        timeout=120,
        check=True,
    )
    json.dump(turns, sys.stdout)


if __name__ == "__main__":
    main()
