import base64
import hashlib
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from hypothesis import given, settings
from hypothesis import strategies as st

from kdgit.trust import roster, sshkeys, sshsig
from kdgit.trust.sshkeys import pack

KEY = sshsig.Key(bytes(range(32)))


@given(st.binary())
def test_a_signature_holds_for_its_message_and_purpose_alone(message):
    signature = KEY.sign(message)
    assert sshsig.signer(message, signature) == KEY.public
    assert sshsig.signer(message + b"!", signature) is None
    assert sshsig.signer(message, signature, sshsig.ROSTER) is None


@given(st.integers(0, 280), st.text(min_size=1))
def test_a_damaged_signature_never_verifies_another_message(place, noise):
    signature = KEY.sign(b"signed")
    assert sshsig.signer(b"other", signature[:place] + noise + signature[place + 1 :]) is None


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_openssh_makes_the_same_signature(tmp_path):
    file = tmp_path / "key"
    file.write_bytes(KEY.to_openssh())
    file.chmod(0o600)
    command = ["ssh-keygen", "-q", "-Y", "sign", "-n", "git", "-f", file]
    assert subprocess.check_output(command, input=b"text").decode().strip() == KEY.sign(b"text")


needs_openssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is missing")


def armoured(*fields):
    body = base64.b64encode(b"SSHSIG\0\0\0\1" + pack(*fields)).decode()
    return f"-----BEGIN SSH SIGNATURE-----\n{body}\n-----END SSH SIGNATURE-----"


def hardware_signature(curve, message):
    """What a FIDO token gives, made here in software. OpenSSH vouches for it below."""
    data = b"SSHSIG" + pack(b"git", b"", b"sha512", hashlib.sha512(message).digest())
    extra = b"\1" + (7).to_bytes(4)
    signed = hashlib.sha256(b"ssh:").digest() + extra + hashlib.sha256(data).digest()
    if curve:
        key, kind = ec.generate_private_key(curve), b"sk-ecdsa-sha2-nistp256@openssh.com"
        point = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        numbers = utils.decode_dss_signature(key.sign(signed, ec.ECDSA(hashes.SHA256())))
        raw = pack(*(number.to_bytes(number.bit_length() // 8 + 1) for number in numbers))
        blob = pack(kind, b"nistp256", point, b"ssh:")
    else:
        key, kind = ed25519.Ed25519PrivateKey.generate(), b"sk-ssh-ed25519@openssh.com"
        blob, raw = pack(kind, key.public_key().public_bytes_raw(), b"ssh:"), key.sign(signed)
    return sshkeys.line(blob), armoured(blob, b"git", b"", b"sha512", pack(kind, raw) + extra)


@needs_openssh
@pytest.mark.parametrize("curve", [None, ec.SECP256R1()])
def test_hardware_keys_verify_as_they_do_in_openssh(tmp_path, curve):
    public, signature = hardware_signature(curve, b"text")
    (tmp_path / "signers").write_text(f"bo {public}\n")
    (tmp_path / "sig").write_text(f"{signature}\n")
    stock = ["ssh-keygen", "-Y", "verify", "-n", "git", "-I", "bo", "-f", "signers", "-s", "sig"]
    said = subprocess.check_output(stock, input=b"text").decode()
    assert roster.fingerprint(public) in said
    assert sshsig.signer(b"text", signature) == sshkeys.parse(f"{public} my token") == public
    assert sshsig.signer(b"other", signature) is None


SAMPLES = [KEY.sign(b"text"), *(hardware_signature(c, b"text")[1] for c in (None, ec.SECP256R1()))]


@settings(max_examples=500)
@given(st.sampled_from(SAMPLES), st.data())
def test_no_changed_or_missing_byte_goes_unnoticed(signature, data):
    raw = bytearray(base64.b64decode("".join(signature.split("\n")[1:-1])))
    place = data.draw(st.integers(0, len(raw) - 1))
    raw[place : place + 1] = data.draw(st.sampled_from([[], [raw[place] ^ 1], [raw[place] ^ 128]]))
    lines = ["-----BEGIN SSH SIGNATURE-----", base64.b64encode(raw).decode(), signature[-27:]]
    assert sshsig.signer(b"text", "\n".join(lines)) != sshsig.signer(b"text", signature)


KINDS = [b"ssh-rsa", b"rsa-sha2-512", b"ssh-ed25519", b"ecdsa-sha2-nistp256", b"ssh-dss"]
FIELDS = st.lists(st.sampled_from([*KINDS, b"", b"\1\0\1", b"\0" + b"\xff" * 256]) | st.binary())


@settings(max_examples=500)
@given(FIELDS, FIELDS, st.text())
@pytest.mark.slow
def test_any_fields_are_refused_without_an_error(key, signature, text):
    assert (
        sshsig.signer(b"", armoured(pack(*key), b"git", b"", b"sha512", pack(*signature))) is None
    )
    assert sshsig.signer(b"", text) is None
