"""What the promises say about a history, worked out slowly and apart from kdgit's own code."""

from functools import cache
from typing import NamedTuple

POLICY = "company/prompts/p.md"


class Edit(NamedTuple):
    commit: str
    path: str
    text: bytes | None


class Model:
    def __init__(self, parents_of, first, roles):
        self.parents_of = cache(parents_of)
        self.ancestry = cache(self._ancestry)
        self.versions = [(first, first, roles)]
        """Each roster version since the last rewrite: its commit, its head, and the roles."""
        self.signers = {}
        self.edits = []
        self.authors = {}
        """Each line of text that was ever written is new, so it names its edit."""
        self.vouched = set()
        """Lines that an admin approved, or carried over in a rewrite."""

    @property
    def roles(self):
        return self.versions[-1][2]

    def may(self, commit, path):
        seen = [roles for made, _, roles in self.versions if made in self.ancestry(commit)]
        later = self.versions[len(seen) :]
        judges = seen[-1:] + [
            roles for _, head, roles in later if commit not in self.ancestry(head)
        ]
        enough = ("admin",) if path == POLICY else ("admin", "member")
        return bool(seen) and all(roles.get(self.signers.get(commit)) in enough for roles in judges)

    def is_authorised(self, line):
        edit = self.authors.get(line)
        is_marker = line.startswith((b"<<<<<<<", b"=======", b">>>>>>>"))
        return is_marker or line in self.vouched or (edit and self.may(edit.commit, edit.path))

    def standing(self, tip, path, text_at):
        """The edits of a note that no later authorised edit or merge has replaced."""
        history = self.ancestry(tip)
        edits = [
            edit
            for edit in self.edits
            if edit.path == path and edit.commit in history
            if edit.commit == self.versions[0][1] or self.may(edit.commit, path)
        ]
        altering = [
            commit
            for commit in history
            if len(self.parents_of(commit)) > 1 and self.may(commit, path)
            if len({text_at(each, path) for each in (commit, *self.parents_of(commit))}) > 1
        ]

        def is_last(edit, others):
            return not any(edit.commit in self.ancestry(other) - {other} for other in others)

        last = [edit for edit in edits if is_last(edit, [other.commit for other in edits])]
        return [edit for edit in last if is_last(edit, altering)], last, altering

    def _ancestry(self, commit):
        return frozenset([commit]).union(*map(self.ancestry, self.parents_of(commit)))
