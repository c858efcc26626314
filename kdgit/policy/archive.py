"""A package as one file. The same files always give the same bytes.

So the team repo holds a signed package as plain files, and each device packs them again to check
the signature. That is why it is not compressed: zlib's output differs between builds.
"""

import io
import tarfile
from collections.abc import Collection, Mapping
from pathlib import Path

from kdgit.errors import KdgitError
from kdgit.trust import paths

_MOST_FILES, _MOST_MEBIBYTES = 2_000, 32


def require_small(files: Collection[Path]) -> None:
    if len(files) > _MOST_FILES or sum(f.lstat().st_size for f in files) > _MOST_MEBIBYTES << 20:
        raise KdgitError(
            f"A package has at most {_MOST_FILES:,} files and {_MOST_MEBIBYTES} MiB.",
            "Take out dependencies and built files, or split it.",
        )


def pack(name: str, files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as tar:
        for path, data in sorted(files.items()):
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size, member.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def unpack(data: bytes) -> tuple[str, dict[str, bytes]]:
    """The name and the files. Nothing is written to disk."""
    not_a_package = KdgitError(
        "That file is not a packed package.", "`kdgit package pack` makes one."
    )
    name, files = "", {}
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as tar:
            for member in tar:
                name, _, path = member.name.partition("/")
                plain = member.type == tarfile.REGTYPE and not member.issparse()
                content = tar.extractfile(member) if plain else None
                if not content or paths.problem(member.name):
                    raise not_a_package
                files[path] = content.read()
    except (tarfile.TarError, ValueError) as error:
        raise not_a_package from error
    if "package.json" not in files or pack(name, files) != data:
        raise not_a_package
    return name, files
