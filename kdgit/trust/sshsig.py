"""SSH signatures with ed25519 keys, in the format of OpenSSH's PROTOCOL.sshsig."""

import base64
import hashlib
import textwrap

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

GIT = "git"
ROSTER = "kdgit-roster"

_BEGIN = "-----BEGIN SSH SIGNATURE-----"
_END = "-----END SSH SIGNATURE-----"
_MAGIC = b"SSHSIG"
_HEADER = _MAGIC + (1).to_bytes(4)
_ED25519 = b"ssh-ed25519"


class Key:
    """A private key. `public` is its line in a roster or an authorized_keys file."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self._blob = _pack(_ED25519, self._private.public_key().public_bytes_raw())
        self.public = _public_line(self._blob)

    @classmethod
    def generate(cls) -> "Key":
        return cls(Ed25519PrivateKey.generate().private_bytes_raw())

    @classmethod
    def from_openssh(cls, text: bytes) -> "Key":
        """Raises ValueError unless the text is an unencrypted ed25519 key."""
        from cryptography.hazmat.primitives.serialization import load_ssh_private_key

        private = load_ssh_private_key(text, None)
        if not isinstance(private, Ed25519PrivateKey):
            raise ValueError("not an ed25519 key")
        return cls(private.private_bytes_raw())

    def to_openssh(self) -> bytes:
        from cryptography.hazmat.primitives import serialization as formats

        return self._private.private_bytes(
            formats.Encoding.PEM, formats.PrivateFormat.OpenSSH, formats.NoEncryption()
        )

    def sign(self, message: bytes, namespace: str = GIT) -> str:
        signed = self._private.sign(_signed_data(message, namespace, b"", b"sha512"))
        fields = (self._blob, namespace.encode(), b"", b"sha512", _pack(_ED25519, signed))
        body = base64.b64encode(_HEADER + _pack(*fields)).decode()
        return "\n".join([_BEGIN, *textwrap.wrap(body, 70), _END])


def signer(message: bytes, signature: str, namespace: str = GIT) -> str | None:
    """The public key that signed this message for this purpose; None if none did."""
    try:
        key, purpose, reserved, digest, signed = _fields(signature)
        key_type, raw_key = _unpack(key)
        signature_type, raw_signature = _unpack(signed)
        if (key_type, signature_type, purpose) != (_ED25519, _ED25519, namespace.encode()):
            return None
        data = _signed_data(message, namespace, reserved, digest)
        Ed25519PublicKey.from_public_bytes(raw_key).verify(raw_signature, data)
    except (ValueError, InvalidSignature):
        return None
    return _public_line(key)


def _fields(signature: str) -> list[bytes]:
    first, *body, last = signature.strip().split("\n")
    raw = base64.b64decode("".join(body), validate=True)
    if (first, last) != (_BEGIN, _END) or not raw.startswith(_HEADER):
        raise ValueError("not an SSH signature")
    return _unpack(raw.removeprefix(_HEADER))


def _signed_data(message: bytes, namespace: str, reserved: bytes, digest: bytes) -> bytes:
    if digest not in (b"sha256", b"sha512"):
        raise ValueError("unknown hash")
    hashed = hashlib.new(digest.decode(), message).digest()
    return _MAGIC + _pack(namespace.encode(), reserved, digest, hashed)


def _public_line(blob: bytes) -> str:
    return f"ssh-ed25519 {base64.b64encode(blob).decode()}"


def _pack(*strings: bytes) -> bytes:
    return b"".join(len(string).to_bytes(4) + string for string in strings)


def _unpack(data: bytes) -> list[bytes]:
    strings = []
    start = 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise ValueError("truncated field")
        strings.append(data[start + 4 : end])
        start = end
    return strings
