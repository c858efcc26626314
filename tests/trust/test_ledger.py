import marshal

from hypothesis import given
from hypothesis import strategies as st

from kdgit.trust import paths
from kdgit.trust.ledger import Ledger
from kdgit.trust.table import Table, pack
from kdgit.trust.tokens import Pin


@given(st.lists(st.lists(st.integers(0, 40), max_size=3), max_size=40))
def test_ancestry_agrees_with_plain_sets_and_survives_storage(choices):
    ledger, ancestors = Ledger(Pin(1, "a" * 64, "b" * 40)), {}
    for number, picks in enumerate(choices):
        parents = [str(pick % number) for pick in picks if number]
        ledger.add_commit(str(number), parents)
        ancestors[str(number)] = {str(number)}.union(*(ancestors[parent] for parent in parents))
    stored = Ledger.from_plain(marshal.loads(marshal.dumps(ledger.to_plain())))
    assert stored == ledger
    assert {c: {a for a in ancestors if stored.descends(c, a)} for c in ancestors} == ancestors


@given(st.lists(st.dictionaries(st.text(max_size=3), st.integers(), max_size=20), max_size=4))
def test_a_table_is_a_dict_however_often_it_is_stored(rounds):
    expected, stored = {}, pack({}, str)
    for changes in rounds:
        table = Table(stored, int)
        table.update(changes), expected.update(changes)
        stored = pack(table, str)
        assert (dict(Table(stored, int)), len(table)) == (expected, len(expected))


NAMES = st.sampled_from(["a", "A", "ab", "\u00e9", "e\u0301"])


@given(st.lists(st.lists(NAMES, min_size=1, max_size=3).map("/".join), unique=True, max_size=8))
def test_looking_at_a_new_path_alone_finds_every_collision(candidates):
    kept = []
    for path in candidates:
        collides = paths.any_collide([*kept, path])
        assert paths.newly_collide([path], [*kept, path]) == collides
        kept += [path] * (not collides)
