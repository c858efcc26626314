"""The folders that ship with kdgit: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).absolute().parent
_ROOT = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent
HOOKS = _ROOT / "hooks"
PACKAGES = _ROOT / "packages"
SCHEMA = _ROOT / "schema"
SITE = _ROOT / "site-static"
