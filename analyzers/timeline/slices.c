/* Each track's stack of slices, and what the slices that have a meaning add to an inference. */
#include "analyzers/timeline/timeline.h"

static struct name_state *state_of_name(struct timeline *timeline, uint32_t name)
{
    while (timeline->name_states.count <= name)
        vector_push(&timeline->name_states)->op_index = NO_INDEX;
    struct name_state *state = &timeline->name_states.items[name];
    if (!state->classified) {
        struct meaning meaning =
            meaning_of(names_text(timeline->names, name), &timeline->options->patterns);
        state->role = (uint8_t)meaning.role;
        state->from_tflite = meaning.from_tflite;
        state->is_invoke = meaning.is_invoke;
        state->classified = true;
    }
    return state;
}

static uint32_t operator_for(struct timeline *timeline, uint32_t name)
{
    struct name_state *state = state_of_name(timeline, name);
    if (state->op_index == NO_INDEX && timeline->operators.count < MOST_OPERATORS) {
        state->op_index = (uint32_t)timeline->operators.count;
        vector_push(&timeline->operators)->name = name;
    }
    return state->op_index;
}

static struct open_inference *inference_on(struct timeline *timeline, uint32_t track,
                                           size_t *position)
{
    for (*position = 0; *position < timeline->open_inferences.count; ++*position) {
        if (timeline->open_inferences.items[*position].track == track)
            return &timeline->open_inferences.items[*position];
    }
    return NULL;
}

/* The innermost open operator, partition or kernel among the first `depth` slices. */
static const struct open_slice *enclosing_operator(const struct thread *thread, size_t depth)
{
    while (depth-- > 0) {
        if (thread->slices.items[depth].op_index != NO_INDEX)
            return &thread->slices.items[depth];
    }
    return NULL;
}

static void account_operator(struct timeline *timeline, uint32_t track,
                             const struct open_slice *slice, const struct open_slice *parent)
{
    int64_t length_ns = slice->end_ns - slice->start_ns;
    inferences_add_pending(timeline, slice->op_index, OPERATOR_NS, length_ns);
    inferences_add_pending(timeline, slice->op_index, OPERATOR_CALLS, 1);
    /* A partition's time is all of its call. An operator's leaves out the subgraph that it runs. */
    if (parent && state_of_name(timeline, parent->name)->role == ROLE_OPERATOR)
        inferences_add_pending(timeline, parent->op_index, OPERATOR_NS, -length_ns);

    size_t position;
    struct open_inference *inference = parent ? NULL : inference_on(timeline, track, &position);
    if (inference && slice->start_ns >= inference->busy_until_ns) {
        inferences_add_pending(timeline, slice->op_index, OPERATOR_GAP_NS,
                               wrapping_difference(slice->start_ns, inference->busy_until_ns));
        inference->busy_until_ns = slice->end_ns;
    }
}

static bool is_in_initialisation(struct timeline *timeline, const struct thread *thread,
                                 size_t depth)
{
    while (depth-- > 0) {
        enum slice_role role = state_of_name(timeline, thread->slices.items[depth].name)->role;
        if (role == ROLE_INITIALISATION || role == ROLE_DELEGATION || role == ROLE_ALLOCATION)
            return true;
    }
    return false;
}

static void account_preparation(struct timeline *timeline, struct thread *thread,
                                enum slice_role role, int64_t length_ns)
{
    thread->applied_a_delegate |= role == ROLE_DELEGATION;
    if (role == ROLE_ALLOCATION && thread->in_workload && timeline->inference_count > 0) {
        tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_REPLANS, 1);
        tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_REPLAN_NS, length_ns);
    } else if (!thread->in_workload || timeline->inference_count == 0) {
        accumulate(&thread->initialisation_ns, length_ns);
    }
}

/* Called once the slice's length is known: at its end, or at once for a whole slice. */
static void account(struct timeline *timeline, uint32_t track, size_t depth)
{
    struct thread *thread = &timeline->threads.items[track];
    const struct open_slice *slice = &thread->slices.items[depth];
    struct name_state *name = state_of_name(timeline, slice->name);
    enum slice_role role = name->role;
    int64_t length_ns = slice->end_ns - slice->start_ns;
    if (length_ns > 0 && !(thread->id & TRACK_NOT_A_THREAD)) {
        name->count++;
        accumulate(&name->total_ns, length_ns);
    }
    thread->inference_count += slice->is_inference;
    if (slice->op_index != NO_INDEX && timeline->open_inferences.count > 0)
        account_operator(timeline, track, slice, enclosing_operator(thread, depth));
    if (role != ROLE_INITIALISATION && role != ROLE_DELEGATION && role != ROLE_ALLOCATION)
        return;
    /* Nested ones are already in the time of the outermost. */
    if (is_in_initialisation(timeline, thread, depth))
        thread->applied_a_delegate |= role == ROLE_DELEGATION;
    else
        account_preparation(timeline, thread, role, length_ns);
}

static void drop_ended_slices(struct thread *thread, int64_t now_ns)
{
    while (thread->slices.count > 0 &&
           thread->slices.items[thread->slices.count - 1].end_ns <= now_ns)
        thread->slices.count--;
}

/* No inference runs inside itself, so an open one of the same name has lost its end. */
static bool starts_an_inference(struct timeline *timeline, uint32_t track,
                                const struct event *event)
{
    struct thread *thread = &timeline->threads.items[track];
    size_t depth = 0, position;
    while (depth < thread->slices.count && !thread->slices.items[depth].is_inference)
        depth++;
    if (depth == thread->slices.count)
        return true;
    if (thread->slices.items[depth].name != event->name ||
        thread->slices.items[depth].end_ns != INT64_MAX)
        return false;
    timeline->unfinished_slices += thread->slices.count - depth;
    thread->slices.count = depth;
    if (inference_on(timeline, track, &position)) {
        timeline->broken_inferences++;
        inferences_abandon(timeline, position, event->time_ns);
    }
    return true;
}

void slices_begin(struct timeline *timeline, const struct event *event)
{
    uint32_t track = threads_position(timeline, event->subject);
    if (track == NO_INDEX)
        return;
    /* A marker's process is only the writer's word, which may not override the system's. */
    struct thread *thread = &timeline->threads.items[track];
    if (thread->pid == 0)
        threads_set_process(timeline, track, event->other);
    drop_ended_slices(thread, event->time_ns);
    if (thread->slices.count == DEEPEST_SLICE) {
        thread->slices_too_deep += event->kind == EVENT_BEGIN;
        timeline->unfinished_slices++;
        return;
    }

    const struct name_state name = *state_of_name(timeline, event->name);
    struct open_slice slice = {.start_ns = event->time_ns,
                               .name = event->name,
                               .op_index = NO_INDEX,
                               .end_ns = event->kind == EVENT_SLICE ? event->time_ns + event->value
                                                                    : INT64_MAX};
    bool is_part =
        name.role == ROLE_OPERATOR || name.role == ROLE_PARTITION || name.role == ROLE_KERNEL;
    /* An accelerator's own tracks belong to no process of ours. TFLite's slices always do. */
    if (is_part && timeline->open_inferences.count > 0 &&
        (thread->in_workload || !name.from_tflite)) {
        slice.op_index = operator_for(timeline, event->name);
        timeline->current_operator = slice;
    }
    slice.is_inference = name.role == ROLE_INFERENCE && starts_an_inference(timeline, track, event);
    *vector_push(&thread->slices) = slice;

    if (slice.is_inference)
        inferences_begin(timeline,
                         (struct open_inference){
                             .track = track, .start_ns = slice.start_ns, .end_ns = slice.end_ns},
                         process_of(thread));
    timeline->saw_tflite_inference |= name.is_invoke && thread->in_workload;
    if (event->kind == EVENT_SLICE)
        account(timeline, track, thread->slices.count - 1);
}

void slices_end(struct timeline *timeline, const struct event *event)
{
    uint32_t track = threads_position(timeline, event->subject);
    if (track == NO_INDEX)
        return;
    struct thread *thread = &timeline->threads.items[track];
    if (thread->slices_too_deep > 0) {
        thread->slices_too_deep--;
        return;
    }
    /* A recording can start inside a slice, so an end with no beginning is no damage. */
    size_t depth = thread->slices.count, position;
    while (depth > 0 && thread->slices.items[depth - 1].end_ns != INT64_MAX)
        depth--;
    if (depth-- == 0)
        return;
    struct open_slice *slice = &thread->slices.items[depth];
    slice->end_ns = event->time_ns;
    account(timeline, track, depth);
    thread->slices.count = depth;

    if (slice->op_index != NO_INDEX) {
        const struct open_slice *parent = enclosing_operator(thread, depth);
        timeline->current_operator = parent ? *parent : (struct open_slice){.op_index = NO_INDEX};
    }
    if (slice->is_inference && inference_on(timeline, track, &position))
        inferences_end(timeline, position, event->time_ns);
}

/* Async slices need not nest, and matter only as the user's marks around an inference. */
void slices_async(struct timeline *timeline, const struct event *event)
{
    if (event->kind == EVENT_ASYNC_BEGIN) {
        uint32_t process = state_of_name(timeline, event->name)->role == ROLE_INFERENCE
                               ? threads_position(timeline, event->other)
                               : NO_INDEX;
        if (process == NO_INDEX)
            return;
        timeline->threads.items[process].inference_count++;
        inferences_begin(timeline,
                         (struct open_inference){.track = NO_INDEX,
                                                 .async_key = event->value,
                                                 .start_ns = event->time_ns,
                                                 .end_ns = INT64_MAX},
                         event->other);
        return;
    }
    for (size_t i = 0; i < timeline->open_inferences.count; i++) {
        const struct open_inference *inference = &timeline->open_inferences.items[i];
        if (inference->track == NO_INDEX && inference->async_key == event->value) {
            inferences_end(timeline, i, event->time_ns);
            return;
        }
    }
}

void slices_finish(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        for (size_t depth = 0; depth < thread->slices.count; depth++)
            timeline->unfinished_slices += thread->slices.items[depth].end_ns == INT64_MAX;
    }
}
