#include "runner/recorders/trace_writer.h"

#include "formats/perfetto.h"

#include <stdlib.h>
#include <sys/utsname.h>

enum track { TRACK_SLICES = 1, TRACK_RUNNING, TRACK_WAITING };

static uint64_t track_uuid(pid_t tid, enum track track)
{
    return (uint64_t)tid * 4 + track;
}

/* Traces concatenate, so each packet is written as a whole trace of one. */
static void write_packet(struct buffer *trace, Pf__Packet *packet)
{
    /* Far from any that a phone's own writers get, since these may follow a phone's packets. */
    enum { OUR_SEQUENCE = 0x70670001 };
    SET(*packet, sequence_id, OUR_SEQUENCE);
    Pf__Trace single = PF__TRACE__INIT;
    single.n_packet = 1;
    single.packet = &packet;
    size_t size = pf__trace__get_packed_size(&single);
    pf__trace__pack(&single, (uint8_t *)buffer_reserve(trace, size));
    buffer_set_length(trace, trace->length + size);
}

void trace_write_system(struct buffer *trace)
{
    struct utsname system;
    if (uname(&system) != 0)
        return;
    Pf__SystemInfo__Utsname name = PF__SYSTEM_INFO__UTSNAME__INIT;
    name.sysname = system.sysname;
    name.release = system.release;
    name.machine = system.machine;
    Pf__SystemInfo info = PF__SYSTEM_INFO__INIT;
    info.utsname = &name;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.system_info = &info;
    SET(packet, sequence_flags, PERFETTO_STATE_CLEARED);
    write_packet(trace, &packet);
}

static void write_tree(struct buffer *trace, Pf__ProcessTree__Process *process,
                       Pf__ProcessTree__Thread *thread)
{
    Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
    tree.n_processes = process != NULL;
    tree.processes = &process;
    tree.n_threads = thread != NULL;
    tree.threads = &thread;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.process_tree = &tree;
    write_packet(trace, &packet);
}

void trace_write_process(struct buffer *trace, pid_t pid, pid_t parent, const char *name)
{
    Pf__ProcessTree__Process process = PF__PROCESS_TREE__PROCESS__INIT;
    SET(process, pid, pid);
    SET(process, ppid, parent);
    process.n_cmdline = 1;
    process.cmdline = (char **)&name;
    write_tree(trace, &process, NULL);
}

static void write_track(struct buffer *trace, Pf__TrackDescriptor *track)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.track_descriptor = track;
    write_packet(trace, &packet);
}

static void write_counter_track(struct buffer *trace, pid_t tid, enum track which, const char *name)
{
    Pf__TrackDescriptor__Counter counter = PF__TRACK_DESCRIPTOR__COUNTER__INIT;
    SET(counter, unit, PERFETTO_UNIT_NS);
    Pf__TrackDescriptor track = PF__TRACK_DESCRIPTOR__INIT;
    SET(track, uuid, track_uuid(tid, which));
    SET(track, parent_uuid, track_uuid(tid, TRACK_SLICES));
    track.name = (char *)name;
    track.counter = &counter;
    write_track(trace, &track);
}

void trace_write_thread(struct buffer *trace, pid_t pid, pid_t tid, const char *name)
{
    Pf__ProcessTree__Thread member = PF__PROCESS_TREE__THREAD__INIT;
    SET(member, tid, tid);
    SET(member, tgid, pid);
    member.name = (char *)name;
    write_tree(trace, NULL, &member);

    Pf__ThreadDescriptor thread = PF__THREAD_DESCRIPTOR__INIT;
    SET(thread, pid, pid);
    SET(thread, tid, tid);
    Pf__TrackDescriptor track = PF__TRACK_DESCRIPTOR__INIT;
    SET(track, uuid, track_uuid(tid, TRACK_SLICES));
    track.thread = &thread;
    write_track(trace, &track);
    write_counter_track(trace, tid, TRACK_RUNNING, HOST_RUNNING_COUNTER);
    write_counter_track(trace, tid, TRACK_WAITING, HOST_WAITING_COUNTER);
}

static void write_track_event(struct buffer *trace, int64_t time_ns, Pf__TrackEvent *event)
{
    Pf__Packet packet = PF__PACKET__INIT;
    SET(packet, timestamp, (uint64_t)time_ns);
    packet.track_event = event;
    write_packet(trace, &packet);
}

static void write_slice_edge(struct buffer *trace, pid_t tid, int64_t time_ns, const char *name)
{
    Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
    SET(event, type, name ? PERFETTO_SLICE_BEGIN : PERFETTO_SLICE_END);
    SET(event, track_uuid, track_uuid(tid, TRACK_SLICES));
    event.name = (char *)name;
    write_track_event(trace, time_ns, &event);
}

static void write_counter(struct buffer *trace, uint64_t uuid, int64_t time_ns, int64_t value)
{
    Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
    SET(event, type, PERFETTO_COUNTER);
    SET(event, track_uuid, uuid);
    SET(event, counter_value, value);
    write_track_event(trace, time_ns, &event);
}

void trace_write_thread_times(struct buffer *trace, pid_t tid, int64_t time_ns,
                              struct thread_times times)
{
    write_counter(trace, track_uuid(tid, TRACK_RUNNING), time_ns, times.running_ns);
    write_counter(trace, track_uuid(tid, TRACK_WAITING), time_ns, times.waiting_ns);
}

static void write_stats(struct buffer *trace, pid_t pid, int64_t time_ns,
                        Pf__ProcessStats__Process *process)
{
    SET(*process, pid, pid);
    Pf__ProcessStats stats = PF__PROCESS_STATS__INIT;
    stats.n_processes = 1;
    stats.processes = &process;
    Pf__Packet packet = PF__PACKET__INIT;
    SET(packet, timestamp, (uint64_t)time_ns);
    packet.process_stats = &stats;
    write_packet(trace, &packet);
}

void trace_write_memory(struct buffer *trace, pid_t pid, int64_t time_ns,
                        const struct process_memory *memory)
{
    Pf__ProcessStats__Process process = PF__PROCESS_STATS__PROCESS__INIT;
    SET(process, rss_anon_kb, (uint64_t)memory->anonymous_bytes / KIB);
    SET(process, rss_file_kb, (uint64_t)memory->file_bytes / KIB);
    SET(process, rss_shmem_kb, (uint64_t)memory->shared_bytes / KIB);
    SET(process, vm_rss_kb, process.rss_anon_kb + process.rss_file_kb + process.rss_shmem_kb);
    if (memory->peak_bytes > 0) {
        SET(process, vm_hwm_kb, (uint64_t)memory->peak_bytes / KIB);
        SET(process, is_peak_rss_resettable, true);
    }
    write_stats(trace, pid, time_ns, &process);
}

const struct trace_dialect perfetto_dialect = {.slice_edge = write_slice_edge,
                                               .memory = trace_write_memory};

void trace_write_cpu_time(struct buffer *trace, pid_t pid, int64_t time_ns, int64_t cpu_time_ns)
{
    Pf__ProcessStats__Process process = PF__PROCESS_STATS__PROCESS__INIT;
    SET(process, runtime_user_mode, (uint64_t)cpu_time_ns);
    write_stats(trace, pid, time_ns, &process);
}

void trace_write_switches(struct buffer *trace, int cpu, const struct cpu_switch *switches,
                          size_t count, bool after_loss,
                          const char *(*name_of)(void *context, pid_t tid), void *context)
{
    struct {
        Pf__FtraceEvent event;
        Pf__SchedSwitch change;
    } *messages = xcalloc(count, sizeof *messages);
    Pf__FtraceBundle bundle = PF__FTRACE_BUNDLE__INIT;
    SET(bundle, cpu, (uint32_t)cpu);
    bundle.has_lost_events = bundle.lost_events = after_loss;
    bundle.n_event = count;
    bundle.event = xcalloc(count, sizeof(Pf__FtraceEvent *));

    for (size_t i = 0; i < count; i++) {
        Pf__SchedSwitch *change = &messages[i].change;
        pf__sched_switch__init(change);
        SET(*change, prev_pid, switches[i].previous);
        SET(*change, prev_state, switches[i].previous_state);
        SET(*change, next_pid, switches[i].next);
        change->prev_comm = (char *)name_of(context, switches[i].previous);
        change->next_comm = (char *)name_of(context, switches[i].next);

        Pf__FtraceEvent *event = bundle.event[i] = &messages[i].event;
        pf__ftrace_event__init(event);
        SET(*event, timestamp, (uint64_t)switches[i].time_ns);
        SET(*event, tid, (uint32_t)switches[i].previous);
        event->sched_switch = change;
    }
    Pf__Packet packet = PF__PACKET__INIT;
    packet.ftrace_events = &bundle;
    write_packet(trace, &packet);
    free(bundle.event);
    free(messages);
}
