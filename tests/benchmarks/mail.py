"""1,000 messages among 8 daemons, under faults: python -m tests.benchmarks.mail"""

import time
from collections import Counter

from tests.benchmarks import corpus
from tests.live.storm import Storm


def main(world):
    storm, started = Storm(world, 8), time.monotonic()
    storm.rage(1_000, fault_every=10)
    sent = time.monotonic()
    storm.calm(patience=600)
    lost = twice = crashes = 0
    for machine, texts in storm.sent.items():
        stored = Counter(storm.stored(machine))
        lost, twice = lost + len(texts - stored.keys()), twice + stored.total() - len(stored)
        crashes += machine.kdgit("daemon", "logs", "-n", "99999").out.count("Traceback")
    print(f"Faults: {dict(storm.faults)}. Errors of kdgit's own in the daemons' logs: {crashes}.")
    print(f"Lost: {lost}. Stored twice: {twice}. Senders' states: {dict(storm.states())}.")
    print(f"Shown: {len(storm.shown)}, {storm.shown.total() - len(storm.shown)} of them twice.")
    print(f"Sending took {sent - started:.0f} s, and settling {time.monotonic() - sent:.0f} s.")


if __name__ == "__main__":
    with corpus.scratch_world(needs_data=False) as world:
        main(world)
