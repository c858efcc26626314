"""Real ssh and https git hosts on loopback."""

import base64
import datetime
import getpass
import ipaddress
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from kdgit.trust.sshsig import Key


@contextmanager
def ssh_host(folder, repository):
    """Yields the repository's URL and an ssh command that may log in."""
    sshd = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin:/usr/bin")
    if not sshd or (os.geteuid() == 0 and not os.path.isdir("/run/sshd")):
        pytest.skip("sshd is not installed, or /run/sshd is missing")
    folder.mkdir()
    host, user = Key.generate(), Key.generate()
    for name, key in (("host", host), ("user", user)):
        (folder / name).write_bytes(key.to_openssh())
        (folder / name).chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "authorized").write_text(user.public)
    (folder / "known").write_text(f"[127.0.0.1]:{port} {host.public}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/authorized\nPasswordAuthentication no\nUsePAM no\n"
        f"KbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME={folder}\n"
    )
    server = subprocess.Popen(
        [sshd, "-D", "-e", "-f", folder / "config"], stderr=subprocess.DEVNULL
    )
    try:
        _wait_for(port)
        yield (
            f"ssh://{getpass.getuser()}@127.0.0.1:{port}{repository}",
            f"ssh -F /dev/null -o IdentitiesOnly=yes "
            f"-o UserKnownHostsFile={folder}/known -i {folder}/user",
        )
    finally:
        server.terminate()
        server.wait()


@contextmanager
def https_host(folder, repository, logins):
    """Yields the URL and the certificate's file. `logins` maps "name:password" to "may push"."""
    folder.mkdir()
    certificate = _certificate(folder / "host.pem")

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            login = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
            if login not in logins:
                return self.answer(401, {"WWW-Authenticate": 'Basic realm="git"'})
            if "receive-pack" in self.path and not logins[login]:
                return self.answer(403, {})
            path, _, query = self.path.partition("?")
            variables = {
                "GIT_PROJECT_ROOT": str(repository.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "member",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            output = subprocess.check_output(
                ["git", "http-backend"], input=body, env=os.environ | variables
            )
            head, _, content = output.partition(b"\r\n\r\n")
            headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
            return self.answer(int(headers.pop("Status", "200")[:3]), headers, content)

        do_POST = do_GET

        def answer(self, status, headers, content=b""):
            self.send_response(status)
            for header in (headers | {"Content-Length": len(content)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}/{repository.name}", certificate
        finally:
            server.shutdown()


def _certificate(file):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file.write_bytes(certificate.public_bytes(pem) + private)
    return file


def _wait_for(port):
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise AssertionError("sshd did not start")
