"""Reading and writing git objects. The only module that imports dulwich."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from stat import S_IFDIR, S_ISDIR

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree, parse_tree

from kdgit.errors import KdgitError
from kdgit.trust.history import FILE_MODE, Entry

Content = bytes | Entry | None
"""New bytes, a stored file, or a deletion."""

_PACK_FROM = 100


class Objects:
    def __init__(self, store: Path) -> None:
        self._path = store
        self._store = DiskObjectStore(store / "objects")
        self._tree = lru_cache(maxsize=64)(self._read_tree)

    def __contains__(self, id: str) -> bool:
        return ObjectID(id.encode()) in self._store

    def read(self, id: str) -> bytes:
        try:
            return self._store.get_raw(ObjectID(id.encode()))[1]
        except KeyError as error:
            raise KdgitError(
                f"This device's copy of the team repo lacks object {id[:12]}.",
                f"Delete {self._path} and run `kdgit sync` to fetch it again.",
            ) from error

    def entry(self, commit: str, path: str) -> Entry | None:
        """The file at `path`; None if there is none, or a folder."""
        entry: Entry | None = Entry(S_IFDIR, self._root(commit))
        for name in _names(path):
            entry = self._tree(entry.blob).get(name) if entry and S_ISDIR(entry.mode) else None
        return entry if entry and not S_ISDIR(entry.mode) else None

    def commit(
        self,
        parents: Sequence[str],
        changes: Mapping[str, Content],
        message: str,
        email: str,
        sign: Callable[[bytes], str] | None,
    ) -> str:
        """Store a commit of the first parent's tree with these files written or deleted."""
        new: list[ShaFile] = []
        edits = [(_names(path), data) for path, data in changes.items()]
        commit = Commit()
        commit.tree = self._edit(self._root(parents[0]) if parents else None, edits, new).id
        commit.parents = [ObjectID(parent.encode()) for parent in parents]
        commit.author = commit.committer = f"{email.partition('@')[0]} <{email}>".encode()
        commit.author_time = commit.commit_time = int(time.time())
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.encode(errors="surrogateescape") + b"\n"
        if sign:
            commit.gpgsig = sign(commit.as_raw_string()).encode()
        self._add([*new, commit])
        return commit.id.decode()

    def _root(self, commit: str) -> str:
        return self.read(commit)[len("tree ") :][:40].decode()

    def _read_tree(self, id: str) -> dict[bytes, Entry]:
        return {
            name: Entry(mode, sha.decode()) for name, mode, sha in parse_tree(self.read(id), 20)
        }

    def _edit(
        self, base: str | None, edits: list[tuple[list[bytes], Content]], new: list[ShaFile]
    ) -> Tree:
        entries = dict(self._tree(base)) if base else {}
        below: dict[bytes, list[tuple[list[bytes], Content]]] = {}
        for (name, *rest), data in edits:
            if rest:
                below.setdefault(name, []).append((rest, data))
            elif isinstance(data, Entry):
                entries[name] = data
            elif data is not None:
                new.append(Blob.from_string(data))
                entries[name] = Entry(FILE_MODE, new[-1].id.decode())
            elif name in entries and not S_ISDIR(entries[name].mode):
                del entries[name]
        for name, inner in below.items():
            old = entries.get(name)
            folder = old.blob if old and S_ISDIR(old.mode) else None
            if subtree := self._edit(folder, inner, new):
                entries[name] = Entry(S_IFDIR, subtree.id.decode())
            elif folder:
                del entries[name]
        tree = Tree()
        for name, entry in entries.items():
            tree.add(name, entry.mode, ObjectID(entry.blob.encode()))
        new.append(tree)
        return tree

    def _add(self, objects: list[ShaFile]) -> None:
        distinct = list({item.id: item for item in objects}.values())
        if len(distinct) >= _PACK_FROM:
            self._store.add_objects([(item, None) for item in distinct])
        else:
            for item in distinct:
                self._store.add_object(item)


def _names(path: str) -> list[bytes]:
    return path.encode(errors="surrogateescape").split(b"/")
