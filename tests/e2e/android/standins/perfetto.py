"""The `perfetto` command, as the shell of a retail phone has it."""

import getopt
import json
import os
import signal
import sys
import time

from . import ftrace, system, tracing

TRACES, CONFIGS = "/data/misc/perfetto-traces", "/data/misc/perfetto-configs"
MOST_SESSIONS = 5
OPTIONS_SINCE = {
    "background": (28, "Exits immediately and continues in the background"),
    "background-wait": (33, "Like --background, but waits (up to 30s) for all data sources"),
    "config=": (28, "/path/to/trace/config/file or - for stdin"),
    "out=": (28, "/path/to/out/trace/file"),
    "txt": (29, "Parse config as pbtxt. Not for production use."),
    "version": (31, "Prints the version"),
    "help": (28, ""),
}
VERSIONS = {31: "v15.0", 32: "v15.0", 33: "v25.0", 34: "v34.0"}


class Failure(Exception):
    pass


def say(message, priority="I"):
    system.log(priority, "perfetto", message)
    print(f"perfetto_cmd.cc:1 {message}", file=sys.stderr)


def parse_options(arguments, api):
    known = {name: text for name, (since, text) in OPTIONS_SINCE.items() if api >= since}
    letters = {"c": "config", "o": "out", "h": "help", "d" if api >= 29 else "b": "background"}
    letters |= {"D": "background-wait"} if "background-wait" in known else {}
    short = "".join(letter + ":" * (letter in "co") for letter in letters)
    try:
        pairs, rest = getopt.gnu_getopt(arguments, short, list(known))
        options = {letters.get(name[1:], name[2:]): value for name, value in pairs}
        if options and not rest and "help" not in options:
            return options
    except getopt.GetoptError as error:
        print(f"perfetto: unrecognized option '--{error.opt}'", file=sys.stderr)
    lines = [f"  --{name.rstrip('='):<16}: {text}" for name, text in known.items()]
    sys.exit("\n".join(["", "Usage: perfetto", *lines]))


def read_config(path, as_text):
    from google.protobuf import message, text_format

    from .perfetto_trace import pb

    if path is None:
        raise Failure("The TraceConfig is empty")
    # The policy keeps it from the shell's files, also when they come as its input.
    if path != "-" and not path.startswith(CONFIGS):
        raise Failure(f"Could not open {path} (errno: 13, Permission denied)")
    if path != "-":
        raise Failure(f"Could not open {path} (errno: 2, No such file or directory)")
    forbidden = os.readlink("/proc/self/fd/0").startswith("/data/local/tmp")
    content = b"" if forbidden else sys.stdin.buffer.read()
    if not content:
        raise Failure("The TraceConfig is empty")
    try:
        if as_text:
            return text_format.Parse(content, pb.TraceConfig())
        return pb.TraceConfig.FromString(content)
    except (message.DecodeError, text_format.ParseError) as error:
        raise Failure("The trace config is invalid, bailing out.") from error


def open_output(path, api):
    if path is None:
        raise Failure("Either --out or --upload is required")
    if path == "-" and api >= 29:
        return os.dup(1)
    try:
        if os.path.dirname(os.path.realpath(path)) != TRACES:
            raise PermissionError(13, "Permission denied")
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600)
    except OSError as error:
        raise Failure(f"Failed to open {path} (errno: {error.errno}, {error.strerror})") from error


def check_with_service(config):
    if system.get_property("persist.traced.enable") != "1":
        raise Failure("Could not connect to the traced socket /dev/socket/traced_consumer.")
    others = [s for s in tracing.sessions().values() if s["recorder"] == "perfetto"]
    name = config.unique_session_name
    if name and any(session["name"] == name for session in others):
        raise Failure(f"A trace with this unique session name ({name}) already exists")
    if len(others) >= MOST_SESSIONS:
        raise Failure(f"Too many concurrent tracing sesions ({len(others)}) for uid 2000")
    if not config.buffers or not all(buffer.size_kb for buffer in config.buffers):
        raise Failure("Failed to allocate tracing buffers: Invalid buffer sizes")
    for source in config.data_sources:
        if source.config.target_buffer >= len(config.buffers):
            raise Failure(f'Data source "{source.config.name}" specified an out of bounds buffer')


def record(config, output, path, started):
    from google.protobuf.json_format import MessageToDict

    from .perfetto_trace import Request

    check_with_service(config)
    system.note("perfetto", json.dumps(MessageToDict(config, preserving_proto_field_name=True)))
    tracing.announce("perfetto", name=config.unique_session_name)
    stops = []
    for number in (signal.SIGINT, signal.SIGTERM):
        # At 28 the policy does not let the shell's signals through.
        signal.signal(number, (lambda *_: stops.append(1)) if system.api() > 28 else signal.SIG_IGN)
    say("Connected to the Perfetto traced service, starting tracing")
    time.sleep(system.setting("recorder_start_s"))

    request = Request(config)
    if system.api() < 34 and request.ftrace and tracing.is_switched_on_by_another():
        system.log("E", "perfetto", "Failed to setup tracing: ftrace is already in use")
        request.ftrace = None
    recording = ftrace.Recording(request.events, watch_memory=request.poll_ns > 0)
    tracing.announce("perfetto", bool(request.ftrace), request.apps, config.unique_session_name)
    started()
    end_ns = recording.start_ns + config.duration_ms * 1_000_000
    recording.run_until(lambda: stops or (config.duration_ms and system.now_ns() > end_ns))
    tracing.announce("perfetto", name=config.unique_session_name)

    trace = request.encode(recording)
    with open(output, "wb") as file:
        file.write(trace[: len(trace) // 2])
        file.flush()
        time.sleep(system.setting("recorder_finish_s"))
        file.write(trace[len(trace) // 2 :])
    if config.write_into_file:
        say("Trace written into the output file")
    else:
        say(f"Wrote {len(trace)} bytes into {path}")
    tracing.end_session(os.getpid())


def run(options, api):
    if "version" in options:
        print(f"Perfetto {VERSIONS.get(api, 'v46.0')} (N/A)")
        return 0
    config = read_config(options.get("config"), "txt" in options)
    output = open_output(options.get("out"), api)
    heard, tell = os.pipe()
    if options.keys() & {"background", "background-wait"}:
        if child := os.fork():
            os.close(tell)
            if api >= 29:
                print(child, flush=True)
            if "background-wait" in options and not os.read(heard, 1):
                return system.complain("Background process didn't report anything")
            return 0
        system.leave_session()
    record(config, output, options["out"], started=lambda: os.write(tell, b"1"))
    return 0


def main(arguments):
    api = system.api()
    try:
        return run(parse_options(arguments, api), api)
    except Failure as failure:
        say(str(failure), "E")
        return 1
