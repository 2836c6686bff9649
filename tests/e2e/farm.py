"""Seeded nightly histories with known events, as tables for `perfgate history import`."""

import json
import math
import random

FIRST_NIGHT_S = 1_735_696_800
HEADER = "time,commit,case,metric,value,environment\n"
METRICS = {"latency_ns": 8e6, "first_inference_ns": 2e7, "init_ns": 5e7, "peak_memory_bytes": 6e7}


def commit_of(night):
    return f"{random.Random(night).getrandbits(160):040x}"


def row(night, case, value, metric="latency_ns", environment="", commit=None):
    commit = commit_of(night) if commit is None else commit
    return f"{FIRST_NIGHT_S + night * 86400},{commit},{case},{metric},{value!r},{environment}\n"


def farm_rows(models, phones, nights, metrics=("latency_ns",), seed=1):
    """Noise of 1%, and in each year of 365 nights or the only shorter one, five events.

    Model 0 steps at 20%, phone 0 gets a new OS at 40%, phone 1 slows unrecorded at 60%, model 1
    creeps by 10% from 30% to 90%, and phone 2 is four times as noisy from 80%.
    """
    generator = random.Random(seed)
    year = min(nights, 365)
    for night in range(nights):
        commit = commit_of(night)
        past, age = night // year, night % year / year
        for phone in range(phones):
            updates = past + (age >= 0.4) if phone == 0 else 0
            system = json.dumps({"system": f"Android {14 + updates}"}).replace('"', '""')
            noise = 0.04 if phone == 2 and age >= 0.8 else 0.01
            of_phone = 0.07 * updates + 0.09 * (phone == 1) * (past + (age >= 0.6))
            for model in range(models):
                level = of_phone + 0.12 * (model == 0) * (past + (age >= 0.2))
                level += 0.1 * (model == 1) * (past + min(max((age - 0.3) / 0.6, 0), 1))
                for metric in metrics:
                    value = (
                        METRICS[metric] * (1 + model % 7) * math.exp(generator.gauss(level, noise))
                    )
                    case = f"model-{model}/phone-{phone}/threads=4"
                    yield row(night, case, round(value), metric, f'"{system}"', commit)


def write_table(path, rows):
    with path.open("w") as table:
        table.write(HEADER)
        table.writelines(rows)
    return path
