import marshal

from hypothesis import given
from hypothesis import strategies as st

from kdgit.trust.ledger import Ledger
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
