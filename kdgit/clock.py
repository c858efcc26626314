"""The one way that kdgit writes a time. These texts sort as the times do."""

import time


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def in_days(days: float) -> str:
    return timestamp(time.time() + days * 86_400)
