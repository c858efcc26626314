import pytest

from tests.live.storm import Storm

pytestmark = pytest.mark.slow


def test_no_message_is_lost_or_stored_twice(world):
    storm = Storm(world, 3)
    storm.rage(30, fault_every=4)
    storm.calm(patience=120)
    assert storm.states() == {"shown": 30}
    assert len(storm.shown) == storm.shown.total() == 30
    for machine, texts in storm.sent.items():
        assert sorted(storm.stored(machine)) == sorted(texts)
        assert "Traceback" not in machine.kdgit("daemon", "logs", "-n", "999").out
