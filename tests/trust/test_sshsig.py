import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kdgit.trust import sshsig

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
