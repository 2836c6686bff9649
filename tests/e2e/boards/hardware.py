"""What stands in for a board's hardware: sensors as files under /sys, and Arm64 under qemu."""

import os
import random
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from android import image, parts
from android.bionic import CORTEX_A72
from harness import descendants

# A benchmark's command may change the sensors through this folder.
WRITABLE = "/dev/sensors"
CAP = "devices/system/cpu/cpufreq/policy0/scaling_max_freq"
COOLER = "class/thermal/cooling_device1"
RPI_VOLT, OVER_CURRENT, INA = (f"class/hwmon/hwmon{number}" for number in (2, 10, 3))
# Reading it gives EIO, as a sensor on a bad bus does.
FAILS = Path("/proc/self/mem")
ANY_BOARD = {
    "class/thermal/thermal_zone0/type": "cpu-thermal",
    "class/thermal/thermal_zone0/temp": 47236,
    "class/thermal/thermal_zone1/type": "gpu-thermal",
    "class/thermal/thermal_zone1/temp": FAILS,
    "class/thermal/thermal_zone2/type": "PMIC-Die",
    "class/thermal/thermal_zone2/temp": 100000,
    "class/thermal/thermal_zone3/type": "cv0-thermal",
    "class/thermal/cooling_device0/type": "pwm-fan",
    "class/thermal/cooling_device0/cur_state": 3,
    f"{COOLER}/type": "cpufreq-cpu0",
    f"{COOLER}/cur_state": 0,
    f"{COOLER}/stats/total_trans": 6,
    f"{RPI_VOLT}/name": "rpi_volt",
    f"{RPI_VOLT}/in0_lcrit_alarm": 0,
    f"{OVER_CURRENT}/name": "soctherm_oc",
    **{f"{OVER_CURRENT}/oc{number}_event_cnt": 9 for number in (1, 2, 3)},
    "firmware/throttled": "throttled=0x20000",
}
ORIN_NANO = {
    f"{INA}/name": "ina3221",
    f"{INA}/update_interval": 100,
    **{f"{INA}/in{number}_input": 5000 for number in (1, 2, 3)},
    f"{INA}/in1_label": "VDD_IN",
    f"{INA}/curr1_input": 400,
    f"{INA}/in2_label": "VDD_CPU_GPU_CV",
    f"{INA}/curr2_input": 120,
    f"{INA}/in3_label": "VDD_SOC",
    f"{INA}/curr3_input": FAILS,
}
# It counts microjoules, and does not state how often.
COUNTER = {f"{INA}/name": "scmi_sensors", f"{INA}/energy1_input": 0}


def add_with_sensors(rack, server="dropbear", more=None):
    """Its /sys is the folder `board.sys` here."""
    folder = rack.folder / f"sys-{len(rack.boards)}"
    image.add_cpus(folder / image.CPUS.removeprefix("sys/"), [(range(os.cpu_count()), 1_800_000)])
    (folder / CAP).chmod(0o644)
    for name, value in {**ANY_BOARD, **(more or {})}.items():
        image.write(folder / name, value)
        if value is FAILS:
            (folder / name).unlink()
            (folder / name).symlink_to(FAILS)
    image.write(folder / "bin/vcgencmd", "#!/bin/sh\ncat /sys/firmware/throttled", 0o755)
    board = rack.add(server, binds={"/sys": folder, WRITABLE: folder}, path=folder / "bin")
    board.sys = folder
    return board


class Supply(threading.Thread):
    """A power sensor that follows the CPU time of a board's processes.

    It is late by a whole update, noisy and coarse, and now and then gives nothing for a moment.
    """

    WATTS_AT_REST, WATTS_OF_A_CORE = 2, 4

    def __init__(self, board, update_s):
        super().__init__()
        self.board, self.update_s = board, update_s
        self.ended, self.seen_ns = threading.Event(), {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.ended.set()
        self.join()

    def new_cpu_s(self):
        before, self.seen_ns = self.seen_ns, {}
        for pid in descendants(self.board.process.pid):
            with suppress(OSError):
                for path in Path(f"/proc/{pid}/task").glob("*/schedstat"):
                    self.seen_ns[path] = int(path.read_text().split()[0])
        return sum(ns - before.get(path, 0) for path, ns in self.seen_ns.items()) / 1e9

    def run(self):
        counter = self.board.sys / INA / "energy1_input"
        path = counter if counter.exists() else self.board.sys / INA / "curr1_input"
        noise, joules, last_s = random.Random(0), 0, time.monotonic()
        self.new_cpu_s()
        while not self.ended.wait(self.update_s):
            span_s = time.monotonic() - last_s
            last_s += span_s
            watts = self.WATTS_AT_REST + self.WATTS_OF_A_CORE * self.new_cpu_s() / span_s
            watts += noise.gauss(0, 0.01)
            joules += watts * span_s
            # Steps of 8 mA, as an INA3221 has with a shunt of 5 milliohms.
            value = round(joules * 1e6) if path is counter else 8 * round(watts / 5 * 1000 / 8)
            with path.open("r+b", buffering=0) as file:
                if noise.random() < 0.2:
                    file.truncate()
                    time.sleep(0.005)
                file.write(f"{value:<20}\n".encode())


ARM64_LIBRARIES = Path("/usr/aarch64-linux-gnu/lib")
# The header of an ELF file of 64 bits for machine 183, whatever its ABI and its type.
ARM64_MAGIC = r"\x7fELF\x02\x01\x01" + r"\x00" * 11 + r"\xb7\x00"
ARM64_MASK = r"\xff" * 7 + r"\x00" * 11 + r"\xff\xff"


@contextmanager
def arm64_board(rack):
    """Its shell is the host's busybox. The rack's own binfmt_misc hands Arm64 programs to qemu."""
    if not (ARM64_LIBRARIES / "libstdc++.so.6").exists():
        pytest.skip("there are no libraries for Arm64; run ci/parts/arm64.sh")
    folder = rack.folder / "arm64"
    image.write(folder / "bin/uname", "#!/bin/sh\n/usr/bin/uname $1 | sed s/x86_64/aarch64/", 0o755)
    # qemu would show the host's file, on which XNNPACK's detection of Arm cores crashes.
    cores = "".join(f"processor\t: {cpu}\n{CORTEX_A72}\n" for cpu in range(os.cpu_count()))
    image.write(folder / "proc/cpuinfo", cores)
    (folder / "formats").mkdir()
    rule = f":arm64:M::{ARM64_MAGIC}:{ARM64_MASK}:{parts.installed('qemu-aarch64')}:F"
    script = 'mount -t binfmt_misc none "$0" && printf %s "$1" >"$0/register" && echo ready && cat'
    command = [*rack.wrapper, "unshare", "--mount", "sh", "-c", script, folder / "formats", rule]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        if not keeper.stdout.readline():
            pytest.skip("before Linux 6.7, a user namespace has no binfmt_misc of its own")
        binds = {
            "/qemu": folder,
            "/usr/lib/aarch64-linux-gnu": ARM64_LIBRARIES,
            "/usr/lib/ld-linux-aarch64.so.1": ARM64_LIBRARIES / "ld-linux-aarch64.so.1",
        }
        env = {"QEMU_CPU": "cortex-a72", "QEMU_LD_PREFIX": "/qemu"}
        yield rack.add("dropbear", binds=binds, path=folder / "bin", env=env)
