"""Putting back a main that was rewound, rewritten or deleted."""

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
        # Merging the history from before a rewrite would bring back what that purged.
        purged = bool(theirs and _lacks_baseline(device, theirs))
        tip = ours if theirs is None or behind or purged else _merge(device, ours, theirs, email)
        if not device.remote.push(tip, replacing=theirs if purged else None):
            raise RemoteAway("The remote's main moved meanwhile.", "Try again.") from None
        device.position.move_to(tip)
        if purged and (baseline := device.accepted.baseline):
            device.store.purge(baseline, again=True)
        return True
    return False


def _lacks_baseline(device: Device, tip: str) -> bool:
    baseline = device.accepted.baseline
    return bool(
        baseline and baseline.encode() not in device.store.git("rev-list", "--max-parents=0", tip)
    )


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
