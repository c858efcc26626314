"""A device's bare copy of the team repo."""

import hashlib
import re
import tempfile
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kdgit import files
from kdgit.git import process
from kdgit.trust import paths
from kdgit.trust.history import NO_BLOB, Change, Commit, Entry

if TYPE_CHECKING:
    from kdgit.git.objects import Objects

_PARENTS = re.compile(rb"tree \w{40}\n((?:parent \w{40}\n)*)")
_SIGNATURE = re.compile(rb"^gpgsig (.*\n(?: .*\n)*)", re.MULTILINE)


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path / "HEAD").exists():
            path.mkdir(parents=True, exist_ok=True)
            env = process.environment() | {"GIT_DEFAULT_REF_FORMAT": "files"}
            options = ("--bare", "--template=", "--initial-branch=main", "--object-format=sha1")
            process.git(path, "init", *options, env=env)

    @cached_property
    def objects(self) -> "Objects":
        # Imported late: dulwich is slow to load, and many commands read no object.
        from kdgit.git.objects import Objects

        return Objects(self.path)

    def reopen(self) -> None:
        """Forget the open packs, and what was read from them."""
        vars(self).pop("objects", None)

    def git(self, *args: str, stdin: bytes | None = None) -> bytes:
        return process.git(self.path, "--git-dir=.", *args, stdin=stdin)

    def keep(self, tip: str) -> None:
        """Point main at the verified tip, which keeps its objects from being pruned."""
        files.write_atomic(self.path / "refs/heads/main", f"{tip}\n".encode())

    def tidy(self) -> None:
        process.attempt(self.path, "--git-dir=.", "-c", "gc.autoDetach=false", "gc", "--auto")

    def is_sound(self) -> bool:
        options = ("--no-dangling", "--no-progress", "--connectivity-only")
        return not process.attempt(self.path, "--git-dir=.", "fsck", *options).returncode

    def purge(self, baseline: str, *, again: bool = False) -> None:
        """Delete the objects from before a rewrite, once for each."""
        mark = self.path / "kdgit-purged"
        if again or not mark.exists() or mark.read_text() != baseline:
            self.git("-c", "gc.autoDetach=false", "-c", "gc.cruftPacks=false", "gc", "--prune=now")
            self.reopen()
            files.write_atomic(mark, baseline.encode())

    def changed(self, old: str, new: str) -> set[str]:
        options = ("-r", "-z", "--name-only", "--no-renames")
        return set(process.fields(self.git("diff-tree", *options, old, new)))

    def files(self, commit: str, *within: str) -> dict[str, Entry]:
        listing = {}
        for record in process.fields(self.git("ls-tree", "-r", "-z", commit, "--", *within)):
            details, _, path = record.partition("\t")
            mode, _, blob = details.split()
            listing[path] = Entry(int(mode, 8), blob)
        return listing

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        names = "".join(f"{blob}\n" for blob in blobs).encode()
        rows = (
            row.split() for row in self.git("cat-file", "--batch-check", stdin=names).split(b"\n")
        )
        return {row[0].decode(): int(row[2]) for row in rows if len(row) == 3}

    def commit(self, id: str) -> Commit:
        """Parsed by hand, so that a commit with an odd author or date is still readable."""
        raw = self.objects.read(id)
        header, gap, _ = raw.partition(b"\n\n")
        parents = _parents(raw)
        found = _SIGNATURE.search(header + b"\n")
        payload = raw[: found.start()] + raw[found.end() :] if found and gap else raw
        # A signature moved between two parent lines still verifies, and hides a parent from git.
        if not found or not gap or _parents(payload) != parents:
            return Commit(id, parents, raw, None)
        return Commit(id, parents, payload, process.text(found[1].replace(b"\n ", b"\n")))

    def commits(self, tip: str, known: Container[str]) -> list[Commit]:
        """The history of `tip` that is not `known`, parents first, with what each changes."""
        commits = list(self._walk(tip, known))
        pairs = [(commit, parent) for commit in commits for parent in commit.parents or [""]]
        raw = self._diffs([f"{commit.id} {parent}".strip() for commit, parent in pairs])
        diffs = (
            self._real_changes(*pair, changes) for pair, changes in zip(pairs, raw, strict=True)
        )
        return [c._replace(diffs=tuple(next(diffs) for _ in c.parents or [""])) for c in commits]

    def merge_text(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """Both edits in one text; None where they clash."""
        with tempfile.TemporaryDirectory(dir=self.path) as folder:
            for name, data in {"ours": ours, "base": base, "theirs": theirs}.items():
                Path(folder, name).write_bytes(data)
            done = process.attempt(Path(folder), "merge-file", "-p", "ours", "base", "theirs")
        return None if done.returncode else done.stdout

    def _walk(self, tip: str, known: Container[str]) -> Iterator[Commit]:
        seen: set[str] = set()
        stack: list[str | Commit] = [tip]
        while stack:
            item = stack.pop()
            if isinstance(item, Commit):
                yield item
            elif item not in seen and item not in known:
                seen.add(item)
                commit = self.commit(item)
                stack += [commit, *reversed(commit.parents)]

    def _diffs(self, pairs: list[str]) -> list[list[tuple[str, Change]]]:
        """One diff for each "COMMIT PARENT", all from one git process."""
        options = ("--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-renames")
        lines = "".join(f"{pair}\n" for pair in pairs).encode()
        records = iter(process.fields(self.git("diff-tree", *options, stdin=lines)))
        diffs: list[list[tuple[str, Change]]] = []
        for record in records:
            if record.startswith(":"):
                old_mode, new_mode, old, new, _ = record[1:].split()
                change = Change(_entry(old_mode, old), _entry(new_mode, new))
                diffs[-1].append((next(records), change))
            else:
                diffs.append([])
        return diffs

    def _real_changes(
        self, commit: Commit, parent: str, changes: list[tuple[str, Change]]
    ) -> dict[str, Change]:
        """Drop what may only look changed because a folder of the parent was malformed.

        Otherwise the next honest commit, which tidies that folder, would sign a stranger's change.
        Reading folders is slow, so one note's new text is believed: tidying would come on top of
        the signer's own change, unless the commit is a merge or an approval, which need have none.
        """
        usual = len(commit.parents) == len(changes) == 1 and b"Kdgit-Approve" not in commit.payload
        if not parent or (usual and changes[0][1].new and paths.is_note(changes[0][0])):
            return dict(changes)
        return {
            path: change
            for path, change in changes
            if path.startswith(paths.ROSTER) or not self.objects.is_malformed(parent, path)
        }

    def malformed_folders(self, commit: str) -> set[str]:
        listed = process.fields(self.git("ls-tree", "-r", "-d", "-z", "--name-only", commit))
        found = {f for f in ["", *listed] if self.objects.is_malformed(commit, f"{f}/".lstrip("/"))}
        return {folder for folder in found if not folder or folder.rpartition("/")[0] not in found}


def _parents(commit: bytes) -> tuple[str, ...]:
    listed = _PARENTS.match(commit)
    return tuple(dict.fromkeys(listed[1].decode().lower().split()[1::2])) if listed else ()


def _entry(mode: str, blob: str) -> Entry | None:
    return None if blob == NO_BLOB else Entry(int(mode, 8), blob)
