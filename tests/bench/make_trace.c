/*
 * Writes a large trace of a busy phone with eight CPUs, for the readers' benchmark.
 * Usage: make_trace protobuf|compact|events|text|json MEGABYTES >FILE
 */
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/wire_out.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPUS = 8, THREADS_FOR_EACH_CPU = 50, THREADS = CPUS * THREADS_FOR_EACH_CPU };
enum { FIRST_TID = 1000, THREADS_IN_A_PROCESS = 10, OPERATORS = 30, NAMES = 7 };
/* Perfetto drains the CPUs in turn, each into bundles of about a page. */
enum { BUNDLE_BYTES = 4096, ROW_BYTES = 8 };
#define DRAIN_PERIOD_NS (100 * NS_PER_MS)

enum kind { SWITCH, WAKING, MARKER, MEMORY };

struct happening {
    enum kind kind;
    int64_t time_ns, size;
    int cpu, tid, other, state;
    char text[64];
};

struct phone {
    struct random random;
    int64_t now_ns;
    int running[CPUS], woken[CPUS];
    int step; /* of the inference that is running */
    bool in_section[THREADS];
};

static uint64_t draw(struct phone *phone, uint64_t count)
{
    return random_next(&phone->random) % count;
}

static int process_of(int tid)
{
    return tid - (tid - FIRST_TID) % THREADS_IN_A_PROCESS;
}

static const char *name_of(int tid)
{
    static const char *const names[NAMES] = {
        "com.example.app", "worker",      "RenderThread", "binder:1000_2",
        "pool-1",          "kworker/u16", "logd"};
    return names[(size_t)(tid - FIRST_TID) % COUNT_OF(names)];
}

static int any_thread_of(struct phone *phone, int cpu)
{
    return FIRST_TID + cpu + CPUS * (int)draw(phone, THREADS_FOR_EACH_CPU);
}

/*
 * The first thread runs a model with operators on the CPU; the others mark sections of their own.
 */
static void write_marker(struct phone *phone, struct happening *next)
{
    bool begins;
    if (draw(phone, 2)) {
        next->tid = FIRST_TID;
        begins = phone->step == 0 || (phone->step % 2 == 1 && phone->step <= 2 * OPERATORS);
        if (phone->step == 0)
            snprintf(next->text, sizeof next->text, "B|%d|Invoke@0/0", FIRST_TID);
        else
            snprintf(next->text, sizeof next->text, "B|%d|CONV_2D@%d/0", FIRST_TID,
                     phone->step / 2);
        phone->step = (phone->step + 1) % (2 * OPERATORS + 2);
    } else {
        next->tid += next->tid == FIRST_TID;
        begins = phone->in_section[next->tid - FIRST_TID] ^= true;
        snprintf(next->text, sizeof next->text, "B|%d|Choreographer#doFrame %d",
                 process_of(next->tid), (int)draw(phone, 20));
    }
    if (!begins)
        snprintf(next->text, sizeof next->text, "E|%d", process_of(next->tid));
}

/* Of 100 events: 50 switches, 40 wakings, 8 markers and 2 of memory, each on a random CPU. */
static struct happening next_happening(struct phone *phone, bool only_markers)
{
    int cpu = (int)draw(phone, CPUS), dice = only_markers ? 90 : (int)draw(phone, 100);
    phone->now_ns += 1000 + (int64_t)draw(phone, 10000);
    struct happening next = {.time_ns = phone->now_ns, .cpu = cpu, .tid = phone->running[cpu]};
    if (dice < 50) {
        next.kind = SWITCH;
        next.state = draw(phone, 4) != 0;
        next.other = phone->woken[cpu] ? phone->woken[cpu] : any_thread_of(phone, cpu);
        phone->running[cpu] = next.other;
        phone->woken[cpu] = 0;
    } else if (dice < 90) {
        next.kind = WAKING;
        next.other = phone->woken[cpu] = any_thread_of(phone, cpu);
    } else if (dice < 98) {
        next.kind = MARKER;
        write_marker(phone, &next);
    } else {
        next.kind = MEMORY;
        next.size = (int64_t)(100 * MIB + draw(phone, MIB));
    }
    return next;
}

/* Gives the payload's field in its event. */
static uint32_t add_payload(struct buffer *out, const struct happening *next)
{
    if (next->kind == SWITCH) {
        wire_add_text(out, 1, name_of(next->tid));
        wire_add_number(out, 2, next->tid);
        wire_add_number(out, 3, 120);
        wire_add_number(out, 4, next->state);
        wire_add_text(out, 5, name_of(next->other));
        wire_add_number(out, 6, next->other);
        wire_add_number(out, 7, 120);
        return 4;
    }
    if (next->kind == WAKING) {
        wire_add_text(out, 1, name_of(next->other));
        wire_add_number(out, 2, next->other);
        wire_add_number(out, 3, 120);
        wire_add_number(out, 4, 1);
        wire_add_number(out, 5, next->cpu);
        return 20;
    }
    if (next->kind == MARKER) {
        wire_add_text(out, 2, next->text);
        return 3;
    }
    wire_add_number(out, 1, 1);
    wire_add_number(out, 2, next->size);
    return 313;
}

/* By their field numbers. The names are those of name_of(), in its order. */
enum { SWITCH_COLUMNS = 1, NAME_TABLE = 5, WAKING_COLUMNS = 7, COLUMNS = 12 };

struct compact {
    struct buffer columns[COLUMNS];
    int64_t last_ns[2];
    size_t rows;
};

struct protobuf_writer {
    bool is_compact;
    struct compact compacts[CPUS];
    struct buffer bundles[CPUS], drained[CPUS], packet, event, payload;
};

static void add_row(struct compact *compact, const struct happening *next)
{
    int64_t step_ns = next->time_ns - compact->last_ns[next->kind];
    int name = (next->other - FIRST_TID) % NAMES;
    const int64_t of_switch[] = {step_ns, next->state, next->other, 120, -1, name},
                  of_waking[] = {step_ns, next->other, next->cpu, 120, name, -1};
    const int64_t *row = next->kind == SWITCH ? of_switch : of_waking;
    size_t first = next->kind == SWITCH ? SWITCH_COLUMNS : WAKING_COLUMNS;
    for (size_t i = 0; i < COUNT_OF(of_switch); i++) {
        if (row[i] >= 0)
            wire_add_varint(&compact->columns[first + i], (uint64_t)row[i]);
    }
    compact->last_ns[next->kind] = next->time_ns;
    compact->rows++;
}

static void end_compact(struct protobuf_writer *writer, int cpu)
{
    struct compact *compact = &writer->compacts[cpu];
    for (int name = 0; name < NAMES; name++)
        wire_add_text(&writer->event, NAME_TABLE, name_of(FIRST_TID + name));
    for (uint32_t column = 0; column < COLUMNS; column++) {
        if (compact->columns[column].length > 0)
            wire_move_message(&writer->event, column, &compact->columns[column]);
    }
    wire_move_message(&writer->bundles[cpu], 4, &writer->event);
    compact->rows = 0;
    compact->last_ns[SWITCH] = compact->last_ns[WAKING] = 0;
}

static void end_bundle(struct protobuf_writer *writer, int cpu)
{
    if (writer->bundles[cpu].length == 0)
        return;
    if (writer->compacts[cpu].rows > 0)
        end_compact(writer, cpu);
    wire_move_message(&writer->packet, 1, &writer->bundles[cpu]);
    wire_add_number(&writer->packet, 10, 2);
    wire_move_message(&writer->drained[cpu], 1, &writer->packet);
}

static void add_process_tree(struct protobuf_writer *writer, struct buffer *out)
{
    for (int tid = FIRST_TID; tid < FIRST_TID + THREADS; tid++) {
        wire_add_number(&writer->payload, 1, tid);
        wire_add_number(&writer->payload, 3, process_of(tid));
        wire_move_message(&writer->event, 2, &writer->payload);
    }
    wire_move_message(&writer->packet, 2, &writer->event);
    wire_move_message(out, 1, &writer->packet);
}

static void add_protobuf(struct phone *phone, struct protobuf_writer *writer, struct buffer *out)
{
    for (int64_t end_ns = phone->now_ns + DRAIN_PERIOD_NS; phone->now_ns < end_ns;) {
        struct happening next = next_happening(phone, false);
        struct buffer *bundle = &writer->bundles[next.cpu];
        if (bundle->length == 0)
            wire_add_number(bundle, 1, next.cpu);
        if (writer->is_compact && (next.kind == SWITCH || next.kind == WAKING)) {
            add_row(&writer->compacts[next.cpu], &next);
        } else {
            wire_add_number(&writer->event, 1, next.time_ns);
            wire_add_number(&writer->event, 2, next.tid);
            wire_move_message(&writer->event, add_payload(&writer->payload, &next),
                              &writer->payload);
            wire_move_message(bundle, 2, &writer->event);
        }
        if (bundle->length + ROW_BYTES * writer->compacts[next.cpu].rows >= BUNDLE_BYTES)
            end_bundle(writer, next.cpu);
    }
    for (int cpu = 0; cpu < CPUS; cpu++) {
        end_bundle(writer, cpu);
        buffer_add(out, writer->drained[cpu].data, writer->drained[cpu].length);
        buffer_set_length(&writer->drained[cpu], 0);
    }
}

static void add_tracks(struct protobuf_writer *writer, struct buffer *out)
{
    for (int tid = FIRST_TID; tid < FIRST_TID + THREADS; tid++) {
        wire_add_number(&writer->payload, 1, process_of(tid));
        wire_add_number(&writer->payload, 2, tid);
        wire_add_number(&writer->event, 1, tid);
        wire_move_message(&writer->event, 4, &writer->payload);
        wire_move_message(&writer->packet, 60, &writer->event);
        wire_move_message(out, 1, &writer->packet);
    }
}

/* The markers alone, as track events with a sequence for each thread. */
static void add_track_event(struct phone *phone, struct protobuf_writer *writer, struct buffer *out)
{
    struct happening next = next_happening(phone, true);
    phone->running[next.cpu] = any_thread_of(phone, next.cpu);
    wire_add_number(&writer->event, 9, next.text[0] == 'B' ? 1 : 2);
    wire_add_number(&writer->event, 11, next.tid);
    if (next.text[0] == 'B')
        wire_add_text(&writer->event, 23, strrchr(next.text, '|') + 1);
    wire_add_number(&writer->packet, 8, next.time_ns);
    wire_add_number(&writer->packet, 10, next.tid);
    wire_move_message(&writer->packet, 11, &writer->event);
    wire_move_message(out, 1, &writer->packet);
}

static void add_line(struct phone *phone, struct buffer *out)
{
    struct happening next = next_happening(phone, false);
    buffer_printf(out, "%16s-%-5d (%5d) [%03d] d..2 %5" PRId64 ".%06" PRId64 ": ",
                  name_of(next.tid), next.tid, process_of(next.tid), next.cpu,
                  next.time_ns / NS_PER_S, next.time_ns % NS_PER_S / NS_PER_US);
    if (next.kind == SWITCH)
        buffer_printf(out,
                      "sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%c ==> "
                      "next_comm=%s next_pid=%d next_prio=120\n",
                      name_of(next.tid), next.tid, next.state ? 'S' : 'R', name_of(next.other),
                      next.other);
    else if (next.kind == WAKING)
        buffer_printf(out, "sched_waking: comm=%s pid=%d prio=120 target_cpu=%03d\n",
                      name_of(next.other), next.other, next.cpu);
    else if (next.kind == MARKER)
        buffer_printf(out, "tracing_mark_write: %s\n", next.text);
    else
        buffer_printf(out, "rss_stat: mm_id=%d curr=1 member=1 size=%" PRId64 "B\n",
                      process_of(next.tid), next.size);
}

/* Whole slices, each written when it ends, so that a parent comes after its children. */
static void add_json_event(struct phone *phone, struct buffer *out)
{
    static struct {
        struct happening open[2];
        size_t depth;
    } stacks[THREADS];
    struct happening next = next_happening(phone, true);
    phone->running[next.cpu] = any_thread_of(phone, next.cpu);
    size_t thread = (size_t)(next.tid - FIRST_TID);
    if (next.text[0] == 'B') {
        stacks[thread].open[stacks[thread].depth++] = next;
        return;
    }
    const struct happening *begin = &stacks[thread].open[--stacks[thread].depth];
    buffer_printf(out,
                  "{\"name\":\"%s\",\"cat\":\"app\",\"ph\":\"X\",\"ts\":%.3f,\"dur\":%.3f,\"pid\":%"
                  "d,\"tid\":%d},\n",
                  strrchr(begin->text, '|') + 1, (double)begin->time_ns / 1e3,
                  (double)(next.time_ns - begin->time_ns) / 1e3, process_of(next.tid), next.tid);
}

int main(int argc, char **argv)
{
    const char *format = argc == 3 ? argv[1] : "";
    bool is_compact = strcmp(format, "compact") == 0, as_events = strcmp(format, "events") == 0;
    bool as_protobuf = is_compact || strcmp(format, "protobuf") == 0,
         as_json = strcmp(format, "json") == 0;
    if (!as_protobuf && !as_events && !as_json && strcmp(format, "text") != 0) {
        fputs("usage: make_trace protobuf|compact|events|text|json MEGABYTES >FILE\n", stderr);
        return EXIT_FAILURE;
    }
    static struct phone phone = {.now_ns = 50000 * NS_PER_S};
    static struct protobuf_writer writer;
    static struct buffer out;
    writer.is_compact = is_compact;
    for (int cpu = 0; cpu < CPUS; cpu++)
        phone.running[cpu] = FIRST_TID + cpu;
    if (as_protobuf)
        add_process_tree(&writer, &out);
    else if (as_events)
        add_tracks(&writer, &out);
    else
        buffer_add_text(&out, as_json ? "{\"traceEvents\":[\n" : "# tracer: nop\n");
    for (double left = strtod(argv[2], NULL) * 1e6; left > 0; buffer_set_length(&out, 0)) {
        if (as_protobuf)
            add_protobuf(&phone, &writer, &out);
        else if (as_events)
            add_track_event(&phone, &writer, &out);
        else
            (as_json ? add_json_event : add_line)(&phone, &out);
        left -= (double)fwrite(buffer_text(&out), 1, out.length, stdout);
        if (ferror(stdout))
            return EXIT_FAILURE;
    }
    return fputs(as_json ? "{}]}\n" : "", stdout) < 0 || fclose(stdout) != 0;
}
