"""One phone of a lab, as a test sees it from outside."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from harness import descendants, is_running, wait_until

from . import image, parts

RELEASES = {28: 9, 29: 10, 30: 11, 31: 12, 32: 12, 33: 13, 34: 14, 35: 15}
SETTINGS = {
    "battery_level": 80,
    "battery_celsius": 28.0,
    "charging": True,
    "thermal_status": 0,
    "thermal_hal": True,  # without one, the status stays 0
    "fixed_performance": "holds",  # or "ignored", or "fails"
    "awake": False,
    "keyguard": True,  # it is showing
    "has_pin": False,
    "dark_launches": 0,  # the screen goes dark in so many of the next launches
    "stay_on_while_plugged_in": 0,
    "screen_off_timeout": 30_000,
    "low_power": None,
    "trusts_shell": True,  # without it, as on Xiaomi: no keys, settings or grants
    "allows_installs": True,
    "recorder_start_s": 0.2,
    "recorder_finish_s": 0.2,
    "recorder_period_s": 0,  # the least time between a recorder's looks at the processes
    "lossy_traces": 0,  # so many of the next recordings lose data
    "least_buffer_kb": 0,  # a recording with a smaller buffer loses data
    "missing_events": "",  # ftrace events that this kernel lacks, such as "kmem/rss_stat"
}

SCREEN_SETTINGS = ("stay_on_while_plugged_in", "screen_off_timeout")


def boot_properties(api, model, port):
    device = "".join(filter(str.isalnum, model.lower()))
    abi = {"aarch64": "arm64-v8a"}.get(os.uname().machine, os.uname().machine)
    release = RELEASES.get(api, api - 20)
    return {
        "ro.build.version.sdk": api,
        "ro.build.version.release": release,
        "ro.build.type": "user",
        "ro.build.fingerprint": f"google/{device}/{device}:{release}/UQ1A.1/1:user/release-keys",
        "ro.debuggable": 0,
        "ro.hardware": device,
        "ro.product.model": model,
        "ro.product.name": device,
        "ro.product.device": device,
        "ro.product.brand": "google",
        "ro.product.manufacturer": "Google",
        "ro.product.cpu.abi": abi,
        "ro.product.cpu.abilist": abi,
        "ro.serialno": f"RIG{port}",
        "sys.boot_completed": 1,
        "debug.atrace.tags.enableflags": 0,
        "persist.traced.enable": 1 if api >= 30 else "",
    }


class Phone:
    def __init__(self, lab, port, api, model, clusters, properties, settings):
        self.lab, self.port, self.api, self.model = lab, port, api, model
        self.serial = f"127.0.0.1:{port}"
        self.root = lab.folder / "phones" / self.serial
        self.process = None
        self.boot_properties = {**boot_properties(api, model, port), **properties}
        image.create(self.root, api, clusters or image.default_clusters())
        self.set(**{**SETTINGS, **settings})

    def path(self, place):
        """Where a file of the phone is on the host."""
        return self.root / str(place).lstrip("/")

    def adb(self, *arguments, **how):
        """The real adb: not logged, and never made to fail."""
        return self.lab.adb("-s", self.serial, *arguments, **how)

    def shell(self, command, **how):
        return self.adb("shell", command, **how)

    def set(self, **settings):
        """Change any of SETTINGS."""
        for name, value in settings.items():
            assert name in SETTINGS, name
            if name == "battery_celsius":
                value = round(value * 10)
            image.write(self.root / "rig/settings" / name, json.dumps(value))

    def setting(self, name):
        return json.loads((self.root / "rig/settings" / name).read_text())

    def script_heat(self, *statuses):
        """The thermal statuses of the next readings. Before API 29 the battery shows them."""
        image.write(self.root / "rig/heat", " ".join(map(str, statuses)))

    def set_property(self, name, value):
        (self.root / "rig/properties" / name).write_text(str(value))

    def set_frequency(self, cpu, khz, name="scaling_cur_freq"):
        folder = self.root / image.CPUS / f"cpu{cpu}/cpufreq"
        image.write(folder / ".new", khz, 0o444)
        (folder / ".new").replace(folder / name)

    def authorize(self, allowed=True):
        mark = self.root.parent / f"{self.serial}.unauthorized"
        mark.unlink(missing_ok=True) if allowed else mark.touch()

    def power_on(self):
        kept = {n: v for n, v in self.properties().items() if n.startswith("persist.")}
        for stale in self.root.glob("rig/properties/*"):
            stale.unlink()
        for name, value in {**self.boot_properties, **kept}.items():
            self.set_property(name, value)
        init = [*parts.PYTHON, parts.STAND_INS, "init", self.port]
        shares = json.dumps(image.shares())
        self.process = self.lab.launch(self.lab.wrapper, "phone", self.root, shares, *init)
        self.restart()

    def power_off(self):
        if self.process:
            self.process.communicate(timeout=60)
            self.process = None

    def reboot(self):
        """Ends every process and forgets what a reboot forgets. Files and packages stay."""
        self.power_off()
        self.power_on()

    def order(self, word):
        (self.root / "rig/orders").write_text(f"{word}\n")
        assert self.process.stdout.readline() == f"{word}\n", self.lab.log()

    def kill(self):
        """End adbd, as if the cable were pulled. All else on the phone goes on."""
        self.order("stop")
        wait_until(lambda: self.adb("get-state").stdout != "device\n")

    def restart(self, connect=True):
        """Start a new adbd. Without `connect`, the server is left to find it again."""
        self.order("start")
        if connect:
            self.lab.adb("disconnect", self.serial)
            wait_until(self.connect)

    def connect(self):
        self.lab.adb("connect", self.serial)
        return self.adb("get-state").stdout == "device\n"

    def properties(self):
        """Android cannot delete a property, so an empty one counts as unset."""
        values = {path.name: path.read_text() for path in self.root.glob("rig/properties/*")}
        return {name: value for name, value in values.items() if value}

    def processes(self):
        names = []
        for pid in filter(is_running, descendants(self.process.pid)[1:]):
            with suppress(FileNotFoundError, ProcessLookupError):
                names.append(Path(f"/proc/{pid}/comm").read_text().strip())
        return sorted(name for name in names if name != "adbd")

    def files(self):
        """Each thing under /data, with a file's SHA-256. Packages are listed apart."""
        return {
            f"/{path.relative_to(self.root)}": digest(path) if path.is_file() else None
            for path in sorted(self.root.glob("data/**/*"))
            if self.root / "data/app" not in path.parents
        }

    def packages(self):
        installed = {p.name: json.loads(p.read_text()) for p in self.root.glob("rig/packages/*")}
        return {
            name: {
                "sha256": digest(self.path(facts["path"])),
                "compiled": facts["compiled"],
                "granted": facts["granted"],
            }
            for name, facts in installed.items()
        }

    def snapshot(self):
        """All that a run must leave as it was. It needs no link to the phone."""
        return {
            "properties": self.properties(),
            "fixed_performance": (self.root / "rig/fixed_performance").exists(),
            "tracing": self.path("/sys/kernel/tracing/tracing_on").read_text() == "1\n",
            "recorders": sorted(
                json.loads(path.read_text())["recorder"]
                for path in self.root.glob("rig/sessions/*")
            ),
            "processes": self.processes(),
            "files": self.files(),
            "packages": self.packages(),
            "screen": [self.setting(name) for name in SCREEN_SETTINGS],
        }

    def history(self, kind):
        """What was done to the phone, in order. The kinds are listed in the package's summary."""
        path = self.root / "rig/history"
        lines = path.read_text().splitlines() if path.exists() else []
        return [line.partition(" ")[2] for line in lines if line.startswith(f"{kind} ")]


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
