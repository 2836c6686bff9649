/* A process in a container describes itself by the ids it sees, and the kernel knows it by others.
 */
#include "analyzers/traces/perfetto/state.h"

/* Above every real id, so that a thread missing from the process tree collides with no other. */
enum { UNRESOLVED = 1 << 23 };

static void add_id(struct perfetto *perfetto, int32_t pid, int32_t inner_id, int32_t id)
{
    struct map *ids = &perfetto->definitions->outer_ids;
    uint64_t key = map_pair_key((uint32_t)pid, (uint32_t)inner_id);
    if (id <= 0 || map_get(ids, key) == (uint32_t)id)
        return;
    if (ids->count == MOST_TRACKS) {
        perfetto->reading->passed_limits |= LIMIT_TRACKS;
        return;
    }
    map_put(ids, key, (uint32_t)id);
    perfetto->reading->wants_second_pass |= perfetto->saw_inner_ids;
}

void perfetto_note_namespaces(struct perfetto *perfetto, const Pf__ProcessTree *tree)
{
    for (size_t i = 0; i < tree->n_processes; i++) {
        const Pf__ProcessTree__Process *process = tree->processes[i];
        if (process->n_nspid > 0)
            add_id(perfetto, process->pid, process->nspid[process->n_nspid - 1], process->pid);
    }
    for (size_t i = 0; i < tree->n_threads; i++) {
        const Pf__ProcessTree__Thread *thread = tree->threads[i];
        if (thread->n_nstid > 0)
            add_id(perfetto, thread->tgid, thread->nstid[thread->n_nstid - 1], thread->tid);
    }
}

static void translate(struct perfetto *perfetto, int32_t writer, int32_t *pid, int64_t *tid)
{
    const struct map *ids = &perfetto->definitions->outer_ids;
    perfetto->saw_inner_ids |= writer != *pid;
    if (map_get(ids, map_pair_key((uint32_t)writer, (uint32_t)*pid)) != (uint32_t)writer)
        return;
    *pid = writer;
    if (!tid)
        return;
    uint32_t outer = map_get(ids, map_pair_key((uint32_t)writer, (uint32_t)*tid));
    *tid = outer == MAP_MISSING ? *tid | UNRESOLVED : outer;
}

void perfetto_use_outer_ids(struct perfetto *perfetto, Pf__Packet *packet)
{
    const Pf__TrackDescriptor *track = packet->track_descriptor;
    Pf__ThreadDescriptor *thread = track ? track->thread : packet->thread_descriptor;
    Pf__ProcessDescriptor *process = track ? track->process : packet->process_descriptor;
    if (packet->trusted_pid > 0 && thread)
        translate(perfetto, packet->trusted_pid, &thread->pid, &thread->tid);
    if (packet->trusted_pid > 0 && process)
        translate(perfetto, packet->trusted_pid, &process->pid, NULL);
}
