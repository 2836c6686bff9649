"""The `am` command, which is also `cmd activity`."""

import os
import select
import time

from . import app as apps
from . import packages, system

LAUNCH_PATIENCE_S = 10
LONGEST_USUAL_TIMEOUT_MS = 600_000


class BadArgument(Exception):
    pass


def parse(arguments, counts):
    """Gives [(option, values)] and the words after them. `counts` says how many each takes."""
    options, rest = [], list(arguments)
    while rest and rest[0].startswith("-"):
        name = rest.pop(0)
        if name not in counts:
            raise BadArgument(f"Unknown option: {name}")
        if len(rest) < counts[name]:
            raise BadArgument(f'Argument expected after "{name}"')
        options.append((name, [rest.pop(0) for _ in range(counts[name])]))
    return options, rest


def split_component(text):
    package, slash, name = text.partition("/")
    if not (slash and name):
        raise BadArgument(f"Bad component name: {text}")
    return package, full_name(package, name)


def full_name(package, name):
    return package + name if name.startswith(".") else name


def screen_goes_dark():
    """A run outlasts any usual timeout."""
    is_held = system.setting("stay_on_while_plugged_in") and system.setting("charging")
    if left := system.setting("dark_launches"):
        system.write("/rig/settings/dark_launches", str(left - 1))
    return left or not (is_held or system.setting("screen_off_timeout") > LONGEST_USUAL_TIMEOUT_MS)


def activity_cpus():
    """The top app of a dark or locked phone is scheduled as a background one."""
    if screen_goes_dark():
        system.write("/rig/settings/awake", "false")
        system.write("/rig/settings/keyguard", "true")
    is_top = system.setting("awake") and not system.setting("keyguard")
    system.note("cpuset", "top-app" if is_top else "background")
    return os.sched_getaffinity(1) if is_top else {min(os.sched_getaffinity(1))}


def spawn(app, cpus, work):
    """Gives a pipe that the app's process writes to when it has something to report."""
    # The child keeps both ends, so that reporting works when nobody waits.
    heard, tell = os.pipe()
    if os.fork() == 0:
        system.leave_session()
        # An app comes from the zygote, so the shell's affinity does not reach it.
        os.sched_setaffinity(0, cpus)
        system.take_name(app["package"])
        os.write(tell, b"N")
        try:
            work(lambda: os.write(tell, b"1"))
        except Exception as error:
            heading = f"FATAL EXCEPTION: main\nProcess: {app['package']}, PID: {os.getpid()}"
            system.log("E", "AndroidRuntime", f"{heading}\njava.lang.RuntimeException: {error!r}")
        os._exit(0)
    os.close(tell)
    os.read(heard, 1)
    return heard


def start(arguments):
    extra_kinds = ("--es", "-e", "--ei", "--el", "--ef", "--ez")
    counts = {"-W": 0, "-S": 0, "-n": 1, "-a": 1, "-c": 1, "-f": 1, "--user": 1}
    options, rest = parse(arguments, counts | dict.fromkeys(extra_kinds, 2))
    extras = dict(values for name, values in options if name in extra_kinds)
    flags = dict(options)
    if not (named := flags.get("-n", rest)):
        raise BadArgument("No intent supplied")
    package, activity = split_component(named[0])
    short = f"{package}/{activity.removeprefix(package)}"
    if "-S" in flags:
        print(f"Stopping: {package}")
        packages.stop(package)
    print(f"Starting: Intent {{ cmp={short} {'(has extras) ' if extras else ''}}}", flush=True)

    app = packages.find(package)
    say = print if "-W" in flags else system.complain
    if not app or activity != full_name(package, app["activity"]):
        say(f"Error type 3\nError: Activity class {{{package}/{activity}}} does not exist.")
        # Older versions tell of failure in words alone.
        return 1 if system.api() >= 33 else 0
    began, created = time.monotonic(), True
    if packages.processes(package) and not app["is_benchmark"]:
        say("Warning: Activity not started, its current task has been brought to the front")
    else:
        packages.stop(package)
        system.note("launch", f"{package} {app['compiled']} {extras}")
        heard = spawn(app, activity_cpus(), lambda report: apps.run_activity(app, extras, report))
        created = "-W" in flags and select.select([heard], [], [], LAUNCH_PATIENCE_S)[0]
    if "-W" in flags:
        report_launch(short, created, round((time.monotonic() - began) * 1000))
    return 0


def report_launch(activity, created, time_ms):
    print(f"Status: {'ok' if created else 'timeout'}")
    if system.api() >= 29:
        print("LaunchState: COLD")
    print(f"Activity: {activity}")
    if system.api() < 29:
        print(f"ThisTime: {time_ms}")
    print(f"TotalTime: {time_ms}\nWaitTime: {time_ms}\nComplete")


def instrument(arguments):
    counts = {"-w": 0, "-r": 0, "-e": 2, "--user": 1, "--no-window-animation": 0}
    options, rest = parse(arguments, counts)
    if not rest:
        raise BadArgument("Argument expected")
    package, runner = split_component(rest[0])
    tests = packages.find(package)
    known = tests and runner == full_name(package, tests["instrumentation"])
    if not (app := known and packages.find(tests["instruments"] or package)):
        lack = "target package" if known else "info for"
        print("INSTRUMENTATION_STATUS: id=ActivityManagerService")
        print(
            f"INSTRUMENTATION_STATUS: Error=Unable to find instrumentation {lack}: "
            f"ComponentInfo{{{package}/{runner}}}\nINSTRUMENTATION_STATUS_CODE: -1"
        )
        failure = f"android.util.AndroidException: INSTRUMENTATION_FAILED: {package}/{runner}"
        return system.complain(failure)

    packages.stop(app["package"])
    extras = dict(values for name, values in options if name == "-e")
    system.note("launch", f"{app['package']} {app['compiled']} {extras}")
    began, flags = time.monotonic(), dict(options)
    heard = spawn(app, os.sched_getaffinity(1), lambda report: apps.run_test(app, report))
    if "-w" not in flags:
        return 0
    passed = os.read(heard, 1)
    os.wait()
    summary = f"\n\nTime: {time.monotonic() - began:.3f}\n\nOK (1 test)\n\n"
    # A crash too ends with status 0.
    if not passed:
        print("INSTRUMENTATION_RESULT: shortMsg=Process crashed.\nINSTRUMENTATION_CODE: 0")
    elif "-r" in flags:
        print(f"INSTRUMENTATION_RESULT: stream={summary}\nINSTRUMENTATION_CODE: -1")
    else:
        print(summary)
    return 0


def force_stop(arguments):
    _, rest = parse(arguments, {"--user": 1})
    if not rest:
        raise BadArgument('Argument expected after "force-stop"')
    packages.stop(rest[0])
    return 0


COMMANDS = {
    "start": start,
    "start-activity": start,
    "instrument": instrument,
    "force-stop": force_stop,
}


def main(arguments):
    verb, *rest = arguments or ["help"]
    if verb not in COMMANDS:
        return system.complain(f"Unknown command: {verb}", 255)
    try:
        return COMMANDS[verb](rest)
    except BadArgument as error:
        return system.complain(f"java.lang.IllegalArgumentException: {error}", 255)
