"""The `atrace` command. A hidden process stands for the kernel, which records between two calls."""

import getopt
import os
import signal
import sys
import time
import zlib

from . import ftrace, system, tracing

DUMP = "/rig/atrace.txt"
KERNEL_NAME = "kworker/trace"
BYTES_PER_EVENT = 48
LONG_OPTIONS = ["async_start", "async_stop", "list_categories", "help"]
USAGE = """usage: atrace [options] [categories...]
options include:
  -a appname      enable app-level tracing for a comma separated list of cmdlines
  -b N            use a trace buffer size of N KB
  -c              trace into a circular buffer
  -t N            trace for N seconds [default 5]
  -z              compress the trace dump
  --async_start   start circular trace and return immediately
  --async_stop    stop tracing and dump the current contents of circular trace buffer
  --list_categories
 -o filename      write the trace to the specified file instead of stdout."""
NEEDS_ROOT = ("irq", "workq", "disk")
HEADER = """# tracer: nop
#
# entries-in-buffer/entries-written: {kept}/{written}   #P:{cpus}
#
#                                      _-----=> irqs-off
#                                     / _----=> need-resched
#                                    | / _---=> hardirq/softirq
#                                    || / _--=> preempt-depth
#                                    ||| /     delay
#           TASK-PID    TGID   CPU#  ||||    TIMESTAMP  FUNCTION
#              | |        |      |   ||||       |         |
"""
STATES = {ftrace.RUNNABLE: "R", ftrace.PREEMPTED: "R+", ftrace.SLEEPING: "S", ftrace.DEAD: "x"}
WAKE = "comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:03}"
LAYOUTS = {
    "sched_switch": "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} "
    "prev_state={letters} ==> next_comm={next_comm} next_pid={next_pid} next_prio={next_prio}",
    "sched_wakeup": WAKE,
    "sched_waking": WAKE,
    "task_newtask": "pid={pid} comm={comm} clone_flags={clone_flags:x} oom_score_adj=0",
    "task_rename": "pid={pid} oldcomm={oldcomm} newcomm={newcomm} oom_score_adj=0",
    "cpu_frequency": "state={state} cpu_id={cpu_id}",
    "rss_stat": "mm_id={mm_id} curr={curr} member={member} size={size}B",
    "print": "{buf}",
}


def line_of(event, recording):
    task = recording.name(event.tid) if event.tid else "<idle>"
    group = recording.process_of.get(event.tid, "-----")
    seconds, microseconds = divmod(event.time_ns // 1000, 1_000_000)
    name = "tracing_mark_write" if event.name == "print" else event.name
    letters = STATES.get(event.fields.get("prev_state"))
    text = LAYOUTS[event.name].format(**event.fields, letters=letters).rstrip("\n")
    place = f"{task:>16}-{event.tid:<5} ({group:>5}) [{event.cpu:03}] d..2"
    return f"{place} {seconds:5}.{microseconds:06}: {name}: {text}\n"


def be_kernel(wanted, apps, buffer_kb, is_ring, started):
    system.leave_session()
    system.take_name(KERNEL_NAME)
    stops = []
    signal.signal(signal.SIGUSR1, lambda *_: stops.append(1))
    recording = ftrace.Recording(wanted)
    tracing.announce("atrace", True, apps)
    tracing.mark(f"trace_event_clock_sync: parent_ts={time.monotonic():f}")
    tracing.mark(f"trace_event_clock_sync: realtime_ts={time.time_ns() // 1_000_000}")
    os.write(started, b"1")
    recording.run_until(lambda: stops)

    events, cpus = recording.events(), len(recording.rings)
    count = int(len(events) * ftrace.kept_share(buffer_kb, len(events) * BYTES_PER_EVENT / cpus))
    kept = events[len(events) - count :] if is_ring else events[:count]
    header = HEADER.format(kept=count, written=len(events) + recording.overran, cpus=cpus)
    system.write(DUMP, header + "".join(line_of(event, recording) for event in kept))
    tracing.end_session(os.getpid())


def start(*arguments):
    # Starting again clears the buffer.
    stop()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    heard, tell = os.pipe()
    if os.fork() == 0:
        be_kernel(*arguments, tell)
        os._exit(0)
    os.close(tell)
    return os.read(heard, 1)


def stop():
    for pid, session in tracing.sessions().items():
        if session["recorder"] == "atrace":
            system.end_process(pid, signal.SIGUSR1)
    with tracing.lock():
        tracing.publish()
    text = system.read(DUMP) or HEADER.format(kept=0, written=0, cpus=os.cpu_count())
    system.remove(DUMP)
    return text.encode()


def dump(text, path, compressed):
    print(" done", flush=True)
    content = b"TRACE:\n" + (zlib.compress(text) if compressed else text)
    try:
        with open(path or 1, "wb", closefd=bool(path)) as file:
            file.write(content)
    except OSError as error:
        print(f"Failed to open '{path}', err={error.errno}", end="")


def check_category(name):
    if name in ftrace.categories():
        return
    if name in NEEDS_ROOT:
        print(f'error: category "{name}" requires root privileges.', file=sys.stderr)
    else:
        print(f'error: unknown tracing category "{name}"', file=sys.stderr)
    sys.exit(f'error enabling tracing category "{name}"')


def main(arguments):
    try:
        pairs, categories = getopt.gnu_getopt(arguments, "a:b:ct:zo:", LONG_OPTIONS)
    except getopt.GetoptError as error:
        return system.complain(f"atrace: {error}\n\n{USAGE}", 255)
    options = dict(pairs)
    if "--help" in options:
        return system.complain(USAGE, 0)
    if "--list_categories" in options:
        for name, (title, _) in ftrace.categories().items():
            print(f"  {name:>10} - {title}")
        return 0
    for name in categories:
        check_category(name)

    if "--async_stop" not in options:
        system.note("atrace", " ".join(arguments))
        wanted = {"print", *ftrace.category_events(categories)}
        apps = [app for app in options.get("-a", "").split(",") if app]
        if apps and not tracing.listed_apps(apps):
            return system.complain("error setting trace app property\nunable to start tracing", 0)
        is_ring = "-c" in options or "--async_start" in options
        if not start(wanted, apps, int(options.get("-b", 2048)), is_ring):
            return system.complain("unable to start tracing", 0)
        print("capturing trace...", end="", flush=True)
        if "--async_start" in options:
            return 0
        time.sleep(int(options.get("-t", 5)))
    system.note("atrace_stop", " ".join(arguments))
    dump(stop(), options.get("-o"), "-z" in options)
    return 0
