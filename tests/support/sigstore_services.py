"""Sigstore's certificate authority (Fulcio) and transparency log (Rekor v1) on loopback."""

import base64
import datetime
import hashlib
import json
import secrets
import struct
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

_ISSUER = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")
_ISSUER_V2 = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.8")
_SCT_LIST = x509.ExtensionOID.PRECERT_SIGNED_CERTIFICATE_TIMESTAMPS
_ALWAYS = {"start": "2020-01-01T00:00:00Z"}


@contextmanager
def sigstore_services(folder):
    """Yields services with fresh keys. Their two files outlive the server."""
    folder.mkdir(parents=True, exist_ok=True)
    authority, log = _Authority(), _Log()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == "/api/v1/log/entries":
                return self.answer(201, log.append(request))
            if self.path != "/api/v2/signingCert":
                return self.answer(404, {"message": "no such endpoint"})
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            try:
                return self.answer(201, authority.certify(request, token))
            except jwt.InvalidTokenError:
                return self.answer(401, {"message": "the identity token was refused"})

        def answer(self, status, content):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

    # One request at a time, so the log needs no lock.
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Services(folder, f"http://127.0.0.1:{server.server_port}", authority, log)
        finally:
            server.shutdown()


class Services:
    issuer = "https://issuer.example.com"

    def __init__(self, folder, url, authority, log):
        self._secret = authority.secret
        self.trusted_root = folder / "trusted_root.json"
        self.trust_config = folder / "trust_config.json"
        chain = {"certificates": [{"rawBytes": _base64(authority.root.public_bytes(Encoding.DER))}]}
        subject = {"organization": "example.com", "commonName": "authority"}
        root = {
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": [
                {"subject": subject, "uri": url, "certChain": chain, "validFor": _ALWAYS}
            ],
            "tlogs": [_describe_log(url, log.key)],
            "ctlogs": [_describe_log(url, authority.sct_key)],
            "timestampAuthorities": [],
        }
        here = [{"url": url, "majorApiVersion": 1, "validFor": _ALWAYS, "operator": "example.com"}]
        config = {
            "mediaType": "application/vnd.dev.sigstore.clienttrustconfig.v0.1+json",
            "trustedRoot": root,
            # No OIDC provider, so that no test can open a browser.
            "signingConfig": {
                "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
                "caUrls": here,
                "rekorTlogUrls": here,
                "rekorTlogConfig": {"selector": "ANY"},
                "tsaConfig": {"selector": "ANY"},
            },
        }
        self.trusted_root.write_text(json.dumps(root))
        self.trust_config.write_text(json.dumps(config))

    def trust(self, admin, identity):
        admin.kdgit("trust", "root", self.trusted_root)
        admin.kdgit("trust", "publisher", "add", identity, "--issuer", self.issuer)

    def sign(self, machine, file, identity, issuer=None):
        """Always with a token: without one the library would look for a CI job's."""
        bundle = self.trust_config.with_name(f"{secrets.token_hex(4)}.sigstore.json")
        options = ("--trust-config", self.trust_config, "--bundle", bundle)
        env = {"SIGSTORE_ID_TOKEN": self.token(identity, issuer)}
        machine.kdgit("package", "sign", file, *options, env=env)
        return bundle

    def token(self, identity, issuer=None):
        """An OIDC token for an email address or a URI, which only these services accept."""
        now = int(time.time())
        claims = {"iss": issuer or self.issuer, "aud": "sigstore", "iat": now, "exp": now + 600}
        return jwt.encode(claims | {"sub": identity, "email": identity}, self._secret, "HS256")


class _Authority:
    def __init__(self):
        self.secret = secrets.token_bytes(32)
        self.key, self.sct_key = _key(), _key()
        self.name = x509.Name.from_rfc4514_string("CN=authority,O=example.com")
        self.root = (
            self._draft(self.name, self.key.public_key(), datetime.timedelta(days=1))
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(_usage(authority=True), critical=True)
            .sign(self.key, hashes.SHA256())
        )

    def certify(self, request, token):
        claims = jwt.decode(token, self.secret, ["HS256"], audience="sigstore")
        identity, issuer = claims["sub"], claims["iss"]
        name = x509.UniformResourceIdentifier if "://" in identity else x509.RFC822Name
        key = x509.load_pem_x509_csr(
            base64.b64decode(request["certificateSigningRequest"])
        ).public_key()
        draft = (
            self._draft(x509.Name([]), key, datetime.timedelta(minutes=10))
            .add_extension(x509.SubjectAlternativeName([name(identity)]), critical=True)
            .add_extension(_usage(authority=False), critical=True)
        )
        for extension in (
            x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CODE_SIGNING]),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()),
            x509.UnrecognizedExtension(_ISSUER, issuer.encode()),
            x509.UnrecognizedExtension(_ISSUER_V2, asn1.encode_der(issuer)),
        ):
            draft = draft.add_extension(extension, critical=False)
        sct = self._sct(draft.sign(self.key, hashes.SHA256()))
        leaf = draft.add_extension(sct, critical=False).sign(self.key, hashes.SHA256())
        chain = [each.public_bytes(Encoding.PEM).decode() for each in (leaf, self.root)]
        return {"signedCertificateEmbeddedSct": {"chain": {"certificates": chain}}}

    def _draft(self, subject, key, lifetime):
        now, serial = datetime.datetime.now(datetime.UTC), x509.random_serial_number()
        return x509.CertificateBuilder(self.name, subject, key, serial, now, now + lifetime)

    def _sct(self, precertificate):
        # cryptography reads these but cannot write them. The layout is RFC 6962, 3.2 and 3.3.
        when, no_extensions = struct.pack("!Q", int(time.time()) * 1000), _sized(b"")
        entry = b"\0\1" + _key_id(self.key) + _sized(precertificate.tbs_certificate_bytes, 3)
        signature = _sign(self.sct_key, b"\0\0" + when + entry + no_extensions)
        sct = b"\0" + _key_id(self.sct_key) + when + no_extensions + b"\4\3" + _sized(signature)
        return x509.UnrecognizedExtension(_SCT_LIST, asn1.encode_der(_sized(_sized(sct))))


class _Log:
    def __init__(self):
        self.key = _key()
        self.leaves = []

    def append(self, request):
        body, index, key_id = _canonical(request), len(self.leaves), _key_id(self.key)
        self.leaves.append(_sha256(b"\0" + body))
        root, path = _root_and_last_path(self.leaves)
        note = f"log.example.com - 1\n{index + 1}\n{_base64(root)}\n"
        signature = _base64(key_id[:4] + _sign(self.key, note.encode()))
        entry = {
            "body": _base64(body),
            "integratedTime": int(time.time()),
            "logID": key_id.hex(),
            "logIndex": index,
        }
        verification = {
            "signedEntryTimestamp": _base64(_sign(self.key, _canonical(entry))),
            "inclusionProof": {
                "logIndex": index,
                "treeSize": index + 1,
                "rootHash": root.hex(),
                "hashes": [node.hex() for node in path],
                "checkpoint": f"{note}\n\N{EM DASH} log.example.com {signature}\n",
            },
        }
        return {self.leaves[-1].hex(): entry | {"verification": verification}}


def _root_and_last_path(leaves):
    """A Merkle tree's root, and the inclusion proof of its last leaf (RFC 6962, 2.1)."""
    if len(leaves) == 1:
        return leaves[0], []
    split = 1 << (len(leaves) - 1).bit_length() - 1
    left, _ = _root_and_last_path(leaves[:split])
    right, path = _root_and_last_path(leaves[split:])
    return _sha256(b"\1" + left + right), [*path, left]


def _describe_log(url, key):
    return {
        "baseUrl": url,
        "hashAlgorithm": "SHA2_256",
        "logId": {"keyId": _base64(_key_id(key))},
        "publicKey": {
            "rawBytes": _base64(_public(key)),
            "keyDetails": "PKIX_ECDSA_P256_SHA_256",
            "validFor": _ALWAYS,
        },
    }


def _usage(authority):
    return x509.KeyUsage(
        digital_signature=not authority,
        key_cert_sign=authority,
        crl_sign=authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _key():
    return ec.generate_private_key(ec.SECP256R1())


def _public(key):
    return key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)


def _key_id(key):
    return _sha256(_public(key))


def _sign(key, data):
    return key.sign(data, ec.ECDSA(hashes.SHA256()))


def _sized(data, width=2):
    return len(data).to_bytes(width) + data


def _canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _sha256(data):
    return hashlib.sha256(data).digest()


def _base64(data):
    return base64.b64encode(data).decode()
