"""A busy machine: one neighbour for each CPU, and nothing pinned."""

import multiprocessing
import os
import random
import time
from contextlib import contextmanager

import numpy as np


def burst_forever(seed):
    """Copy memory for two thirds of the time, in bursts of 20 to 200 ms."""
    chance = random.Random(seed)
    source, copy = np.ones(2**22), np.ones(2**22)
    while True:
        end = time.monotonic() + chance.uniform(0.02, 0.2)
        while time.monotonic() < end:
            np.copyto(copy, source)
        time.sleep(chance.uniform(0.01, 0.1))


@contextmanager
def neighbours(wanted, seed):
    count = len(os.sched_getaffinity(0)) if wanted else 0
    processes = [
        multiprocessing.Process(target=burst_forever, args=(seed * count + i,), daemon=True)
        for i in range(count)
    ]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()
