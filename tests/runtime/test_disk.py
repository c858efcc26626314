import os

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kdgit.runtime import disk

NAMES = st.sampled_from(["a", "b", "up", "away", "dead", "..", ".", "", "é"])


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(NAMES, max_size=6))
def test_it_resolves_as_os_path_does(tmp_path, names):
    if not os.path.exists("a"):
        os.makedirs("a/b")
        for link, target in {"a/b/up": "..", "away": tmp_path / "a/b", "a/dead": "x/y"}.items():
            os.symlink(target, link)
    path = "/".join([".", *names])
    assert disk.resolve(path) == os.path.realpath(path)
    assert disk.resolve(path, follow_links=False) == os.path.abspath(path)


def test_a_loop_of_links_ends(tmp_path):
    os.symlink("loop", "loop")
    assert disk.resolve("loop/\0") == f"{tmp_path}/loop/\0"
