"""The `memory/` folder: one read-only file for each note."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from kdgit import files, progress
from kdgit.git.store import blob_id
from kdgit.sync.device import Device, View
from kdgit.trust import paths

Stamp = list[int]


class Memory:
    """A manifest remembers each file's blob, size and time, so unchanged files are not read."""

    def __init__(self, device: Device, view: View) -> None:
        self._device = device
        self._view = view
        self._folder = device.team.memory
        self._manifest_file = device.team.cache / "memory.json"
        self._manifest: dict[str, list[str | int]] = {}
        with suppress(FileNotFoundError, ValueError):
            self._manifest = json.loads(self._manifest_file.read_bytes())
        self._found = dict(_scan(str(self._folder), ""))
        self._wanted = {f"{id}.md": blob for id, blob in view.notes.items()}

    def stale(self) -> list[str]:
        """The files that are missing, changed by hand or out of date."""
        return [
            name
            for name, blob in self._wanted.items()
            if self._manifest.get(name) != [blob, *self._found.get(name, [])]
        ]

    def write(self) -> None:
        """Add and update. Each file is replaced in one step."""
        stale = self.stale()
        for name in progress.track(stale, "Writing notes"):
            path = self._folder / name
            if self._keep_edit(name) != self._wanted[name]:
                data = self._view.read(self._wanted[name])
                files.write_atomic(path, data, mode=0o444, durable=False)
            self._manifest[name] = [self._wanted[name], *_stamp(path.stat())]
        if stale:
            self._save()

    def prune(self) -> None:
        """Remove what is no longer a note. Call this once no snapshot names those files."""
        extra = self._found.keys() - self._wanted.keys()
        if not extra and len(self._manifest) == len(self._wanted):
            return
        twins = {paths.fold(name): self._folder / name for name in self._wanted}
        for name in extra:
            path, twin = self._folder / name, twins.get(paths.fold(name))
            # A disk that ignores case lists a wanted file under whichever spelling came first.
            if twin and path.exists() and path.samefile(twin):
                continue
            if not path.name.startswith("."):
                self._keep_edit(name)
            path.unlink(missing_ok=True)
            files.remove_empty_parents(path, self._folder)
        self._manifest = {name: self._manifest[name] for name in self._wanted}
        self._save()

    def _keep_edit(self, name: str) -> str | None:
        """The blob in this file now. A text that kdgit did not put there is rescued."""
        path = self._folder / name
        if not path.is_file():
            return None
        data = path.read_bytes()
        blob = blob_id(data)
        known = (self._manifest.get(name, [None])[0], self._wanted.get(name))
        if data and blob not in known and blob not in self._device.store.objects:
            progress.warn(
                f"{path} was edited by hand, and is only a rendered copy. That text is now in "
                f"{self._device.rescue(name, data)}; publish it with `kdgit note put`."
            )
        return blob

    def _save(self) -> None:
        files.write_atomic(self._manifest_file, json.dumps(self._manifest).encode(), durable=False)


def _scan(folder: str, prefix: str) -> Iterator[tuple[str, Stamp]]:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _scan(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, _stamp(entry.stat(follow_symlinks=False))


def _stamp(status: os.stat_result) -> Stamp:
    return [status.st_size, status.st_mtime_ns]
