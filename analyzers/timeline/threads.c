#include "analyzers/timeline/threads.h"

#include "analyzers/timeline/accounting.h"
#include "base/file.h"
#include "formats/perfetto.h"

enum { MOST_ANCESTORS = 32 };

const struct thread *threads_find(const struct timeline *timeline, uint32_t id)
{
    uint32_t position = map_get(&timeline->thread_positions, id);
    return position == MAP_MISSING ? NULL : &timeline->threads.items[position];
}

const char *threads_process_name(const struct timeline *timeline, uint32_t pid)
{
    const struct thread *main_thread = threads_find(timeline, pid);
    if (!main_thread)
        return "";
    return names_text(timeline->names,
                      main_thread->process_name ? main_thread->process_name : main_thread->name);
}

bool threads_process_is_wanted(const struct timeline *timeline, uint32_t pid)
{
    enum { KERNEL_NAME_LENGTH = 15 };
    const char *wanted = timeline->options->process, *name = threads_process_name(timeline, pid);
    if (!wanted)
        return true;
    struct span digits = span_of(wanted);
    int64_t number;
    if (span_take_integer(&digits, &number) && digits.length == 0)
        return number == pid;
    /* The kernel keeps 15 bytes of a name: the end of an app's, and the start of a program's. */
    bool cut_short =
        strlen(name) == KERNEL_NAME_LENGTH &&
        (span_ends_with(span_of(wanted), name) || span_starts_with(span_of(wanted), name));
    return cut_short || strcmp(wanted, name) == 0 || strcmp(wanted, path_name(name)) == 0;
}

static bool descends_from_chosen(const struct timeline *timeline, uint32_t pid)
{
    for (int depth = 0; timeline->has_chosen && depth < MOST_ANCESTORS; depth++) {
        if (pid == timeline->chosen_pid)
            return true;
        const struct thread *main_thread = threads_find(timeline, pid);
        if (!main_thread || !main_thread->parent)
            break;
        pid = main_thread->parent;
    }
    return false;
}

/* An app's own threads compete with its inference, but are not the runtime's to give up. */
static bool serves_the_app(const struct timeline *timeline, const struct thread *thread)
{
    static const char *const starts[] = {
        "RenderThread",   "binder:",         "Binder:",         "Binder_",         "HwBinder:",
        "HeapTaskDaemon", "Jit thread pool", "FinalizerDaemon", "ReferenceQueueD", "hwuiTask",
        "GPU completion", "Profile Saver",   "CameraX-"};
    if (thread->runs_inferences)
        return false;
    struct span name = span_of(names_text(timeline->names, thread->name));
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (span_starts_with(name, starts[i]))
            return true;
    }
    return thread->id == timeline->chosen_pid;
}

static bool has_been_tallied(const struct timeline *timeline, uint32_t position)
{
    const struct thread *thread = &timeline->threads.items[position];
    size_t row = (size_t)position * USE_COLUMNS;
    return (wants_cpu(thread->state) &&
            stopwatch_read(&timeline->inside, timeline->last_ns) > thread->since_inside_ns) ||
           tally_get(&timeline->tally, TALLY_THREADS, row + USE_RUNNING) > 0 ||
           tally_get(&timeline->tally, TALLY_THREADS, row + USE_WAITING) > 0;
}

void threads_classify(struct timeline *timeline, uint32_t position)
{
    struct thread *thread = &timeline->threads.items[position];
    bool in_workload = descends_from_chosen(timeline, process_of(thread));
    bool is_worker =
        in_workload && !serves_the_app(timeline, thread) && thread->id != HOST_UNKNOWN_TID;
    if (is_worker != thread->is_worker) {
        timeline->learnt_too_late |= has_been_tallied(timeline, position);
        accounting_set_worker(timeline, thread, is_worker);
    }
    if (in_workload != thread->in_workload && thread->memory) {
        /* The workload's memory is that of its processes. */
        struct footprint *footprint = &timeline->footprint;
        footprint->level_bytes +=
            in_workload ? thread->memory->level_bytes : -thread->memory->level_bytes;
        footprint->seen |= in_workload && thread->memory->level_bytes > 0;
        timeline->learnt_too_late |= footprint->by_inference.count > 0;
    }
    thread->in_workload = in_workload;
}

/* 0 if it has none. */
static uint32_t first_dependant(const struct timeline *timeline, uint32_t pid)
{
    uint32_t first = map_get(&timeline->first_dependants, pid);
    return first == MAP_MISSING ? 0 : first;
}

void threads_link(struct timeline *timeline, uint32_t position)
{
    struct thread *threads = timeline->threads.items, *thread = &threads[position];
    if (thread->next_sibling)
        threads[thread->next_sibling - 1].previous_sibling = thread->previous_sibling;
    if (thread->previous_sibling)
        threads[thread->previous_sibling - 1].next_sibling = thread->next_sibling;
    else if (thread->depends_on)
        map_put(&timeline->first_dependants, thread->depends_on, thread->next_sibling);

    thread->depends_on = process_of(thread) == thread->id ? thread->parent : thread->pid;
    if (timeline->first_dependants.count > MOST_TRACKS) {
        timeline->passed_limits |= LIMIT_TRACKS;
        thread->depends_on = 0;
    }
    thread->previous_sibling = 0;
    thread->next_sibling = first_dependant(timeline, thread->depends_on);
    if (thread->next_sibling)
        threads[thread->next_sibling - 1].previous_sibling = position + 1;
    if (thread->depends_on)
        map_put(&timeline->first_dependants, thread->depends_on, position + 1);
}

/* It goes on only past a thread that changed, so it ends even if parents form a circle. */
static void classify_with_dependants(struct timeline *timeline, uint32_t position)
{
    const struct thread *threads = timeline->threads.items;
    bool was_in_workload = threads[position].in_workload;
    threads_classify(timeline, position);
    if (threads[position].in_workload == was_in_workload)
        return;
    for (uint32_t next = first_dependant(timeline, threads[position].id); next;
         next = threads[next - 1].next_sibling)
        classify_with_dependants(timeline, next - 1);
}

void threads_classify_all(struct timeline *timeline)
{
    for (uint32_t position = 0; position < timeline->threads.count; position++)
        threads_classify(timeline, position);
}

uint32_t threads_add(struct timeline *timeline, uint32_t id)
{
    if (timeline->threads.count == MOST_TRACKS) {
        timeline->passed_limits |= LIMIT_TRACKS;
        return NO_INDEX;
    }
    uint32_t position = (uint32_t)timeline->threads.count;
    map_put(&timeline->thread_positions, id, position);
    vector_push(&timeline->threads)->id = id;
    threads_classify(timeline, position);
    return position;
}

void threads_set_process(struct timeline *timeline, uint32_t position, uint32_t pid)
{
    struct thread *thread = &timeline->threads.items[position];
    if (pid == 0 || thread->pid == pid)
        return;
    /* Until now, its memory was counted as if the thread were a process. */
    timeline->learnt_too_late |= thread->memory && pid != thread->id && timeline->has_chosen;
    thread->pid = pid;
    threads_link(timeline, position);
    threads_classify(timeline, position);
}

static void set_parent(struct timeline *timeline, uint32_t position, uint32_t parent)
{
    struct thread *process = &timeline->threads.items[position];
    if (parent == 0 || process->parent == parent)
        return;
    process->parent = parent;
    threads_link(timeline, position);
    classify_with_dependants(timeline, position);
}

static void learn_start(struct timeline *timeline, uint32_t position, const struct event *event)
{
    uint32_t creator = map_get(&timeline->thread_positions, event->other);
    uint32_t creator_pid = creator != MAP_MISSING ? timeline->threads.items[creator].pid : 0;
    if (event->detail) {
        threads_set_process(timeline, position, creator_pid);
        return;
    }
    threads_set_process(timeline, position, event->subject);
    set_parent(timeline, position, creator_pid);
}

void threads_learn(struct timeline *timeline, const struct event *event)
{
    uint32_t position = event->subject ? threads_position(timeline, event->subject) : NO_INDEX;
    if (position == NO_INDEX)
        return;
    struct thread *thread = &timeline->threads.items[position];
    if (event->kind == EVENT_THREAD_START) {
        learn_start(timeline, position, event);
    } else if (event->kind == EVENT_PROCESS) {
        thread->process_name = event->name ? event->name : thread->process_name;
        threads_set_process(timeline, position, event->subject);
        set_parent(timeline, position, event->other);
    } else if (event->detail != ONLY_CLAIMED || thread->pid == 0) {
        thread->name = event->name ? event->name : thread->name;
        threads_set_process(timeline, position, event->other);
        threads_classify(timeline, position);
    }
}
