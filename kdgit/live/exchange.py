"""A round of live traffic: reading, settling what follows from it, and pushing."""

import shutil

from kdgit import progress
from kdgit.errors import KdgitError
from kdgit.home import Team
from kdgit.live import presence, publishing, reading, state, trace
from kdgit.live.circle import Circle
from kdgit.live.draft import Draft
from kdgit.live.inbox import Inbox
from kdgit.live.link import STORE, Link
from kdgit.live.outgoing import Outgoing
from kdgit.live.pace import PROFILES, Pace
from kdgit.live.peers import Peers
from kdgit.runtime import disk

_STORE_SECONDS = 600


def take_in(link: Link, listing: dict[str, str], poll: float) -> int:
    """Gives the number of devices that have just pushed."""
    pushers = reading.read(link, listing, poll)
    publishing.notice_own_refs(link)
    settle(link.circle, link.peers)
    return pushers


def settle(circle: Circle, peers: Peers | None = None) -> None:
    presence.end_dead_sessions(circle)
    with (inbox := Inbox(circle)).locked():
        inbox.sort_out()
        Outgoing(circle).settle(peers)


def prune(circle: Circle) -> None:
    """Within a round. The store holds nothing that is needed again, so it is made anew."""
    store = circle.team.cache / STORE
    if disk.age(str(store / "HEAD")) < _STORE_SECONDS:
        return
    shutil.rmtree(store, ignore_errors=True)
    trace.prune(circle)
    with (inbox := Inbox(circle)).locked():
        inbox.prune()
        Outgoing(circle).prune()


def pace_of(circle: Circle) -> Pace:
    return PROFILES[circle.settings["live.profile"]](*place_of(circle))


def place_of(circle: Circle) -> tuple[int, int]:
    ids = sorted(circle.members)
    return ids.index(circle.own.id) if circle.own else 0, len(ids)


def once(circle: Circle, *, tidy: bool = False) -> None:
    """For a command that a person runs, which does not wait for the team's budget."""
    link, pace = Link(circle), pace_of(circle)
    with link.round():
        prune(circle)
        take_in(link, link.remote().refs(), pace.poll)
        if publishing.need(link, draft := Draft(circle, link.peers), pace, insist=True):
            publishing.publish(link, draft, pace.lease, tidy=tidy)


def after_sync(team: Team) -> None:
    """Notes and policy never depend on live refs, so a failure here only warns."""
    try:
        if (circle := Circle(team)).own:
            once(circle, tidy=True)
    except KdgitError as error:
        progress.warn(str(error))


def unless_the_daemon_does(circle: Circle) -> str | None:
    """Gives what went wrong."""
    if state.daemon_serves(circle.team):
        return state.trouble(circle.team)
    try:
        once(circle)
    except OSError as error:
        return f"Nothing was exchanged with the remote: {error}."  # An agent's sandbox, mostly.
    except KdgitError as error:
        return f"{error.cause.splitlines()[0].rstrip(':.')}. `kdgit sync` tries again."
    return None
