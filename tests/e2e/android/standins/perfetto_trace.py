"""What a Perfetto config asks of this phone, and the trace that answers it."""

import itertools
import os
import time

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

from . import ftrace, system

MS = 1_000_000
DRAIN_PERIOD_NS = 100 * MS
THROTTLE_STEP = 512 * 1024
SOURCES_SINCE = {
    "linux.ftrace": 28,
    "linux.process_stats": 28,
    "linux.sys_stats": 29,
    "linux.system_info": 30,
}


class Request:
    def __init__(self, config):
        self.config, self.api = config, system.api()
        # A plain atrace run makes init stop the process that serves all of these.
        stopped = system.get_property("debug.atrace.user_initiated") == "1"
        self.sources = {
            source.config.name: source.config
            for source in config.data_sources
            if self.api >= SOURCES_SINCE.get(source.config.name, 1000) and not stopped
        }
        self.ftrace = self.sources.get("linux.ftrace")
        settings = self.source("linux.ftrace").ftrace_config
        self.apps = settings.atrace_apps
        self.events = {name.rpartition("/")[2] for name in settings.ftrace_events}
        self.events |= ftrace.category_events(settings.atrace_categories)
        self.events |= {"print"} if self.apps or settings.atrace_categories else set()
        self.compact = settings.compact_sched.enabled and self.api >= 30
        self.throttled = settings.throttle_rss_stat and self.api >= 33
        poll_ms = self.source("linux.process_stats").process_stats_config.proc_stats_poll_ms
        self.poll_ns = max(poll_ms, 100) * MS if poll_ms and self.api >= 29 else 0

    def source(self, name):
        return self.sources.get(name, pb.DataSourceConfig())

    def encode(self, recording):
        events = recording.events(THROTTLE_STEP if self.throttled else 1)
        trace = pb.Trace()
        self.add_preamble(trace, recording)
        buffer = self.config.buffers[self.source("linux.ftrace").target_buffer]
        needed_bytes = 0 if self.config.write_into_file else 20 * len(events)
        lost = len(events) - int(len(events) * ftrace.kept_share(buffer.size_kb, needed_bytes))
        discards = buffer.fill_policy == buffer.DISCARD
        if self.ftrace:
            self.add_ftrace(trace, events[: len(events) - lost] if discards else events[lost:])
            self.add_ftrace_stats(trace, recording)
        if "linux.process_stats" in self.sources:
            self.add_processes(trace, recording)
            self.add_polled_memory(trace, recording)
        self.add_polled_frequencies(trace, recording)
        if self.api >= 30:
            packet(trace, 1, recording.end_ns).service_event.tracing_disabled = True
        totals = packet(trace, 1).trace_stats
        for each in self.config.buffers:
            stats = totals.buffer_stats.add(buffer_size=each.size_kb * 1024)
            if each == buffer and lost:
                setattr(stats, "chunks_discarded" if discards else "chunks_overwritten", lost)
                lost = 0
        return trace.SerializeToString()

    def add_preamble(self, trace, recording):
        clocks = packet(trace, 1).clock_snapshot.clocks
        for number, clock in (6, time.CLOCK_BOOTTIME), (1, 0), (3, time.CLOCK_MONOTONIC):
            clocks.add(clock_id=number, timestamp=time.clock_gettime_ns(clock))
        packet(trace, 1).trace_config.CopyFrom(self.config)
        info = packet(trace, 1).system_info
        info.utsname.sysname, info.utsname.machine = "Linux", os.uname().machine
        info.utsname.release = os.uname().release
        if self.api >= 30:
            info.android_build_fingerprint = system.get_property("ro.build.fingerprint")
            packet(trace, 1, recording.start_ns).service_event.tracing_started = True
            packet(trace, 1, recording.start_ns).service_event.all_data_sources_started = True
        if "linux.system_info" in self.sources:
            cpus = packet(trace, 4, recording.start_ns).cpu_info.cpus
            for steps in ftrace.cpu_values("cpufreq/scaling_available_frequencies"):
                cpus.add(frequencies=map(int, steps.split()))

    def add_ftrace(self, trace, events):
        """One bundle for each CPU and period, so that time jumps back between them."""

        def bundle_of(event):
            return event.time_ns // DRAIN_PERIOD_NS, event.cpu

        for (_, cpu), group in itertools.groupby(sorted(events, key=bundle_of), bundle_of):
            bundle = packet(trace, 2).ftrace_events
            bundle.cpu = cpu
            packer = CompactPacker(bundle.compact_sched)
            for event in group:
                if not (self.compact and packer.add(event)):
                    throttled = self.throttled and event.name == "rss_stat"
                    payload = {"rss_stat_throttled" if throttled else event.name: event.fields}
                    bundle.event.add(timestamp=event.time_ns, pid=event.tid, **payload)

    def add_ftrace_stats(self, trace, recording):
        for phase, overrun in (1, 0), (2, int(recording.overran)):
            stats = packet(trace, 2).ftrace_stats
            stats.phase = phase
            for ring in recording.rings:
                stats.cpu_stats.add(cpu=ring.cpu, overrun=overrun)
            if phase == 1 and self.api >= 33:
                stats.unknown_ftrace_events.extend(
                    name
                    for name in self.ftrace.ftrace_config.ftrace_events
                    if name.rpartition("/")[2] not in recording.wanted
                )

    def add_processes(self, trace, recording):
        settings = self.source("linux.process_stats").process_stats_config
        tree = packet(trace, 3, recording.end_ns).process_tree
        for tid, pid in recording.process_of.items():
            if not (
                self.ftrace or (settings.scan_all_processes_on_start and tid in recording.at_start)
            ):
                continue
            if tid == pid:
                words = recording.command_lines.get(pid) or [recording.name(pid)]
                tree.processes.add(pid=pid, ppid=1, uid=2000, cmdline=words)
            elif settings.record_thread_names:
                tree.threads.add(tid=tid, tgid=pid, name=recording.name(tid))
            else:
                tree.threads.add(tid=tid, tgid=pid)

    def add_polled_memory(self, trace, recording):
        if not self.poll_ns:
            return
        polls = {}
        for time_ns, pid, file, anonymous in recording.memory:
            polls.setdefault(time_ns - time_ns % self.poll_ns + self.poll_ns, {})[pid] = (
                file // 1024,
                anonymous // 1024,
            )
        for time_ns, levels in polls.items():
            stats = packet(trace, 3, time_ns).process_stats
            for pid, (file, anon) in levels.items():
                if anon:
                    stats.processes.add(
                        pid=pid, vm_rss_kb=file + anon, rss_file_kb=file, rss_anon_kb=anon
                    )

    def add_polled_frequencies(self, trace, recording):
        period_ms = self.source("linux.sys_stats").sys_stats_config.cpufreq_period_ms
        if period_ms and self.api >= 33:
            for time_ns in range(recording.frequencies[0][0], recording.end_ns, period_ms * MS):
                khz = [khz for since_ns, khz in recording.frequencies if since_ns <= time_ns][-1]
                packet(trace, 5, time_ns).sys_stats.cpufreq_khz.extend(khz)


def packet(trace, sequence, time_ns=None):
    return trace.packet.add(trusted_packet_sequence_id=sequence, timestamp=time_ns)


class CompactPacker:
    def __init__(self, arrays):
        self.arrays, self.indexes = arrays, {}
        self.switch_ns = self.waking_ns = 0

    def intern(self, name):
        if name not in self.indexes:
            self.indexes[name] = len(self.indexes)
            self.arrays.intern_table.append(name)
        return self.indexes[name]

    def add(self, event):
        """False for an event that has no compact form."""
        arrays, fields = self.arrays, event.fields
        if event.name == "sched_switch":
            arrays.switch_timestamp.append(event.time_ns - self.switch_ns)
            arrays.switch_prev_state.append(fields["prev_state"])
            arrays.switch_next_pid.append(fields["next_pid"])
            arrays.switch_next_prio.append(fields["next_prio"])
            arrays.switch_next_comm_index.append(self.intern(fields["next_comm"]))
            self.switch_ns = event.time_ns
        elif event.name == "sched_waking":
            arrays.waking_timestamp.append(event.time_ns - self.waking_ns)
            arrays.waking_pid.append(fields["pid"])
            arrays.waking_target_cpu.append(fields["target_cpu"])
            arrays.waking_prio.append(fields["prio"])
            arrays.waking_comm_index.append(self.intern(fields["comm"]))
            self.waking_ns = event.time_ns
        return event.name in ("sched_switch", "sched_waking")
