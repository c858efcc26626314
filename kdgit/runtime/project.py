"""Which team and project a folder belongs to, from git's files and without running git."""

from kdgit.runtime import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kdgit.runtime.snapshot import Snapshot

COMPANY = "_company"


def identify(folder: str, teams: "list[Snapshot]") -> "tuple[Snapshot | None, str, str]":
    """The team, project and root of the nearest checkout with a project's remote, or folder
    registered on this device. Elsewhere no team, the company, and the checkout or the folder.
    """
    above = _upwards(folder)
    for place in above:
        git_folder = _git_folder(place)
        remotes = _remotes(git_folder) if git_folder else []
        # A worktree counts as its main checkout, wherever it lies.
        places = [place, git_folder.removesuffix("/.git")] if git_folder else [place]
        for table, keys in (("remotes", remotes), ("folders", places)):
            for key in keys:
                for team in teams:
                    if key in team[table]:
                        return team, team[table][key], place
        # A repository of its own, unlike a submodule, is not part of what is around it.
        if git_folder and "/modules/" not in git_folder.partition("/.git")[2]:
            return None, COMPANY, place
    return None, COMPANY, above[0]


def main_checkout(root: str) -> str:
    git_folder = _git_folder(root) or ""
    return git_folder.removesuffix("/.git") if git_folder.endswith("/.git") else root


def branch_of(folder: str) -> str:
    """Empty outside a checkout, and with a detached HEAD."""
    root = checkout_of(folder)
    head = _read(f"{own_git_folder(root)}/HEAD") if root else ""
    return head.partition("ref: refs/heads/")[2].strip()


def checkout_of(folder: str) -> str | None:
    return next((place for place in _upwards(folder) if _git_folder(place)), None)


def remotes_of(folder: str) -> list[str]:
    """The normalised remotes of the checkout around `folder`."""
    git_folder = next(filter(None, map(_git_folder, _upwards(folder))), None)
    return _remotes(git_folder) if git_folder else []


def is_path(remote: str) -> bool:
    """By git's rule: no scheme, and no colon before the first slash."""
    return ":" not in remote.partition("/")[0]


def normalise(remote: str, base: str = ".") -> str:
    """One spelling for the ssh, https and scp forms of an address: host/path."""
    if remote.startswith("file://") or is_path(remote):
        path = disk.join(base, remote.removeprefix("file://"))
        return disk.resolve(path).removesuffix(".git").rstrip("/")
    if "://" in remote:
        host, _, path = remote.partition("://")[2].partition("/")
    else:
        host, _, path = remote.partition(":")
    host = host.rpartition("@")[2].lower().removeprefix("ssh.")
    host = host[: host.find("]") + 1] or host.partition(":")[0]
    path = path.lower().strip("/").removesuffix(".git")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def _upwards(folder: str) -> list[str]:
    places = [disk.resolve(folder)]
    while places[-1] != "/":
        places.append(places[-1].rpartition("/")[0] or "/")
    return places


def own_git_folder(place: str) -> str:
    pointer = _read(f"{place}/.git").removeprefix("gitdir:").strip()
    return disk.join(place, pointer or ".git")


def _git_folder(place: str) -> str | None:
    """Where the configuration of a checkout rooted at `place` lies."""
    folder = own_git_folder(place)
    if folder != f"{place}/.git":
        folder = disk.resolve(disk.join(folder, _read(f"{folder}/commondir").strip()))
    return folder if _read(f"{folder}/config") else None


def _remotes(git_folder: str, follow: bool = True) -> list[str]:
    """Normalised, origin first. A clone of a checkout on this machine inherits its remotes."""
    urls = []
    section = ""
    for line in _read(f"{git_folder}/config").splitlines():
        line = line.strip()
        key, _, value = (part.strip() for part in line.partition("="))
        if line.startswith("["):
            section = line.lower()
        elif section.startswith("[remote ") and key.lower() in ("url", "pushurl") and value:
            url = value.split('"')[1] if value[0] == '"' else value.partition(" #")[0].strip()
            urls.append((not section.startswith('[remote "origin"'), url))
    remotes = [normalise(url, git_folder.rpartition("/")[0]) for _, url in sorted(urls)]
    for remote in remotes[:] if follow else []:
        if remote.startswith("/") and (source := _git_folder(remote)):
            remotes += _remotes(source, follow=False)
    return list(dict.fromkeys(remotes))


def _read(path: str) -> str:
    return disk.read(path) or ""
