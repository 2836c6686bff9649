"""The probes for Linux boards, which are built with no C library at hand, against the real one."""

import platform
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from android import bionic
from harness import ROOT

each_processor = pytest.mark.parametrize("processor", ["aarch64", "x86_64"])
HEADERS = [ROOT / "runner/probe/android/bionic.h", ROOT / "runner/probe/linux/glibc.h"]
SYSTEM_HEADERS = """dirent dlfcn errno fcntl fnmatch ftw limits linux/futex linux/perf_event poll
pthread sched signal stddef stdio stdlib sys/mman sys/prctl sys/resource sys/socket sys/stat
sys/syscall sys/utsname sys/wait termios time unistd"""
# Ours may be shorter or longer: the kernel is told its size, or only a pointer to it is used.
OTHER_SIZE = {"struct perf_event_attr", "struct perf_event_mmap_page", "pthread_mutex_t"}
# The oldest of these differ from the newest only in how they report errors, or in corner cases.
OLDEST_WILL_DO = {"exp", "exp2", "log", "log2", "pow", "expf", "logf", "powf", "fmod", "hypot"}


def compiler(processor):
    name = "gcc" if processor == platform.machine() else f"{processor}-linux-gnu-gcc"
    if not shutil.which(name):
        pytest.skip("there is no cross compiler; run ci/parts/arm64.sh")
    return name


def evaluate(command, expressions):
    """What the compiler makes of each, from its assembly, so that nothing has to run."""
    source = "".join(
        f"long value_{i} = (long)({text}) + 1000;\n" for i, text in enumerate(expressions)
    )
    assembly = subprocess.check_output([*command, "-S", "-o-", "-xc", "-"], input=source, text=True)
    found = dict(re.findall(r"^value_(\d+):\s+\.(?:quad|xword)\s+(\S+)", assembly, re.MULTILINE))
    return {text: int(found[str(i)]) - 1000 for i, text in enumerate(expressions)}


def layouts(text):
    for tag, body, alias in re.findall(
        r"^(?:typedef )?struct (\w*) ?{(.*?)^} ?(\w*);", text, re.M | re.S
    ):
        name = alias or f"struct {tag}"
        if name not in OTHER_SIZE:
            yield f"sizeof({name})"
        for member in re.findall(r"(\w+)(?:\[.*?\])?[,;]", re.sub(r"{.*}", "", body, flags=re.S)):
            if not re.match(r"unused|opaque|bits|words|\d", member):
                yield f"__builtin_offsetof({name}, {member})"


@each_processor
def test_each_constant_and_layout_is_glibcs(processor):
    ours = ["clang", f"--target={processor}-linux-gnu", "-nostdlibinc", f"-I{ROOT}"]
    ours.append(f"-include{HEADERS[-1]}")
    bionic.probe(f"linux-{processor}")
    text = "".join(path.read_text() for path in HEADERS)
    constants = re.findall(r"^#define (\w+) (?:\(?-?\d|BY_LIBC)", text, re.MULTILINE)
    expanded = subprocess.check_output([*ours, "-E", "-P", "-xc", "-"], input="", text=True)
    expressions = [*constants, *layouts(expanded)]
    assert {"FTW_DEPTH", "__builtin_offsetof(struct sigaction, sa_flags)"} <= set(expressions)
    real = [compiler(processor), "-D_GNU_SOURCE"]
    real += [f"-include{name}.h" for name in SYSTEM_HEADERS.split()]
    assert evaluate(ours, expressions) == evaluate(real, expressions)


def versions_in(processor):
    """{name: {version: address}}. A glibc keeps each name under every version that it has had."""
    found = defaultdict(dict)
    for library in ("libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0"):
        asking = [compiler(processor), f"-print-file-name={library}"]
        path = Path(subprocess.check_output(asking, text=True).strip())
        listing = subprocess.check_output(["readelf", "--wide", "--dyn-syms", path], text=True)
        for address, name, version in re.findall(r": (\w+) .* \d+ (\w+)@+GLIBC_(\d\S+)", listing):
            found[name].setdefault(tuple(map(int, version.split("."))), address)
    return found


@each_processor
def test_it_needs_nothing_newer_than_glibc_2_17(processor):
    path, known = bionic.probe(f"linux-{processor}"), versions_in(processor)
    listing = subprocess.check_output(["readelf", "--wide", "-l", "--dyn-syms", path], text=True)
    imports = re.findall(r" UND (\w+)(?:@GLIBC_(\S+))?", listing)
    assert {"dlopen", "timer_create"} <= {name for name, _ in imports}
    for name, version in imports:
        bound = tuple(map(int, version.split("."))) if version else min(known[name])
        assert bound <= (2, 17), name
        newest = max(each for each in known[name] if each <= (2, 31))
        assert known[name][bound] == known[name][newest] or name in OLDEST_WILL_DO, name
    # A Raspberry Pi 5 has pages of 16 KiB, and some servers of 64.
    assert set(re.findall(r"^  LOAD .* (\S+)$", listing, re.MULTILINE)) == {"0x10000"}
