"""The tool whose totals kdgit's must equal. `make clients` installs it."""

from tests.support.machines import PROJECT

_PROGRAMS = sorted(PROJECT.glob(".clients/node_modules/@ccusage/*/bin/ccusage"))
COMMAND = (*_PROGRAMS[:1], "claude", "daily", "--offline", "--json", "--timezone", "UTC")


def is_installed():
    return bool(_PROGRAMS)
