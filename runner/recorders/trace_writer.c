#include "runner/recorders/trace_writer.h"

#include "base/wire_out.h"
#include "formats/perfetto_values.h"

#include <string.h>
#include <sys/utsname.h>

/* Fields' numbers, as in formats/perfetto.proto. */
enum { TRACE_PACKET = 1 };
enum { FTRACE_EVENTS = 1, PROCESS_TREE = 2, TIMESTAMP = 8, PROCESS_STATS = 9, SEQUENCE_ID = 10 };
enum { TRACK_EVENT = 11, SEQUENCE_FLAGS = 13, SYSTEM_INFO = 45, TRACK_DESCRIPTOR = 60 };
enum { TRACK_UUID = 1, TRACK_NAME = 2, TRACK_THREAD = 4, TRACK_PARENT = 5, TRACK_COUNTER = 8 };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23, EVENT_VALUE = 30 };

enum { DEEPEST = 4 };

enum track { TRACK_SLICES = 1, TRACK_RUNNING, TRACK_WAITING };

static int64_t track_uuid(pid_t tid, enum track track)
{
    return (int64_t)tid * 4 + track;
}

/* A packet that is being written, as the messages that are open in it. */
struct packet {
    struct buffer *trace, messages[DEEPEST];
    unsigned fields[DEEPEST], depth;
};

static struct buffer *innermost(struct packet *packet)
{
    return packet->depth > 0 ? &packet->messages[packet->depth - 1] : packet->trace;
}

static void put(struct packet *packet, unsigned field, int64_t value)
{
    wire_add_number(innermost(packet), field, value);
}

static void put_text(struct packet *packet, unsigned field, const char *text)
{
    wire_add_text(innermost(packet), field, text);
}

static void enter(struct packet *packet, unsigned field)
{
    packet->fields[packet->depth++] = field;
}

static void leave(struct packet *packet)
{
    struct buffer *message = &packet->messages[--packet->depth];
    wire_move_message(innermost(packet), packet->fields[packet->depth], message);
    buffer_release(message);
}

/* Traces concatenate, so each packet is a whole trace of one. A time below 0 is left out. */
static struct packet begin(struct buffer *trace, int64_t time_ns, unsigned field)
{
    /* Far from any that a phone's own writers get, since these may follow a phone's packets. */
    enum { OUR_SEQUENCE = 0x70670001 };
    struct packet packet = {.trace = trace};
    enter(&packet, TRACE_PACKET);
    if (time_ns >= 0)
        put(&packet, TIMESTAMP, time_ns);
    put(&packet, SEQUENCE_ID, OUR_SEQUENCE);
    if (field == SYSTEM_INFO)
        put(&packet, SEQUENCE_FLAGS, PERFETTO_STATE_CLEARED);
    enter(&packet, field);
    return packet;
}

static void end(struct packet *packet)
{
    while (packet->depth > 0)
        leave(packet);
}

void trace_write_system(struct buffer *trace)
{
    enum { UTSNAME = 1, SYSNAME = 1, RELEASE = 3, MACHINE = 4 };
    struct utsname system;
    if (uname(&system) != 0)
        return;
    struct packet packet = begin(trace, -1, SYSTEM_INFO);
    enter(&packet, UTSNAME);
    put_text(&packet, SYSNAME, system.sysname);
    put_text(&packet, RELEASE, system.release);
    put_text(&packet, MACHINE, system.machine);
    end(&packet);
}

void trace_write_process(struct buffer *trace, pid_t pid, pid_t parent, const char *name)
{
    enum { PROCESSES = 1, PID = 1, PPID = 2, CMDLINE = 3 };
    struct packet packet = begin(trace, -1, PROCESS_TREE);
    enter(&packet, PROCESSES);
    put(&packet, PID, pid);
    put(&packet, PPID, parent);
    put_text(&packet, CMDLINE, name);
    /* Perfetto's trace processor cuts a lone argument at its first space. */
    if (strchr(name, ' '))
        put_text(&packet, CMDLINE, "");
    end(&packet);
}

static void write_counter_track(struct buffer *trace, pid_t tid, enum track which, const char *name)
{
    enum { UNIT = 3 };
    struct packet packet = begin(trace, -1, TRACK_DESCRIPTOR);
    put(&packet, TRACK_UUID, track_uuid(tid, which));
    put_text(&packet, TRACK_NAME, name);
    put(&packet, TRACK_PARENT, track_uuid(tid, TRACK_SLICES));
    enter(&packet, TRACK_COUNTER);
    put(&packet, UNIT, PERFETTO_UNIT_NS);
    end(&packet);
}

void trace_write_thread(struct buffer *trace, pid_t pid, pid_t tid, const char *name)
{
    enum { THREADS = 2, TID = 1, NAME = 2, TGID = 3, DESCRIBED_PID = 1, DESCRIBED_TID = 2 };
    struct packet packet = begin(trace, -1, PROCESS_TREE);
    enter(&packet, THREADS);
    put(&packet, TID, tid);
    put_text(&packet, NAME, name);
    put(&packet, TGID, pid);
    end(&packet);

    packet = begin(trace, -1, TRACK_DESCRIPTOR);
    put(&packet, TRACK_UUID, track_uuid(tid, TRACK_SLICES));
    enter(&packet, TRACK_THREAD);
    put(&packet, DESCRIBED_PID, pid);
    put(&packet, DESCRIBED_TID, tid);
    end(&packet);
    write_counter_track(trace, tid, TRACK_RUNNING, HOST_RUNNING_COUNTER);
    write_counter_track(trace, tid, TRACK_WAITING, HOST_WAITING_COUNTER);
}

static void write_slice_edge(struct buffer *trace, pid_t tid, int64_t time_ns, const char *name)
{
    struct packet packet = begin(trace, time_ns, TRACK_EVENT);
    put(&packet, EVENT_TYPE, name ? PERFETTO_SLICE_BEGIN : PERFETTO_SLICE_END);
    put(&packet, EVENT_TRACK, track_uuid(tid, TRACK_SLICES));
    if (name)
        put_text(&packet, EVENT_NAME, name);
    end(&packet);
}

static void write_counter(struct buffer *trace, int64_t uuid, int64_t time_ns, int64_t value)
{
    struct packet packet = begin(trace, time_ns, TRACK_EVENT);
    put(&packet, EVENT_TYPE, PERFETTO_COUNTER);
    put(&packet, EVENT_TRACK, uuid);
    put(&packet, EVENT_VALUE, value);
    end(&packet);
}

void trace_write_thread_times(struct buffer *trace, pid_t tid, int64_t time_ns,
                              struct thread_times times)
{
    write_counter(trace, track_uuid(tid, TRACK_RUNNING), time_ns, times.running_ns);
    write_counter(trace, track_uuid(tid, TRACK_WAITING), time_ns, times.waiting_ns);
}

static struct packet begin_stats(struct buffer *trace, pid_t pid, int64_t time_ns)
{
    enum { PROCESSES = 1, PID = 1 };
    struct packet packet = begin(trace, time_ns, PROCESS_STATS);
    enter(&packet, PROCESSES);
    put(&packet, PID, pid);
    return packet;
}

void trace_write_memory(struct buffer *trace, pid_t pid, int64_t time_ns,
                        const struct process_memory *memory)
{
    enum { RSS = 3, ANONYMOUS = 4, OF_FILES = 5, SHARED = 6, PEAK = 9, PEAK_IS_RESETTABLE = 12 };
    int64_t anonymous_kb = memory->anonymous_bytes / (int64_t)KIB,
            file_kb = memory->file_bytes / (int64_t)KIB,
            shared_kb = memory->shared_bytes / (int64_t)KIB;
    struct packet packet = begin_stats(trace, pid, time_ns);
    put(&packet, RSS, anonymous_kb + file_kb + shared_kb);
    put(&packet, ANONYMOUS, anonymous_kb);
    put(&packet, OF_FILES, file_kb);
    put(&packet, SHARED, shared_kb);
    if (memory->peak_bytes > 0) {
        put(&packet, PEAK, memory->peak_bytes / (int64_t)KIB);
        put(&packet, PEAK_IS_RESETTABLE, true);
    }
    end(&packet);
}

const struct trace_dialect perfetto_dialect = {.slice_edge = write_slice_edge,
                                               .memory = trace_write_memory};

void trace_write_cpu_time(struct buffer *trace, pid_t pid, int64_t time_ns, int64_t cpu_time_ns)
{
    enum { USER_MODE = 21 };
    struct packet packet = begin_stats(trace, pid, time_ns);
    put(&packet, USER_MODE, cpu_time_ns);
    end(&packet);
}

void trace_write_switches(struct buffer *trace, int cpu, const struct cpu_switch *switches,
                          size_t count, bool after_loss,
                          const char *(*name_of)(void *context, pid_t tid), void *context)
{
    enum { CPU = 1, EVENT = 2, LOST_EVENTS = 3, TIME = 1, TID = 2, SCHED_SWITCH = 4 };
    enum { PREV_COMM = 1, PREV_PID = 2, PREV_STATE = 4, NEXT_COMM = 5, NEXT_PID = 6 };
    enum { PREV_PRIO = 3, NEXT_PRIO = 7 };
    struct packet packet = begin(trace, -1, FTRACE_EVENTS);
    put(&packet, CPU, cpu);
    for (const struct cpu_switch *change = switches; count > 0; change++, count--) {
        enter(&packet, EVENT);
        put(&packet, TIME, change->time_ns);
        put(&packet, TID, change->previous);
        enter(&packet, SCHED_SWITCH);
        put_text(&packet, PREV_COMM, name_of(context, change->previous));
        put(&packet, PREV_PID, change->previous);
        put(&packet, PREV_PRIO, KERNEL_USUAL_PRIORITY);
        put(&packet, PREV_STATE, change->previous_state);
        put_text(&packet, NEXT_COMM, name_of(context, change->next));
        put(&packet, NEXT_PID, change->next);
        put(&packet, NEXT_PRIO, KERNEL_USUAL_PRIORITY);
        leave(&packet);
        leave(&packet);
    }
    if (after_loss)
        put(&packet, LOST_EVENTS, true);
    end(&packet);
}
