/* The events of an edge as packets. Their sequence is their own, and needs no state. */
#include "analyzers/trim/perfetto/state.h"

#include <stdlib.h>

enum { EDGE_SEQUENCE = 0x70670002 };

/* Fields are given by number, with their names beside them. */
struct builder {
    const struct packets *packets;
    const struct event *event;
    const char *name;
    struct buffer inner, message, packet, *out;
};

static void finish_packet(struct builder *builder, enum packet_field payload)
{
    wire_move_message(&builder->packet, payload, &builder->message);
    wire_add_number(&builder->packet, PACKET_SEQUENCE, EDGE_SEQUENCE);
    wire_move_message(builder->out, TRACE_PACKET, &builder->packet);
}

static const struct definitions *definitions_of(const struct builder *builder)
{
    return builder->packets->cutter->reading->memory;
}

static void finish_timed_packet(struct builder *builder, enum packet_field payload)
{
    uint32_t clock = definitions_of(builder)->stand_in_clock;
    wire_add_number(&builder->packet, PACKET_TIME, builder->event->time_ns);
    wire_add_number(&builder->packet, PACKET_TIME_CLOCK, clock ? clock : CLOCK_ID_BOOTTIME);
    finish_packet(builder, payload);
}

/* `inner` holds the payload. */
static void finish_kernel_event(struct builder *builder, enum payload kind, uint32_t tid)
{
    struct buffer event = {0};
    wire_add_number(&event, EVENT_FIELD_TIME, builder->event->time_ns);
    wire_add_number(&event, EVENT_FIELD_TID, tid);
    wire_move_message(&event, kind, &builder->inner);
    wire_add_number(&builder->message, BUNDLE_CPU, builder->event->cpu);
    wire_move_message(&builder->message, BUNDLE_EVENT, &event);
    buffer_release(&event);
    finish_packet(builder, PACKET_FTRACE);
}

/* A name, an id and a priority, in three fields from `first` on. */
static void add_task(struct builder *builder, uint32_t first, uint32_t tid)
{
    wire_add_text(&builder->inner, first, edges_thread_name(builder->packets->cutter->edges, tid));
    wire_add_number(&builder->inner, first + 1, tid);
    wire_add_number(&builder->inner, first + 2, KERNEL_USUAL_PRIORITY);
}

static void add_scheduling(struct builder *builder)
{
    const struct event *event = builder->event;
    add_task(builder, 1, event->subject);
    if (event->kind == EVENT_WAKE) {
        wire_add_number(&builder->inner, 5, event->cpu); /* target_cpu */
        finish_kernel_event(builder, SCHED_WAKING, 0);
        return;
    }
    wire_add_number(&builder->inner, 4, /* prev_state */
                    event->detail == LEAVES_ASLEEP ? KERNEL_STATE_SLEEPING : KERNEL_STATE_RUNNABLE);
    add_task(builder, 5, event->other);
    finish_kernel_event(builder, SCHED_SWITCH, event->subject);
}

static void add_marker(struct builder *builder)
{
    const struct event *event = builder->event;
    char *text = event->kind == EVENT_BEGIN ? xprintf("B|%u|%s\n", event->other, builder->name)
                                            : xprintf("E|%u\n", event->other);
    wire_add_text(&builder->inner, 2, text); /* buf */
    free(text);
    finish_kernel_event(builder, PRINT, event->subject);
}

static void add_kernel_level(struct builder *builder)
{
    const struct event *event = builder->event;
    if (event->kind == EVENT_FREQUENCY) {
        wire_add_number(&builder->inner, 1, event->value); /* state */
        wire_add_number(&builder->inner, 2, event->cpu);   /* cpu_id */
        finish_kernel_event(builder, CPU_FREQUENCY, 0);
        return;
    }
    wire_add_number(&builder->inner, 1, event->detail); /* member */
    wire_add_number(&builder->inner, 2, event->value);  /* size */
    if (event->other) {
        wire_add_number(&builder->inner, 3, 1);            /* curr */
        wire_add_number(&builder->inner, 4, event->other); /* mm_id */
    }
    finish_kernel_event(builder, RSS_STAT, event->subject);
}

static void add_identity(struct builder *builder)
{
    const struct event *event = builder->event;
    bool is_process = event->kind == EVENT_PROCESS;
    /* Perfetto's trace processor would give a main thread's new name to its process too. */
    bool is_main_thread = !is_process && event->subject == event->other;
    if (!is_process && !is_main_thread && *builder->name) {
        wire_add_number(&builder->inner, 1, event->subject); /* pid */
        wire_add_text(&builder->inner, 3, builder->name);    /* newcomm */
        finish_kernel_event(builder, TASK_RENAME, event->subject);
    }
    if (!event->other)
        return;
    wire_add_number(&builder->inner, 1, event->subject);                /* pid, or tid */
    wire_add_number(&builder->inner, is_process ? 2 : 3, event->other); /* ppid, or tgid */
    if (is_process)
        wire_add_text(&builder->inner, 3, builder->name); /* cmdline */
    /* It also cuts a lone argument at its first space. */
    if (is_process && strchr(builder->name, ' '))
        wire_add_text(&builder->inner, 3, "");
    if (is_main_thread && *builder->name)
        wire_add_text(&builder->inner, 2, builder->name); /* name */
    wire_move_message(&builder->message, is_process ? 1 : 2, &builder->inner);
    finish_packet(builder, PACKET_PROCESS_TREE);
}

static void add_statistic(struct builder *builder)
{
    enum { PID = 1, PROCESSES = 1, USER_TIME = 21 };
    static const uint8_t fields[MEMORY_KIND_COUNT] = {
        [MEMORY_RESIDENT] = 3, [MEMORY_ANONYMOUS] = 4, [MEMORY_FILE] = 5,
        [MEMORY_SHARED] = 6,   [MEMORY_SWAPPED] = 7,   [MEMORY_LIFETIME_PEAK] = 9};
    const struct event *event = builder->event;
    bool is_time = event->kind == EVENT_CPU_TIME;
    /* The heap's dumps are kept themselves. */
    if (!is_time && (event->kind != EVENT_MEMORY || !fields[event->detail]))
        return;
    wire_add_number(&builder->inner, PID, event->subject);
    wire_add_number(&builder->inner, is_time ? USER_TIME : fields[event->detail],
                    is_time ? event->value : event->value / (int64_t)KIB);
    wire_move_message(&builder->message, PROCESSES, &builder->inner);
    finish_timed_packet(builder, PACKET_PROCESS_STATS);
}

enum { TRACK_LEGACY = 6, TRACK_TYPE = 9, TRACK_UUID = 11, TRACK_NAME = 23, TRACK_VALUE = 30 };

/* Whole slices, and those that name a thread and no track, exist only in the older form. */
static void add_slice(struct builder *builder, const struct track *track)
{
    enum { PHASE = 2, DURATION_US = 3, PID = 18, TID = 19 };
    const struct event *event = builder->event;
    if (event->kind != EVENT_END)
        wire_add_text(&builder->message, TRACK_NAME, builder->name);
    if (track) {
        wire_add_number(&builder->message, TRACK_UUID, (int64_t)track->uuid);
    } else {
        wire_add_number(&builder->inner, PID, event->other);
        wire_add_number(&builder->inner, TID, event->subject);
    }
    if (event->kind == EVENT_SLICE) {
        wire_add_number(&builder->inner, PHASE, 'X');
        wire_add_number(&builder->inner, DURATION_US, event->value / NS_PER_US);
    } else if (track) {
        wire_add_number(&builder->message, TRACK_TYPE,
                        event->kind == EVENT_BEGIN ? PERFETTO_SLICE_BEGIN : PERFETTO_SLICE_END);
    } else {
        wire_add_number(&builder->inner, PHASE, event->kind == EVENT_BEGIN ? 'B' : 'E');
    }
    if (builder->inner.length > 0)
        wire_move_message(&builder->message, TRACK_LEGACY, &builder->inner);
    finish_timed_packet(builder, PACKET_TRACK_EVENT);
}

/* An incremental counter is set right by its next value. */
static void add_counter(struct builder *builder, const struct track *track)
{
    int64_t value = builder->event->value;
    if (track->incremental || track->multiplier <= 0)
        return;
    wire_add_number(&builder->message, TRACK_TYPE, PERFETTO_COUNTER);
    wire_add_number(&builder->message, TRACK_UUID, (int64_t)track->uuid);
    wire_add_number(&builder->message, TRACK_VALUE, value / track->multiplier);
    finish_timed_packet(builder, PACKET_TRACK_EVENT);
}

static void build(struct builder *builder)
{
    const struct event *event = builder->event;
    const struct track *track =
        event->cpu == HAS_ORIGIN ? &definitions_of(builder)->tracks.items[event->other] : NULL;
    switch (event->kind) {
    case EVENT_SWITCH:
    case EVENT_WAKE:
        add_scheduling(builder);
        break;
    case EVENT_BEGIN:
    case EVENT_END:
    case EVENT_SLICE:
        if (event->from_kernel)
            add_marker(builder);
        else
            add_slice(builder, track);
        break;
    case EVENT_FREQUENCY:
    case EVENT_THREAD_MEMORY:
        add_kernel_level(builder);
        break;
    case EVENT_THREAD:
    case EVENT_PROCESS:
        add_identity(builder);
        break;
    case EVENT_LOSS:
        wire_add_number(&builder->message, BUNDLE_CPU, event->cpu);
        wire_add_number(&builder->message, BUNDLE_LOST, true);
        finish_packet(builder, PACKET_FTRACE);
        break;
    default:
        if (track)
            add_counter(builder, track);
        else
            add_statistic(builder);
    }
}

static void builder_release(struct builder *builder)
{
    buffer_release(&builder->inner);
    buffer_release(&builder->message);
    buffer_release(&builder->packet);
}

void packets_restate(void *context, const struct event *event, struct buffer *out)
{
    const struct packets *packets = context;
    struct builder builder = {.packets = packets,
                              .event = event,
                              .name = names_text(packets->cutter->reading->names, event->name),
                              .out = out};
    build(&builder);
    builder_release(&builder);
}

/* The Perfetto UI caches traces by this, so an excerpt must not share the original's. */
void packets_add_uuid(struct packets *packets, struct buffer *out)
{
    const stretch_list *stretches = packets->cutter->options->stretches;
    struct builder builder = {.packets = packets, .out = out};
    uint64_t cuts = hash_bytes(
        (struct span){(const char *)stretches->items, stretches->count * sizeof *stretches->items});
    wire_add_number(&builder.message, 1, EXCERPT_UUID_HALF);               /* msb */
    wire_add_number(&builder.message, 2, (int64_t)(packets->hash ^ cuts)); /* lsb */
    finish_packet(&builder, PACKET_UUID);
    builder_release(&builder);
}
