/* ONNX Runtime's profile: Chrome's JSON, whose arguments give each node's provider and memory. */
#include "analyzers/profiles/profile.h"
#include "analyzers/profiles/samples.h"
#include "analyzers/traces/chrome/scanner.h"
#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define KERNEL_SUFFIX "_kernel_time"

enum { NODES_WITH_SHAPES = 64 };
enum { USUAL_EVENT_BYTES = 8192, RUNTIMES_EVENT_CAP = 1000000 };
/* The arena grows once more in the second run, when the runtime starts to plan its memory. */
enum { RUNS_TO_FILL_THE_ARENA = 2 };

struct call {
    int64_t start_ns, duration_ns, inner_ns, arena_bytes, thread;
    uint32_t part, order;
    uint32_t provider; /* MAP_MISSING for the CPU's */
};

struct profile {
    struct recording *run;
    struct samples samples;
    VECTOR(struct call) calls;
    VECTOR(struct inference) runs;
    json_t *providers;       /* names */
    struct map busy_workers; /* a set */
    size_t events, workers;
    bool states_providers, states_threads; /* which old versions do not */
};

static enum certainty recognise(struct span start)
{
    span_skip_spaces(&start);
    bool has_session = span_contains(start, "\"session_initialization\"") ||
                       span_contains(start, "\"model_loading_");
    bool has_nodes =
        span_contains(start, KERNEL_SUFFIX "\"") && span_contains(start, "\"op_name\"");
    return span_starts_with(start, "[") && span_contains(start, "\"cat\"") &&
                   (has_session || has_nodes)
               ? CERTAINLY
               : CERTAINLY_NOT;
}

/* The members of an object that go by these keys, in one pass. Fails at a comma in a number. */
static bool take_members(struct token object, const char *const *keys, size_t count,
                         struct token *values, struct error *error)
{
    memset(values, 0, count * sizeof *values);
    struct scanner scanner = scanner_inside(object, '{');
    struct span key;
    for (struct token value;
         scanner_take_key(&scanner, &key) && scanner_take_value(&scanner, &value);) {
        for (size_t i = 0; i < count; i++) {
            if (span_is(key, keys[i]))
                values[i] = value;
        }
    }
    return !scanner.at || scanner_check_number(&scanner, error);
}

static int64_t amount_or(struct token token, int64_t fallback)
{
    int64_t value;
    return span_take_integer(&token.text, &value) && value >= 0 && value < INT64_C(1) << 52
               ? value
               : fallback;
}

/* Workers that have not started share one key, so they are counted by their place. */
static void read_threads(struct profile *profile, struct token statistics)
{
    struct token workers, worker, runs;
    if (!token_find(statistics, "sub_threads", &workers))
        return;
    struct scanner scanner = scanner_inside(workers, '{');
    size_t count = 0;
    for (struct span id; count < MOST_OPERATORS && scanner_take_key(&scanner, &id) &&
                         scanner_take_value(&scanner, &worker);
         count++) {
        if (token_find(worker, "num_run", &runs) && amount_or(runs, 0) > 0)
            map_put(&profile->busy_workers, count, 0);
    }
    profile->workers = MAX(profile->workers, count);
}

/* "OpenVINOExecutionProvider" is the delegate "openvino". */
static uint32_t provider_number(struct profile *profile, struct span provider)
{
    if (span_ends_with(provider, "ExecutionProvider"))
        provider.length -= strlen("ExecutionProvider");
    char name[32] = "";
    for (size_t i = 0; provider.data && i < MIN(provider.length, sizeof name - 1); i++)
        name[i] = isalnum((unsigned char)provider.data[i])
                      ? (char)tolower((unsigned char)provider.data[i])
                      : '_';
    enum { MOST_PROVIDERS = 64 };
    size_t count = json_array_size(profile->providers), number = 0;
    while (number < count && strcmp(json_text_at(profile->providers, number), name) != 0)
        number++;
    if (!*name || strcmp(name, "cpu") == 0 || number == MOST_PROVIDERS)
        return MAP_MISSING;
    if (number == count)
        json_array_append_new(profile->providers, json_string(name));
    return (uint32_t)number;
}

/* From text such as [{"float":[1,3]}]. They show whether the profile is of a given model. */
static void keep_shapes(json_t *details, struct span text)
{
    json_t *tensors = text.length ? json_loadb(text.data, text.length, 0, NULL) : NULL, *tensor;
    size_t i;
    json_array_foreach (tensors, i, tensor)
        json_array_append(json_member_array(details, "first_shapes"),
                          json_object_iter_value(json_object_iter(tensor)));
    json_decref(tensors);
}

static void read_node(struct profile *profile, struct call call, struct span label,
                      struct token arguments, struct error *error)
{
    enum { TYPE, PROVIDER, INDEX, ARENA, THREADS, SHAPES };
    static const char *const keys[] = {
        "op_name",         "provider", "node_index", "mem_arena_held", "thread_scheduling_stats",
        "input_type_shape"};
    struct token values[COUNT_OF(keys)];
    take_members(arguments, keys, COUNT_OF(keys), values, error);
    int64_t index = amount_or(values[INDEX], NO_NODE);
    profile->states_providers |= values[PROVIDER].text.length > 0;
    profile->states_threads |= values[THREADS].text.data != NULL;
    call.provider = provider_number(profile, values[PROVIDER].text);
    call.part =
        samples_part(&profile->samples, call.provider == MAP_MISSING ? ROLE_OPERATOR : ROLE_KERNEL,
                     index <= INT32_MAX ? (int)index : NO_NODE,
                     values[TYPE].text.length ? values[TYPE].text : label, label);
    call.arena_bytes = amount_or(values[ARENA], MEMORY_UNKNOWN);
    call.order = (uint32_t)profile->calls.count;
    if (call.part != MAP_MISSING)
        *vector_push(&profile->calls) = call;
    read_threads(profile, values[THREADS]);
    if (profile->calls.count <= NODES_WITH_SHAPES &&
        values[SHAPES].text.length <= USUAL_EVENT_BYTES)
        keep_shapes(profile->run->details, values[SHAPES].text);
}

static bool read_event(struct profile *profile, struct token event, struct error *error)
{
    enum { CATEGORY, NAME, TIME, DURATION, THREAD, ARGUMENTS };
    static const char *const keys[] = {"cat", "name", "ts", "dur", "tid", "args"};
    struct token values[COUNT_OF(keys)];
    if (!take_members(event, keys, COUNT_OF(keys), values, error) ||
        !number_check_all(values[TIME].text, error) ||
        !number_check_all(values[DURATION].text, error))
        return false;
    struct span name = values[NAME].text;
    struct call call = {.start_ns = amount_or(values[TIME], 0) * 1000,
                        .duration_ns = amount_or(values[DURATION], 0) * 1000,
                        .thread = amount_or(values[THREAD], 0)};
    if (span_is(values[CATEGORY].text, "Node") && span_ends_with(name, KERNEL_SUFFIX)) {
        name.length -= strlen(KERNEL_SUFFIX);
        if (amount_or(values[DURATION], -1) < 0)
            recording_doubt(profile->run, "a node in the profile has no duration that can be read");
        read_node(profile, call, name, values[ARGUMENTS], error);
    } else if (span_is(name, "model_run")) {
        *vector_push(&profile->runs) =
            (struct inference){.start_ns = call.start_ns, .duration_ns = call.duration_ns};
    } else if (span_is(name, "session_initialization") ||
               span_starts_with(name, "model_loading_")) {
        accumulate(&profile->run->trace.initialisation_ns, call.duration_ns);
    }
    return !error->kind;
}

/* Whether the array was closed. */
static bool read_events(struct profile *profile, struct input *input, struct error *error)
{
    unsigned *passed_limits = &profile->run->trace.damage.passed_limits;
    for (size_t wanted = USUAL_EVENT_BYTES;;) {
        struct span ahead = input_peek(input, wanted);
        if (ahead.length == 0 || *ahead.data == ']')
            return ahead.length > 0;
        struct scanner scanner = {ahead.data, ahead.data + ahead.length};
        struct token event;
        if (*ahead.data != '{') {
            input_skip(input, 1);
        } else if (profile->events == MOST_PROFILE_EVENTS) {
            *passed_limits |= LIMIT_PROFILE_EVENTS;
            return false;
        } else if (scanner_take_nested(&scanner, &event)) {
            if (!read_event(profile, event, error))
                return error_add_place(error, "byte %" PRIu64, input->offset);
            input_skip(input, event.text.length);
            profile->events++;
            wanted = USUAL_EVENT_BYTES;
        } else if (ahead.length < wanted || ahead.length >= MOST_JSON_EVENT_BYTES) {
            *passed_limits |= ahead.length < wanted ? 0 : LIMIT_JSON_EVENT;
            return false;
        } else {
            wanted = MIN(2 * ahead.length, MOST_JSON_EVENT_BYTES);
        }
    }
}

/* Times are whole microseconds, so a wrapper may start with its first child. */
static int earliest_call_first(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return ORDER_OF(a->start_ns, b->start_ns);
    /* But a node of no length that starts with another may as well have come before it. */
    if (a->duration_ns != b->duration_ns && a->duration_ns > 0 && b->duration_ns > 0)
        return ORDER_OF(b->duration_ns, a->duration_ns);
    if (a->duration_ns != b->duration_ns)
        return ORDER_OF(a->duration_ns, b->duration_ns);
    return ORDER_OF(a->order, b->order);
}

static int earliest_run_first(const void *left, const void *right)
{
    return ORDER_OF(((const struct inference *)left)->start_ns,
                    ((const struct inference *)right)->start_ns);
}

/* If, Loop and Scan wrap the nodes of their bodies, whose time must not count twice. */
static void subtract_bodies(struct profile *profile)
{
    VECTOR(struct call *) open = {0};
    for (size_t i = 0; i < profile->calls.count; i++) {
        struct call *call = &profile->calls.items[i];
        for (; open.count > 0; open.count--) {
            struct call *outer = open.items[open.count - 1];
            if (outer->thread == call->thread &&
                call->start_ns + call->duration_ns <= outer->start_ns + outer->duration_ns) {
                outer->inner_ns = MIN(outer->inner_ns + call->duration_ns, outer->duration_ns);
                break;
            }
        }
        *vector_push(&open) = call;
    }
    free(open.items);
}

static void follow_arena(struct memory_summary *memory, size_t inference, const struct call *call)
{
    if (call->arena_bytes == MEMORY_UNKNOWN)
        return;
    memory_stretch_list *stretches = &memory->by_inference;
    while (stretches->count <= inference) {
        int64_t level = stretches->count ? stretches->items[stretches->count - 1].last_bytes
                                         : call->arena_bytes;
        *vector_push(stretches) =
            (struct memory_stretch){call->start_ns, level, level, level, 0, UINT32_MAX};
    }
    /* The runtime's own deltas miss growth between nodes, so the levels are compared. */
    struct memory_stretch *stretch = &stretches->items[inference];
    if (call->arena_bytes - stretch->low_bytes > stretch->rise_bytes) {
        stretch->rise_bytes = call->arena_bytes - stretch->low_bytes;
        stretch->op_index = call->part;
    }
    stretch->low_bytes = MIN(stretch->low_bytes, call->arena_bytes);
    stretch->high_bytes = MAX(stretch->high_bytes, call->arena_bytes);
    stretch->last_bytes = call->arena_bytes;
}

/* Nodes that follow each other on one provider are one partition, known by its first node. */
static void add_to_partition(struct profile *profile, const struct call *call, struct sample sample,
                             bool continues, size_t *position)
{
    struct samples *samples = &profile->samples;
    if (continues && *position < samples->all.count) {
        samples->all.items[*position].time_ns += sample.time_ns;
        samples->all.items[*position].inner_ns += sample.time_ns;
        return;
    }
    sample.part =
        samples_part(samples, ROLE_PARTITION, samples->trace->operators.all.items[call->part].node,
                     span_of(json_text_at(profile->providers, call->provider)), span_of(""));
    sample.inner_ns = sample.time_ns;
    *position = sample.part == MAP_MISSING ? SIZE_MAX : samples->all.count;
    samples_add(samples, sample);
}

static void share_among_runs(struct profile *profile)
{
    const struct inference *runs = profile->runs.items;
    size_t run = 0, partition_sample = SIZE_MAX;
    uint32_t provider = MAP_MISSING;
    int64_t end_ns = 0;
    for (size_t i = 0; i < profile->runs.count; i++) {
        samples_add_inference(&profile->samples, runs[i].start_ns, runs[i].duration_ns);
        end_ns = MAX(end_ns, runs[i].start_ns + runs[i].duration_ns);
    }
    for (size_t i = 0; profile->runs.count > 0 && i < profile->calls.count; i++) {
        const struct call *call = &profile->calls.items[i];
        for (; run + 1 < profile->runs.count && runs[run + 1].start_ns <= call->start_ns; run++)
            provider = MAP_MISSING;
        if (call->start_ns < runs[0].start_ns || call->start_ns > end_ns)
            continue;
        struct sample sample = {call->part, run, (double)(call->duration_ns - call->inner_ns), 0};
        if (call->provider != MAP_MISSING)
            add_to_partition(profile, call, sample, call->provider == provider, &partition_sample);
        provider = call->provider;
        samples_add(&profile->samples, sample);
        follow_arena(&profile->run->trace.memory, run, call);
    }
}

static void describe(struct profile *profile)
{
    struct recording *run = profile->run;
    struct trace_summary *trace = &run->trace;
    trace->operators.naming = NODES_BY_LABEL;
    trace->operators.cpu_is_usual = true;
    trace->memory.present = trace->memory.by_inference.count == trace->inferences.count &&
                            trace->inferences.count > RUNS_TO_FILL_THE_ARENA;
    size_t threads = profile->workers + 1, working = profile->busy_workers.count + 1;
    if (profile->states_threads) {
        run->stated.workload.threads = threads;
        json_set_whole(run->details, "working_threads", (double)working);
    }
    trace->operators.hides_placement = !profile->states_providers;
    if (trace->operators.present && !profile->states_providers)
        recording_note(run,
                       "the execution provider%s unknown, since this profile does not state %s",
                       profile->states_threads ? " is" : " and the thread count are",
                       profile->states_threads ? "it" : "them");
    if (working < threads)
        recording_note(run, "of the session's %zu threads, only %zu did any work", threads,
                       working);
    if (profile->events == RUNTIMES_EVENT_CAP)
        recording_doubt(run, "ONNX Runtime stopped recording at its limit of a million events");
    if (trace->inferences.count == 0)
        run->failure = xstrdup("the profile holds no inference (no model_run event); run the "
                               "session at least once before profiling ends");
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct recording *run = recordings_add(runs);
    struct profile profile = {
        .run = run, .samples = {.trace = &run->trace}, .providers = json_array()};
    run->trace.damage.cut_off = !read_events(&profile, input, error);
    run->trace.damage.cut_off_offset = input->offset;
    vector_sort(&profile.calls, earliest_call_first);
    vector_sort(&profile.runs, earliest_run_first);
    subtract_bodies(&profile);
    share_among_runs(&profile);
    samples_finish(&profile.samples,
                   run->trace.memory.by_inference.count > 0 ? RUNS_TO_FILL_THE_ARENA : 0);
    describe(&profile);
    free(profile.calls.items);
    free(profile.runs.items);
    json_decref(profile.providers);
    map_release(&profile.busy_workers);
    return !error->kind;
}

const struct profile_format onnxruntime_format = {
    .name = "onnxruntime_json", .recognise = recognise, .read = read_file};
