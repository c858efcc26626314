"""Reading a package from a folder on disk."""

import os
import unicodedata
from pathlib import Path

from kdgit.errors import KdgitError
from kdgit.git import checkout
from kdgit.policy import archive
from kdgit.runtime import project
from kdgit.sync import notes

_NOT_OF_A_PACKAGE = {".git", "__pycache__", "node_modules", ".DS_Store"}


def read(folder: Path) -> dict[str, bytes]:
    contents = {}
    archive.require_small(found := _package_files(folder))
    for file in found:
        try:
            if file.is_symlink():
                raise KdgitError("it is a link; put the file itself there")
            # macOS spells accents in its own way, and a package must pack alike everywhere.
            name = unicodedata.normalize("NFC", file.relative_to(folder).as_posix())
            contents[name] = notes.read_file(file)
        except KdgitError as error:
            raise KdgitError(f"{file}: {error.cause}", "Nothing was saved.") from error
    return contents


def _package_files(folder: Path) -> list[Path]:
    if not (folder / "package.json").is_file():
        raise KdgitError(
            f"{folder} is not a package: it has no package.json.",
            "`kdgit package new NAME` makes a folder to start from.",
        )
    found = [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]
    # What git ignores is somebody's private file, unless the whole folder is ignored.
    if project.checkout_of(os.fspath(folder)):
        listed = {folder / name for name in checkout.list_files(folder, untracked=True)}
        found = [path for path in found if path in listed] or found
    return sorted(p for p in found if not set(p.relative_to(folder).parts) & _NOT_OF_A_PACKAGE)
