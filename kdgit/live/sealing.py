"""Encrypting to devices' own keys. The only module that imports pyrage."""

import base64
from collections.abc import Iterable

from kdgit.live.circle import Circle


def seal(circle: Circle, devices: Iterable[str], data: bytes) -> str:
    import pyrage

    recipients = []
    for device in devices:
        try:
            recipients.append(pyrage.ssh.Recipient.from_str(circle.members[device].key))
        except pyrage.RecipientError:
            continue  # One odd key in the roster must not stop mail to the others.
    return base64.b64encode(pyrage.encrypt(data, recipients)).decode() if recipients else ""


def unseal(circle: Circle, sealed: str) -> bytes:
    """Raises ValueError."""
    import pyrage

    identity = pyrage.ssh.Identity.from_buffer(circle.key.to_openssh())
    try:
        return bytes(pyrage.decrypt(base64.b64decode(sealed), [identity]))
    except (pyrage.DecryptError, OSError) as error:
        raise ValueError("it cannot be decrypted") from error
