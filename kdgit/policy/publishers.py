"""Whether a publisher whom the company lists has signed a package or a release."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kdgit import files
from kdgit.errors import KdgitError
from kdgit.policy import layout, validity
from kdgit.policy.packages import Sources
from kdgit.trust import paths


class Verdict(NamedTuple):
    publisher: str | None
    problem: str | None


class Publishers:
    def __init__(self, sources: Sources, cache: Path | None = None) -> None:
        """`cache` spares loading sigstore for a verdict that this device has reached before."""
        self._sources = sources
        self._cache = cache
        team = validity.read_toml(self._read(paths.TEAM_FILE))
        self.listed: list[dict[str, str]] = team.get("publishers", [])

    def of_package(self, name: str) -> Verdict:
        """One without a bundle is the team's own."""
        if layout.bundle_file(name) not in self._sources:
            return Verdict(None, None)
        from kdgit.policy import archive

        prefix = f"packages/{name}/"
        held = {
            p.removeprefix(prefix): self._read(p) for p in self._sources if p.startswith(prefix)
        }
        return self.of(archive.pack(name, held), self._read(layout.bundle_file(name)))

    def of(self, data: bytes, bundle: bytes) -> Verdict:
        if not self.listed or layout.TRUST_ROOT not in self._sources:
            return Verdict(None, "the company lists no publisher, or pins no trust root")
        root = self._read(layout.TRUST_ROOT)
        parts = (data, bundle, root, ascii(self.listed).encode())
        key = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
        known: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError):
            known = json.loads(self._cache.read_bytes()) if self._cache else {}
        if key not in known:
            from kdgit.policy import signatures

            try:
                known[key] = signatures.verify(data, bundle, root, self.listed)
            except KdgitError as error:
                return Verdict(None, error.cause)
            if self._cache:
                files.write_json(self._cache, known, durable=False)
        return Verdict(known[key], None)

    def require(self, file: Path | str, data: bytes, bundle: bytes) -> str:
        publisher, problem = self.of(data, bundle)
        if not publisher:
            raise KdgitError(
                f"{file} was refused: {problem}.",
                "Get it again from its publisher. `kdgit trust publisher list` shows who counts.",
            )
        return publisher

    def _read(self, path: str) -> bytes:
        return self._sources[path]() if path in self._sources else b""
