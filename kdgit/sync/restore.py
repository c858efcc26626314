"""Putting back a main that was rewound, rewritten or deleted, without a forced push."""

from kdgit.errors import RemoteAway, Rewound
from kdgit.sync.device import Device


def restore(device: Device) -> bool:
    """False if the remote needed no restoring."""
    try:
        device.fetch()
    except Rewound:
        email = device.require_enrolled().email
        ours, theirs = device.accepted.pin.tip, device.remote.fetch()
        behind = theirs in device.position.ledger().nodes
        tip = ours if theirs is None or behind else _merge(device, ours, theirs, email)
        if not device.remote.push(tip):
            raise RemoteAway("The remote's main moved meanwhile.", "Try again.") from None
        device.position.move_to(tip)
        return True
    return False


def _merge(device: Device, ours: str, theirs: str, email: str) -> str:
    """A merge whose tree is just what both sides' signatures give, so it alters nothing."""
    objects, message = device.store.objects, "Restore main"
    result = device.position.preview(objects.commit([ours, theirs], {}, message, email, None))
    before = device.accepted.files
    changes = {
        path: objects.read(result.files[path]) if path in result.files else None
        for path in before.keys() | result.files.keys()
        if before.get(path) != result.files.get(path)
    }
    return objects.commit([ours, theirs], changes, message, email, device.key.sign)
