#include "analyzers/timeline/slices.h"

#include "analyzers/timeline/inferences.h"
#include "analyzers/timeline/threads.h"

__attribute__((noinline)) static struct name_state *classify_name(struct timeline *timeline,
                                                                  uint32_t name)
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

static inline struct name_state *state_of_name(struct timeline *timeline, uint32_t name)
{
    bool is_known =
        name < timeline->name_states.count && timeline->name_states.items[name].classified;
    return is_known ? &timeline->name_states.items[name] : classify_name(timeline, name);
}

static uint32_t operator_for(struct timeline *timeline, uint32_t name)
{
    struct name_state *state = state_of_name(timeline, name);
    if (state->op_index != NO_INDEX)
        return state->op_index;
    if (timeline->operators.count == MOST_OPERATORS) {
        timeline->passed_limits |= LIMIT_OPERATORS;
        return NO_INDEX;
    }
    state->op_index = (uint32_t)timeline->operators.count;
    vector_push(&timeline->operators)->name = name;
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
    /* NNAPI's call of its driver is part of the delegate's call, and no second partition. */
    if (parent && state_of_name(timeline, parent->name)->role == ROLE_PARTITION &&
        state_of_name(timeline, slice->name)->role == ROLE_PARTITION)
        return;
    clips_add(&timeline->clips, (struct mark){.kind = MARK_OPERATOR,
                                              .start_ns = slice->start_ns,
                                              .value = slice->end_ns,
                                              .subject = slice->op_index});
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

static void account_preparation(struct timeline *timeline, uint32_t track, enum slice_role role,
                                int64_t length_ns)
{
    struct thread *thread = &timeline->threads.items[track];
    bool is_late = thread->in_workload && timeline->inference_count > 0;
    thread->applied_a_delegate |= role == ROLE_DELEGATION;
    if (role == ROLE_ALLOCATION && is_late) {
        tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_REPLANS, 1);
        tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_REPLAN_NS, length_ns);
        return;
    }
    if (!is_late)
        accumulate(&thread->initialisation_ns, length_ns);
    size_t position;
    struct open_inference *around = inference_on(timeline, track, &position);
    if (around)
        accumulate(&around->preparation_ns, length_ns);
}

static void count_name(struct timeline *timeline, const struct thread *thread,
                       const struct open_slice *slice)
{
    struct name_state *name = state_of_name(timeline, slice->name);
    if (slice->end_ns > slice->start_ns && !(thread->id & TRACK_NOT_A_THREAD)) {
        name->count++;
        accumulate(&name->total_ns, slice->end_ns - slice->start_ns);
    }
}

/* Only the gaps inside Invoke are a delegate's work; the rest of a user's section is the app's. */
static void bound_gaps(struct timeline *timeline, uint32_t track, size_t depth, bool at_start)
{
    const struct thread *thread = &timeline->threads.items[track];
    const struct open_slice *slice = &thread->slices.items[depth];
    size_t position;
    struct open_inference *inference = inference_on(timeline, track, &position);
    if (!inference || slice->is_inference || enclosing_operator(thread, depth))
        return;
    if (at_start)
        inference->busy_until_ns = slice->start_ns;
    else
        inference->invoke_end_ns = slice->end_ns;
}

/* Called once the slice's length is known: at its end, or at once for a whole slice. */
static void account(struct timeline *timeline, uint32_t track, size_t depth)
{
    struct thread *thread = &timeline->threads.items[track];
    const struct open_slice *slice = &thread->slices.items[depth];
    enum slice_role role = state_of_name(timeline, slice->name)->role;
    count_name(timeline, thread, slice);
    if (state_of_name(timeline, slice->name)->is_invoke)
        bound_gaps(timeline, track, depth, false);
    thread->inference_count += slice->is_inference;
    if (slice->op_index != NO_INDEX && timeline->open_inferences.count > 0)
        account_operator(timeline, track, slice, enclosing_operator(thread, depth));
    if (role != ROLE_INITIALISATION && role != ROLE_DELEGATION && role != ROLE_ALLOCATION)
        return;
    /* Nested ones are already in the time of the outermost. */
    if (is_in_initialisation(timeline, thread, depth))
        thread->applied_a_delegate |= role == ROLE_DELEGATION;
    else
        account_preparation(timeline, track, role, slice->end_ns - slice->start_ns);
}

/* Slices that were left open inside one that ended stop with it, and stay out of all timings. */
static void cut_short(struct timeline *timeline, uint32_t track, size_t depth, int64_t end_ns)
{
    struct thread *thread = &timeline->threads.items[track];
    for (size_t position; thread->slices.count > depth; thread->slices.count--) {
        struct open_slice *slice = &thread->slices.items[thread->slices.count - 1];
        if (slice->end_ns != INT64_MAX)
            continue;
        slice->end_ns = end_ns;
        count_name(timeline, thread, slice);
        timeline->unfinished_slices++;
        if (slice->is_inference && inference_on(timeline, track, &position))
            inferences_abandon(timeline, position, timeline->last_ns);
    }
}

/* A whole slice has no end event, so it leaves the stack when the track's next event comes. */
static inline void drop_ended_slices(struct timeline *timeline, uint32_t track, int64_t now_ns)
{
    struct thread *thread = &timeline->threads.items[track];
    for (size_t depth = thread->slices.count; thread->has_whole_slices && depth-- > 0;) {
        int64_t end_ns = thread->slices.items[depth].end_ns;
        bool is_top = depth + 1 == thread->slices.count;
        if (is_top && end_ns <= now_ns)
            thread->slices.count = depth;
        else if (end_ns < now_ns)
            cut_short(timeline, track, depth, end_ns);
        else if (end_ns != INT64_MAX && (is_top || end_ns > now_ns))
            break;
    }
}

static void begin_async_inference(struct timeline *timeline, uint32_t pid, int64_t key,
                                  int64_t now_ns)
{
    uint32_t process = threads_position(timeline, pid);
    if (process == NO_INDEX)
        return;
    timeline->threads.items[process].inference_count++;
    inferences_begin(
        timeline,
        (struct open_inference){
            .track = NO_INDEX, .async_key = key, .start_ns = now_ns, .end_ns = INT64_MAX},
        pid);
}

static bool find_async_inference(const struct timeline *timeline, int64_t key, size_t *position)
{
    for (*position = 0; *position < timeline->open_inferences.count; ++*position) {
        const struct open_inference *inference = &timeline->open_inferences.items[*position];
        if (inference->track == NO_INDEX && inference->async_key == key)
            return true;
    }
    return false;
}

static void end_async_inference(struct timeline *timeline, int64_t key, int64_t now_ns)
{
    size_t position;
    if (find_async_inference(timeline, key, &position))
        inferences_end(timeline, position, now_ns);
}

static size_t depth_of_inference(const struct thread *thread)
{
    size_t depth = 0;
    while (depth < thread->slices.count && !thread->slices.items[depth].is_inference)
        depth++;
    return depth;
}

/* NNAPI's benchmark submits from a helper thread, inside an inference of its own. */
static void note_submission(struct timeline *timeline, uint32_t track, int64_t now_ns)
{
    const struct thread *thread = &timeline->threads.items[track];
    bool is_inside = depth_of_inference(thread) < thread->slices.count ||
                     (thread->in_workload && timeline->open_inferences.count > 0 &&
                      timeline->open_inferences.items[0].track != NO_INDEX);
    if (!is_inside)
        begin_async_inference(timeline, process_of(thread), process_of(thread), now_ns);
}

/* No inference runs inside itself, so an open one of the same name has lost its end. */
static bool starts_an_inference(struct timeline *timeline, uint32_t track,
                                const struct event *event)
{
    struct thread *thread = &timeline->threads.items[track];
    size_t depth = depth_of_inference(thread), position;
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

/*
 * A full stack doubles, up to a limit. Other programs may never end their slices, so passing it
 * counts as damage only for a slice that has a role in an inference.
 */
static bool may_grow_stack(struct timeline *timeline, const struct thread *thread, uint32_t name)
{
    size_t depth = thread->slices.count;
    if (depth < DEEPEST_SLICE && timeline->stacked_slices + depth <= MOST_STACKED_SLICES) {
        timeline->stacked_slices += depth;
        return true;
    }
    if (state_of_name(timeline, name)->role != ROLE_NONE)
        timeline->passed_limits |= depth < DEEPEST_SLICE ? LIMIT_STACKED_SLICES : LIMIT_DEPTH;
    return false;
}

void slices_begin(struct timeline *timeline, const struct event *event)
{
    uint32_t track = threads_position(timeline, event->subject);
    if (track == NO_INDEX)
        return;
    /*
     * A marker's process id is whatever its writer put there, so it may not override the kernel's.
     */
    struct thread *thread = &timeline->threads.items[track];
    if (thread->pid == 0)
        threads_set_process(timeline, track, event->other);
    drop_ended_slices(timeline, track, event->time_ns);
    thread->has_whole_slices |= event->kind == EVENT_SLICE;
    if (thread->slices.count == thread->slices.capacity &&
        !may_grow_stack(timeline, thread, event->name)) {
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
    if (thread->slices.count < thread->slices.capacity)
        thread->slices.items[thread->slices.count++] = slice;
    else
        *vector_push(&thread->slices) = slice;

    if (slice.is_inference)
        inferences_begin(timeline,
                         (struct open_inference){
                             .track = track, .start_ns = slice.start_ns, .end_ns = slice.end_ns},
                         process_of(thread));
    timeline->saw_tflite_inference |= name.is_invoke && thread->in_workload;
    if (name.is_invoke)
        bound_gaps(timeline, track, thread->slices.count - 1, true);
    if (event->kind == EVENT_SLICE) {
        timeline->slices_reach_ns =
            MAX(timeline->slices_reach_ns, wrapping_difference(slice.end_ns, timeline->first_ns));
        account(timeline, track, thread->slices.count - 1);
    } else if (name.role == ROLE_SUBMISSION) {
        note_submission(timeline, track, event->time_ns);
    }
}

static bool is_ended_by(const struct open_slice *slice, const struct event *end)
{
    return slice->end_ns == INT64_MAX &&
           (end->name == NAME_NONE || slice->name == NAME_NONE || end->name == slice->name);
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
    drop_ended_slices(timeline, track, event->time_ns);
    size_t depth = thread->slices.count, position;
    while (depth > 0 && !is_ended_by(&thread->slices.items[depth - 1], event))
        depth--;
    if (depth-- == 0) {
        timeline->stray_ends++;
        return;
    }
    cut_short(timeline, track, depth + 1, event->time_ns);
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
    else if (state_of_name(timeline, slice->name)->role == ROLE_COLLECTION)
        end_async_inference(timeline, process_of(thread), event->time_ns);
}

/* Async slices need not nest, and matter only as the user's marks around an inference. */
void slices_async(struct timeline *timeline, const struct event *event)
{
    if (event->kind == EVENT_ASYNC_END) {
        end_async_inference(timeline, event->value, event->time_ns);
        return;
    }
    if (state_of_name(timeline, event->name)->role != ROLE_INFERENCE)
        return;
    /* No two that overlap share a key, so an open one with this key has lost its end. */
    size_t position;
    if (find_async_inference(timeline, event->value, &position)) {
        timeline->unfinished_slices++;
        timeline->broken_inferences++;
        inferences_abandon(timeline, position, event->time_ns);
    }
    begin_async_inference(timeline, event->other, event->value, event->time_ns);
}

void slices_finish(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        for (size_t depth = 0; depth < thread->slices.count; depth++)
            timeline->unfinished_slices += thread->slices.items[depth].end_ns == INT64_MAX;
    }
}
