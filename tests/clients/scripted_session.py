"""Runs a client against a scripted model. A job comes on stdin; the conversations go to stdout.

Started by isolate.sh, and refuses to run where there is any network but loopback.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from protocols import PROTOCOLS, SUMMARY

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not isolated"
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    job = json.load(sys.stdin)
    protocol = PROTOCOLS[job["client"]]
    conversations = []

    class Model(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = SUMMARY
            if conversation := protocol.conversation(self.path, request):
                conversations.append(conversation)
                reply = job["script"].pop(0) if job["script"] else SUMMARY
            content_type, answer = protocol.answer(self.path, request, reply)
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(answer.encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    subprocess.run(
        [*job["program"], *protocol.arguments(url, job["prompt"], job["args"])],
        cwd=job["cwd"],
        env=job["env"] | protocol.environment(url) | {"SHELL": "/bin/bash"},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        timeout=120,
        check=True,
    )
    json.dump(conversations, sys.stdout)


if __name__ == "__main__":
    main()
