"""One finding."""

from typing import NamedTuple

OK, WARNING, FAILED = "ok", "warning", "failed"


class Check(NamedTuple):
    name: str
    status: str
    detail: str
    cure: str = ""
