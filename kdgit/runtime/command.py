"""One command that a shell line runs, and whether it is like the words of a rule."""

from kdgit.runtime import disk, project
from kdgit.runtime.calls import is_like

TYPE_CHECKING = False
if TYPE_CHECKING:
    Words = tuple[str, str, list[str], list[str]]
    """A program, its subcommand or "", and the options and operands that it must have."""

# Options whose value is the next word, where mistaking that for an option or operand matters.
_VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit": "-m --message -F --file -C -c -t --author --date --trailer",
    "git log": "--grep -S -G --author",
    "git merge": "-m -F -s -X",
    "git push": "-o --push-option --repo",
    "git stash": "-m --message",
    "git tag": "-m --message -F",
    "grep": "-e --regexp -A -B -C -m --include --exclude --exclude-dir",
    "rg": "-e --regexp -A -B -C -m -g --glob -t --type",
    "sed": "-e --expression",
    "awk": "-F -v",
}
SYNONYMS = {
    "git clean": {"-f": "--force"},
    "git commit": {"-n": "--no-verify", "-a": "--all", "-m": "--message"},
    "git push": {"-f": "--force", "-d": "--delete", "-n": "--dry-run"},
    "rm": {"-f": "--force", "-r": "--recursive", "-R": "--recursive"},
}
_ONE_DASH_OPTIONS = ("find", "go", "java", "openssl", "terraform", "tofu", "ffmpeg", "xcodebuild")
_NO_SUBCOMMANDS = ("cat", "chmod", "chown", "cp", "kill", "mkdir", "mv", "pkill", "rm", "touch")
_PATTERN_FIRST = ("grep", "egrep", "rg", "sed", "awk", "jq")
_NO_FILES = ("echo", "printf")


class Command:
    def __init__(self, words: list[str], folder: str) -> None:
        self.words = words
        self.program = words[0].rpartition("/")[2]
        self.folder = folder
        self.options: list[str] = []
        self.values: list[str] = []
        """Of the options that are known to take one, or are given one with `=`."""
        self.operands: list[str] = []
        self.subcommands: list[str] = []
        """Each operand that may be the subcommand: only options, and their values, precede it."""
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.fed_by: list[Command] = []
        self.text: str | None = None
        """What it prints, where the line itself shows that."""
        self._context = self.program
        self._read(words[1:])

    @property
    def files(self) -> list[str]:
        """The words that may name files."""
        searches = self.program in _PATTERN_FIRST and not {"-e", "--regexp"} & set(self.options)
        return self.inputs + ([] if self.program in _NO_FILES else self.operands[searches:])

    def as_words(self) -> "Words":
        """What other commands must have to be like this one."""
        first = self.words[1] if self.words[1:] else ""
        plain = first[:1].isalpha() and not set(first) & set("./*=")
        subcommand = first if plain and self.program not in _NO_SUBCOMMANDS else ""
        rest = self.operands[bool(subcommand) :] + self.values
        return self.program, subcommand, self.options, rest

    def is_like(self, pipeline: "list[Words]") -> bool:
        *before, (program, subcommand, options, operands) = pipeline
        # pip3 and python3.12 are pip and python.
        if not any(is_like(n, program) for n in (self.program, self.program.rstrip("0123456789."))):
            return False
        return (
            (not subcommand or subcommand in self.subcommands)
            and _has_all(self.options, options)
            and _has_all(self.operands + self.values, operands)
            and (not before or any(command.is_like(before) for command in self.fed_by))
        )

    def add_pushed_branches(self, checked_out: str | None) -> None:
        """`git push` also names its branches as `+main`, as `HEAD:main`, or not at all."""
        if self._context != "git push":
            return
        everything = {"--all", "--mirror", "--tags"} & set(self.options)
        for refspec in self.operands[2:] or ([] if everything else ["HEAD"]):
            branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
            if branch in ("HEAD", "@"):
                branch = checked_out or project.branch_of(self.folder)
            self.values.append(branch)
            self.options += {"+": ["--force"], ":": ["--delete"]}.get(refspec[:1], [])

    def _read(self, words: list[str]) -> None:
        rest, may_be_value, leading = iter(words), False, True
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word[:1] == "-" and word != "-":
                valued = _VALUED.get(self._context, "").split()
                name, value = self._read_option(word, valued)
                if value is None and name in valued:
                    value = next(rest, "")
                if value is not None:
                    self.values.append(value)
                if (self._context, name) == ("git", "-C"):
                    self.folder = disk.join(self.folder, value or "")
                may_be_value = value is None and self._context != "git"
            else:
                self.operands.append(word)
                if leading:
                    self.subcommands.append(word)
                if self._context == "git":
                    self._context = f"git {word}"
                leading, may_be_value = leading and (may_be_value or word[:1] == "+"), False

    def _read_option(self, word: str, valued: list[str]) -> tuple[str, str | None]:
        """Note one word's options. Gives the last of them, and a value that the word holds."""
        name, equals, rest = word.partition("=")
        names, value = [name], rest if equals else None
        if word[1] != "-" and "-" not in name[1:] and self.program not in _ONE_DASH_OPTIONS:
            names = [f"-{letter}" for letter in name[1:]] or names
        if word[1] != "-":
            for at, letter in enumerate(word[1:], 2):
                if f"-{letter}" in valued:
                    names, value = [f"-{each}" for each in word[1:at]], word[at:] or None
                    break
        synonyms = SYNONYMS.get(self._context, {})
        self.options += [synonyms.get(name, name) for name in names]
        return names[-1], value


def _has_all(words: list[str], patterns: list[str]) -> bool:
    return all(any(is_like(word, pattern) for word in words) for pattern in patterns)
