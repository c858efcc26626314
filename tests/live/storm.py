"""Mail among real daemons while they are killed, cut off and robbed of their refs."""

import os
import random
import signal
import time
from collections import Counter

from tests.support.machines import in_turn


class Storm:
    def __init__(self, world, size, seed=0):
        self.world, self.random = world, random.Random(seed)
        admin = world.found()
        admin.kdgit("config", "set", "live.profile", "fast", "--company")
        self.machines = [admin, *(world.enrol(admin, f"p{n}") for n in range(1, size))]
        self.sent = {machine: [] for machine in self.machines}
        self.shown, self.faults, self._cut_off = Counter(), Counter(), set()
        for machine in self.machines:
            self._line(machine).symlink_to(world.remote)
            # By hand, since `config set` would follow the link.
            settings = machine.team / "state/settings.toml"
            settings.write_text(
                settings.read_text().replace(str(world.remote), str(self._line(machine)))
            )
            machine.start()
        in_turn(*self.machines)
        for machine in self.machines:
            machine.start_daemon()

    def rage(self, messages, fault_every):
        faults = (self._kill, self._partition, self._delete_refs)
        for number in range(messages):
            sender, recipient = self.random.sample(self.machines, 2)
            sender.kdgit("send", recipient.email, f"message-{number}")
            self.sent[recipient].append(f"message-{number}")
            if number % fault_every == fault_every - 1:
                fault = faults[number // fault_every % len(faults)]
                self.faults[fault.__name__.strip("_")] += 1
                fault(self.random.choice(self.machines))
            self._show(self.random.choice(self.machines))

    def calm(self, patience):
        """Until every sender knows that all its mail was shown."""
        for machine in list(self._cut_off):
            self._partition(machine)
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and set(self.states()) != {"shown"}:
            for machine in self.machines:
                while self._show(machine):
                    pass
            time.sleep(0.5)

    def states(self):
        return Counter(m["state"] for each in self.machines for m in each.json("inbox", "--sent"))

    def stored(self, machine):
        return [letter["text"] for letter in machine.json("inbox")]

    def _show(self, machine):
        lines = machine.prompt("go").splitlines()
        self.shown.update(texts := [line[2:] for line in lines if line.startswith("> ")])
        return texts

    def _line(self, machine):
        return machine.home / "remote.git"

    def _kill(self, machine):
        os.kill(pid := machine.daemon_pid(), signal.SIGKILL)
        while machine.daemon_pid() == pid:
            time.sleep(0.02)
        machine.start_daemon()

    def _partition(self, machine):
        """Ends the last one, so that they do not pile up."""
        for other in self._cut_off:
            self._line(other).symlink_to(self.world.remote)
        self._cut_off = {machine} - self._cut_off
        if self._cut_off:
            self._line(machine).unlink()

    def _delete_refs(self, machine):
        for ref in self.world.live_refs():
            self.world.host.git("--git-dir", self.world.remote, "update-ref", "-d", ref, code=None)
