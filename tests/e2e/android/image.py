"""Lays out a phone's files. /rig holds the stand-ins' state, which no product may look at."""

import functools
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from . import parts

# toybox's own. Debian's lacks Android's awk, dd, expr and gzip, so the phones have none.
TOOLS_SINCE = {
    23: """basename cat chmod chown cksum cmp comm cp cut date df dirname du echo env false
        find free grep head hostname id kill ln ls md5sum mkdir mktemp mv nice nl nohup od paste
        pgrep pidof pkill printenv printf ps pwd readlink realpath renice rm rmdir sed seq setsid
        sha1sum sleep sort split stat strings sync tac tail tar taskset tee time timeout top touch
        true truncate uname uniq uptime usleep wc which whoami xargs yes""",
    24: "base64 flock killall tty xxd",
    26: "chrt sha256sum zcat",
    28: "mkfifo",
    29: "getconf nproc",
    33: "uclampset",
}
SCRIPTS = ("getprop", "setprop", "dumpsys", "cmd", "settings", "svc", "wm", "input")
PYTHON_TOOLS_SINCE = {"am": 23, "atrace": 23, "log": 23, "logcat": 23, "pm": 23, "perfetto": 28}
PYTHON_TOOLS_SINCE |= {"tr": 23}
CPUS = "sys/devices/system/cpu"
CLOSED_FOLDERS = ("data/local", "data/misc", "data", "sys/kernel/tracing", ".")


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{content}\n")
    path.chmod(mode)


@functools.cache
def toybox_tools():
    return subprocess.check_output([parts.installed("toybox")], text=True).split()


def tool_program(name):
    """The host's program of that name would be kinder than Android's."""
    assert name in toybox_tools(), f"this toybox has no {name}; write a stand-in for Android's"
    return parts.installed("toybox")


def add_programs(folder, api):
    folder.mkdir(parents=True)
    (folder / "sh").symlink_to(parts.installed("mksh"))
    (folder / "toybox").symlink_to(parts.installed("toybox"))
    for since, names in TOOLS_SINCE.items():
        for name in names.split() if api >= since else ():
            (folder / name).symlink_to(tool_program(name))
    if api <= 28:
        (folder / "timeout").unlink()
        (folder / "timeout").symlink_to(parts.PACKAGE / "scripts/old_timeout")
    for name in SCRIPTS:
        (folder / name).symlink_to(parts.PACKAGE / "scripts" / name)
    for name, since in PYTHON_TOOLS_SINCE.items():
        if api >= since:
            command = shlex.join([*parts.PYTHON, str(parts.STAND_INS), name])
            write(folder / name, f'#!/system/bin/sh\nexec {command} "$@"', 0o755)


def add_cpus(folder, clusters):
    count = 1 + max(cpu for cpus, _ in clusters for cpu in cpus)
    fastest_khz = max(khz for _, khz in clusters)
    for name in ("possible", "present", "online"):
        write(folder / name, f"0-{count - 1}" if count > 1 else 0, 0o444)
    write(folder / "kernel_max", max(31, count - 1), 0o444)
    for cpus, top_khz in clusters:
        steps = [top_khz * quarter // 4 for quarter in (1, 2, 3, 4)]
        policy = {
            "cpuinfo_min_freq": steps[0],
            "cpuinfo_max_freq": top_khz,
            "scaling_min_freq": steps[0],
            "scaling_max_freq": top_khz,
            "scaling_cur_freq": top_khz,
            "scaling_available_frequencies": "".join(f"{step} " for step in steps),
            "scaling_governor": "schedutil",
            "related_cpus": " ".join(map(str, cpus)),
        }
        for name, value in policy.items():
            write(folder / f"cpufreq/policy{cpus[0]}" / name, value, 0o444)
        for cpu in cpus:
            write(folder / f"cpu{cpu}/online", 1, 0o444)
            write(folder / f"cpu{cpu}/cpu_capacity", 1024 * top_khz // fastest_khz, 0o444)
            (folder / f"cpu{cpu}/cpufreq").symlink_to(f"../cpufreq/policy{cpus[0]}")


def default_clusters():
    """The lower half of this machine's CPUs is called slow."""
    cpus = list(range(os.cpu_count()))
    half = len(cpus) // 2
    return [c for c in ((cpus[:half], 1_800_000), (cpus[half:], 2_800_000)) if c[0]]


def shares():
    """What a phone sees of the host, read-only: {place on the phone: place on the host}."""
    same = ["/usr", sys.base_prefix, parts.PACKAGE]
    same += [f"/dev/{name}" for name in ("null", "zero", "random", "urandom")]
    same += [name for name in ("/lib", "/lib64") if os.path.exists(name)]
    places = {str(path): str(path) for path in same}
    places["/rig/site-packages"] = sysconfig.get_path("purelib")
    places["/rig/adbd"] = str(parts.adbd())
    places["/rig/libraries"] = str(parts.adb_libraries())
    if parts.LITERT.exists():
        places["/rig/libLiteRt.so"] = str(parts.LITERT)
    return places


def create(root, api, clusters):
    for place, source in shares().items():
        target = root / place.lstrip("/")
        (target if Path(source).is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
        target.touch()
    folders = ["proc", "dev/pts", "data/local/tmp", "data/app", "rig/properties", "rig/packages"]
    folders += ["rig/sessions", "rig/settings"] + ["data/misc/perfetto-traces"] * (api >= 28)
    for folder in [*CLOSED_FOLDERS, *folders]:
        (root / folder).mkdir(parents=True, exist_ok=True)
    (root / "bin").symlink_to("system/bin")
    (root / "dev/ptmx").symlink_to("pts/ptmx")
    add_programs(root / "system/bin", api)
    add_cpus(root / CPUS, clusters)
    write(root / "etc/passwd", "shell:x:2000:2000::/:/bin/sh")
    write(root / "etc/group", "shell:x:2000:")
    write(root / "sys/kernel/tracing/tracing_on", 0)
    os.mkfifo(root / "sys/kernel/tracing/trace_marker")
    os.mkfifo(root / "rig/orders")
    for folder in ("system/bin", *CLOSED_FOLDERS):
        (root / folder).chmod(0o555)


def remove(folder):
    subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)
    shutil.rmtree(folder)
