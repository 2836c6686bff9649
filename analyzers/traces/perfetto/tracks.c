/* Track descriptors, and the slices and counters on their tracks. */
#include "analyzers/traces/perfetto/state.h"
#include "base/clock.h"

#include <math.h>

enum { MOST_ANCESTORS = 16, UNIT_BYTES = 3 };

static struct track *add_track(struct perfetto *perfetto, uint64_t uuid)
{
    struct definitions *definitions = perfetto->definitions;
    if (definitions->tracks.count == MOST_TRACKS) {
        perfetto->reading->passed_limits |= LIMIT_TRACKS;
        return NULL;
    }
    map_put(&definitions->track_positions, uuid, (uint32_t)definitions->tracks.count);
    struct track *track = vector_push(&definitions->tracks);
    track->uuid = uuid;
    return track;
}

static inline struct track *find_track(struct perfetto *perfetto, uint64_t uuid)
{
    struct definitions *definitions = perfetto->definitions;
    uint32_t position = map_get(&definitions->track_positions, uuid);
    return position == MAP_MISSING ? add_track(perfetto, uuid)
                                   : &definitions->tracks.items[position];
}

void perfetto_describe_thread(struct perfetto *perfetto, const Pf__ThreadDescriptor *thread)
{
    emit(perfetto->reading->sink,
         (struct event){.kind = EVENT_THREAD,
                        .subject = (uint32_t)thread->tid,
                        .other = (uint32_t)thread->pid,
                        .name = perfetto_name(perfetto, thread->thread_name)});
}

void perfetto_describe_process(struct perfetto *perfetto, const Pf__ProcessDescriptor *process)
{
    emit(perfetto->reading->sink,
         (struct event){.kind = EVENT_PROCESS,
                        .subject = (uint32_t)process->pid,
                        .name = perfetto_name(perfetto, process->process_name)});
}

static void describe_counter(struct track *track, const Pf__TrackDescriptor *descriptor)
{
    const char *name = descriptor->name          ? descriptor->name
                       : descriptor->static_name ? descriptor->static_name
                                                 : "";
    if (strcmp(name, HOST_RUNNING_COUNTER) == 0)
        track->counter = COUNTER_RUNNING;
    else if (strcmp(name, HOST_WAITING_COUNTER) == 0)
        track->counter = COUNTER_WAITING;
    else if (descriptor->counter->unit == UNIT_BYTES &&
             (strcasestr(name, "rss") || strcasestr(name, "heap")))
        track->counter = COUNTER_MEMORY;
    track->incremental = descriptor->counter->is_incremental;
    track->multiplier =
        descriptor->counter->unit_multiplier ? descriptor->counter->unit_multiplier : 1;
}

void perfetto_describe_track(struct perfetto *perfetto, const Pf__TrackDescriptor *descriptor)
{
    struct track *track = find_track(perfetto, descriptor->uuid);
    if (!track)
        return;
    perfetto->reading->wants_second_pass |= track->used && !track->described;
    track->described = true;
    track->parent = descriptor->parent_uuid;
    if (descriptor->thread) {
        track->pid = (uint32_t)descriptor->thread->pid;
        track->tid = (uint32_t)descriptor->thread->tid;
        perfetto_describe_thread(perfetto, descriptor->thread);
    } else if (descriptor->process) {
        track->pid = (uint32_t)descriptor->process->pid;
        perfetto_describe_process(perfetto, descriptor->process);
    } else if (descriptor->counter) {
        describe_counter(track, descriptor);
    }
}

struct owner {
    uint32_t pid, tid;
};

static struct owner find_owner(struct perfetto *perfetto, uint64_t uuid)
{
    for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
        struct track *track = find_track(perfetto, uuid);
        if (!track)
            break;
        track->used = true;
        if (track->pid || track->tid || !track->parent)
            return (struct owner){track->pid, track->tid};
        uuid = track->parent;
    }
    return (struct owner){0};
}

static void read_counter(struct perfetto *perfetto, uint64_t uuid, int64_t time_ns,
                         const Pf__TrackEvent *event)
{
    struct owner owner = find_owner(perfetto, uuid);
    struct track *track = find_track(perfetto, uuid);
    if (!track || track->counter == COUNTER_UNUSED || !(fabs(event->double_counter_value) < 0x1p62))
        return;
    int64_t value =
        event->has_counter_value ? event->counter_value : (int64_t)event->double_counter_value;
    value = wrapping_product(value, track->multiplier);
    if (track->incremental)
        value = track->total = wrapping_sum(track->total, value);

    struct event out = {.kind = EVENT_MEMORY,
                        .detail = MEMORY_HEAP,
                        .time_ns = time_ns,
                        .subject = owner.pid,
                        .value = value};
    if (track->counter != COUNTER_MEMORY) {
        out.kind = track->counter == COUNTER_RUNNING ? EVENT_RUNNING_TOTAL : EVENT_WAITING_TOTAL;
        out.subject = owner.tid;
    }
    emit(perfetto->reading->sink, out);
}

static uint32_t event_name(struct perfetto *perfetto, const struct parsed_packet *packet)
{
    const Pf__TrackEvent *event = packet->decoded->track_event;
    if (packet->event_name.data)
        return names_add(perfetto->reading->names, packet->event_name);
    uint64_t iid =
        event->name_iid || !event->legacy_event ? event->name_iid : event->legacy_event->name_iid;
    uint32_t name = map_get(&packet->sequence->event_names, iid);
    return name == MAP_MISSING ? NAME_NONE : name;
}

/* False for what is no slice: an instant, a flow, a sample. */
static bool read_kind(const Pf__TrackEvent *event, struct event *out)
{
    int phase = event->legacy_event ? event->legacy_event->phase : 0;
    if (event->type == PERFETTO_SLICE_BEGIN || phase == 'B') {
        out->kind = EVENT_BEGIN;
    } else if (event->type == PERFETTO_SLICE_END || phase == 'E') {
        out->kind = EVENT_END;
    } else if (phase == 'X') {
        out->kind = EVENT_SLICE;
        out->value = wrapping_product(event->legacy_event->duration_us, NS_PER_US);
        return out->value >= 0 && out->value <= LATEST_TIME_NS;
    } else {
        return false;
    }
    return true;
}

/* A thread's own track goes by the thread's id, so that it meets its markers and its scheduling. */
static bool place_on_track(struct perfetto *perfetto, uint64_t uuid, struct event *out)
{
    struct track *track = find_track(perfetto, uuid);
    if (track && track->tid) {
        track->used = true;
        out->subject = track->tid;
        out->other = track->pid;
        return true;
    }
    out->other = find_owner(perfetto, uuid).pid;
    track = find_track(perfetto, uuid); /* which may have moved */
    if (track)
        out->subject = TRACK_NOT_A_THREAD | (uint32_t)(track - perfetto->definitions->tracks.items);
    return track != NULL;
}

void perfetto_read_track_event(struct perfetto *perfetto, const struct parsed_packet *packet)
{
    const struct sequence *sequence = packet->sequence;
    const Pf__TrackEvent *event = packet->decoded->track_event;
    int64_t time_ns = packet->time_ns;
    uint64_t uuid = event->has_track_uuid ? event->track_uuid : sequence->default_track;
    struct event out = {.time_ns = time_ns};
    if (event->type == PERFETTO_COUNTER)
        read_counter(perfetto, uuid, time_ns, event);
    if (!read_kind(event, &out))
        return;

    const Pf__TrackEvent__Legacy *legacy = event->legacy_event;
    if (legacy && legacy->has_tid_override) {
        out.subject = (uint32_t)legacy->tid_override;
        out.other = (uint32_t)legacy->pid_override;
    } else if (uuid == 0 && !event->has_track_uuid && sequence->tid) {
        out.subject = sequence->tid;
        out.other = sequence->pid;
    } else if (!place_on_track(perfetto, uuid, &out)) {
        return;
    }
    if (out.kind != EVENT_END)
        out.name = event_name(perfetto, packet);
    emit(perfetto->reading->sink, out);
}
