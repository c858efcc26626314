"""Reading and writing git objects. The only module that imports dulwich."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from stat import S_IFDIR, S_IFMT, S_ISDIR, S_ISREG

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree

from kdgit import files
from kdgit.git import process
from kdgit.trust.history import FILE_MODE, Entry

Content = bytes | Entry | None
"""New bytes, a stored file, or a deletion."""

_PACK_FROM = 100
_TREE_ENTRY = re.compile(rb"([0-7]+) ([^\0]+)\0(.{20})", re.DOTALL)
_MODES = {b"%o" % mode: mode for mode in (S_IFDIR, 0o100644, 0o100755, 0o120000, 0o160000)}


class Objects:
    def __init__(self, store: Path) -> None:
        self._path = store
        self._store = DiskObjectStore(store / "objects")
        self._tree = lru_cache(maxsize=64)(self._read_tree)
        self._is_sound = lru_cache(maxsize=4096)(self._check_tree)

    def __contains__(self, id: str) -> bool:
        return self._find(id) is not None

    def read(self, id: str) -> bytes:
        if (found := self._find(id)) is None:
            raise process.damaged(self._path, f"it lacks object {id[:12]}")
        return found

    def _find(self, id: str) -> bytes | None:
        try:
            return self._store.get_raw(ObjectID(id.encode()))[1]
        except KeyError:
            return None
        except Exception:
            # dulwich parses a loose object to read it, and fails in many ways on odd ones.
            done = process.attempt(
                self._path, "--git-dir=.", "cat-file", "--batch", stdin=id.encode()
            )
            header, _, data = done.stdout.partition(b"\n")
            return data[:-1] if len(header.split()) == 3 and not done.returncode else None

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

    def is_malformed(self, commit: str, path: str) -> bool:
        """Whether a folder on the way to `path` is one that git would never write.

        Programs read those differently, and whichever tidies one seems to change its files.
        """
        entry: Entry | None = Entry(S_IFDIR, self._root(commit))
        for name in _names(path):
            if not entry or not S_ISDIR(entry.mode):
                return False
            if not self._is_sound(entry.blob):
                return True
            entry = self._tree(entry.blob).get(name)
        return False

    def _root(self, commit: str) -> str:
        return self.read(commit)[len("tree ") :][:40].decode().lower()

    def _read_tree(self, id: str) -> dict[bytes, Entry]:
        """As leniently as git does; dulwich refuses some trees that git passes on."""
        entries = _TREE_ENTRY.findall(self.read(id))
        return {name: Entry(_mode(mode), sha.hex()) for mode, name, sha in entries}

    def _check_tree(self, id: str) -> bool:
        entries = _TREE_ENTRY.findall(self.read(id))
        order = [name + b"/" * (_mode(mode) == S_IFDIR) for mode, name, _ in entries]
        return (
            order == sorted(order)
            and len({name for _, name, _ in entries}) == len(entries)
            and all(len(mode) <= 6 and b"/" not in name for mode, name, _ in entries)
        )

    def _edit(
        self, base: str | None, edits: list[tuple[list[bytes], Content]], new: list[ShaFile]
    ) -> Tree:
        entries = {n: e for n, e in self._tree(base).items() if b"/" not in n} if base else {}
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
            # Not by dulwich, whose lock file would outlive a killed process.
            for item in distinct:
                file = self._path / "objects" / item.id[:2].decode() / item.id[2:].decode()
                files.write_atomic(file, item.as_legacy_object(), mode=0o444, durable=False)


def _mode(text: bytes) -> int:
    mode = _MODES.get(text) or int(text[-6:], 8) & 0xFFFF
    if S_ISREG(mode):
        return 0o100755 if mode & 0o100 else FILE_MODE
    return S_IFMT(mode) if S_IFMT(mode) in _MODES.values() else 0o160000


def _names(path: str) -> list[bytes]:
    return path.encode(errors="surrogateescape").split(b"/")
