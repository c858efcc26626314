"""Expected failures. Each says what happened, then what to do."""


class KdgitError(Exception):
    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(f"{cause}\n{cure}" if cure else cause)
        self.cause = cause
        self.cure = cure


class RemoteAway(KdgitError):
    """The remote cannot be reached; trying later may work."""


class RemoteRefused(KdgitError):
    """The remote answered, and said no."""


class RefsRefused(RemoteRefused):
    """The remote lets this device push, but not to these refs."""


class Rewound(KdgitError):
    """The remote's main lacks the tip that this device verified."""


class RosterMismatch(KdgitError):
    """The remote's roster lacks the pinned version, or forks above it."""


class NewerFormat(KdgitError):
    """The team repo was written for a later kdgit."""


class DamagedStore(KdgitError):
    """This device's copy of the team repo lacks an object, or cannot give it."""
