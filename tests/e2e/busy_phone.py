"""A phone on which nothing is regular, so that an excerpt must carry state across its cuts."""

import random
from copy import deepcopy

import phone
from phone import CALLER, GAME, MIB, MS

WORKERS = [CALLER + number for number in range(5)]
RIVALS = [GAME + number for number in range(3)]
# It takes a CPU at the start and never leaves it.
SPINNER = CALLER + 9
INFERENCE = "Invoke@0/0"


class Scheduler:
    def __init__(self, device, dice):
        self.device, self.dice = device, dice
        self.running, self.waiting = dict.fromkeys(range(4), 0), []

    def switch(self, at_ms, cpu):
        before, stays = self.running[cpu], self.dice.random() < 0.6
        self.running[cpu] = self.waiting.pop(0) if self.waiting else 0
        if before and stays:
            self.waiting.append(before)
        self.device.add(at_ms, cpu, before, "switch", self.running[cpu], stays)

    def run(self, start_ms, end_ms, step_ms):
        at_ms = start_ms
        while (at_ms := at_ms + round(self.dice.uniform(0.1, 2) * step_ms, 3)) < end_ms:
            cpu, tid = self.dice.randrange(4), self.dice.choice(WORKERS + RIVALS)
            if tid in self.waiting or tid in self.running.values():
                self.switch(at_ms, cpu)
            else:
                self.waiting.append(tid)
                self.device.add(at_ms, cpu, self.running[cpu], "waking", tid)


def record(seed, inferences=14):
    """Some inferences touch, and some are seconds apart. One slice holds them all."""
    dice, device = random.Random(seed), phone.Phone()
    scheduler = Scheduler(device, dice)
    for cpu in range(8):
        device.add(0, cpu, 0, "switch", 0, True)
        device.add(0, cpu, 0, "khz", 1_800_000 if cpu < 2 else 2_800_000)
        device.add(1, cpu, 0, "khz", 600_000)
    # In text, only this names the app.
    device.add(0.5, 6, 0, "switch", phone.APP, True)
    device.add(0.6, 6, phone.APP, "switch", 0, False)
    device.add(1, 7, 0, "switch", SPINNER, True)
    device.add(2, 4, CALLER, "rss", 80 * MIB)
    device.add(3, 4, CALLER, "marker", f"B|{phone.APP}|session")
    now_ms = 5
    for _ in range(inferences):
        gap_ms, length_ms = (
            dice.choice([0, 0.2, 7, 40, 6000]),
            dice.randrange(20_000, 40_000) / 1000,
        )
        scheduler.run(now_ms, now_ms + gap_ms, max(gap_ms / 150, 0.2))
        now_ms += gap_ms
        scheduler.run(now_ms, now_ms + length_ms, 0.2)
        for text, at_ms in [
            (f"B|{phone.APP}|{INFERENCE}", 0),
            (f"B|{phone.APP}|GATHER@14/0", 1),
            (f"E|{phone.APP}", round(length_ms / 3, 3)),
            (f"E|{phone.APP}", length_ms),
        ]:
            device.add(now_ms + at_ms, 4, CALLER, "marker", text)
        now_ms += length_ms
    scheduler.run(now_ms, now_ms + 50, 1)
    device.add(now_ms + 60, 4, CALLER, "marker", f"E|{phone.APP}")
    assert device.sorted()[-1].time > device.now + 6000 * MS
    return device


def with_only(device, starts_ns):
    """The whole trace, in which only these inferences go by that name."""
    device = deepcopy(device)
    for event in device.events:
        if event.kind == "marker" and event.time not in starts_ns:
            event.values = (event.values[0].replace(INFERENCE, "something else"),)
    return device
