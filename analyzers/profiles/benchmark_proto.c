/* benchmark_model's protobuf files: its operator profile, and its result. */
#include "analyzers/profiles/benchmark_operators.h"

#include "analyzers/inputs/unrecognised.h"
#include "base/clock.h"
#include "base/wire.h"
#include "formats/benchmark_model.pb-c.h"

#define LARGEST_FILE (16 * MIB)

enum kind { NEITHER, PROFILE, RESULT };

/* Both are an optional name and then messages, which differ in the type of their first field. */
static enum kind kind_of(struct span start)
{
    enum { NAME = 0x0a, SECOND = 0x12, THIRD = 0x1a, FIRST_MESSAGE = 0x0a, FIRST_FLOAT = 0x0d };
    struct wire wire = wire_over(start);
    struct wire_field name;
    if (start.length > 0 && *start.data == NAME &&
        (!wire_next(&wire, &name) || !looks_like_text(name.bytes)))
        return NEITHER;
    uint64_t tag, length, inner;
    if (!wire_take_varint(&wire, &tag) || (tag != SECOND && tag != THIRD) ||
        !wire_take_varint(&wire, &length) || !wire_take_varint(&wire, &inner))
        return NEITHER;
    return inner == FIRST_MESSAGE ? PROFILE : inner == FIRST_FLOAT ? RESULT : NEITHER;
}

static enum certainty recognise(struct span start)
{
    return kind_of(start) == NEITHER ? CERTAINLY_NOT : PROBABLY;
}

/* Gives their time in one inference. */
static double add_rows(struct recording *run, Bm__Profile__Row *const *rows, size_t count,
                       int subgraph)
{
    double total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const Bm__Profile__Statistics *times = rows[i]->microseconds;
        if (!times || !rows[i]->node_type)
            continue;
        double calls = (double)MAX(rows[i]->times_called, 1);
        double each_us = times->count > 0 && times->sum > 0
                             ? (double)times->sum / (double)times->count
                             : (double)times->avg;
        struct operator_row row = {.type = span_of(rows[i]->node_type),
                                   .name = span_of(rows[i]->name ? rows[i]->name : ""),
                                   .subgraph = subgraph,
                                   .time_ns = each_us * NS_PER_US * calls,
                                   .calls = calls};
        benchmark_add_row(run, row);
        total_ns += row.time_ns;
        if (subgraph == 0 && run->stated.inferences == 0)
            run->stated.inferences = profile_count((double)times->count / calls);
    }
    return total_ns;
}

static void read_profile(const Bm__Profile *profile, struct recording *run)
{
    struct operator_summary *operators = &run->trace.operators;
    for (size_t i = 0; i < profile->runs->n_subgraphs; i++) {
        const Bm__Profile__Subgraph *subgraph = profile->runs->subgraphs[i];
        double total_ns = add_rows(run, subgraph->rows, subgraph->n_rows, subgraph->index);
        /* Other subgraphs run inside an operator of the first, unless a signature starts there. */
        operators->inference_ns = MAX(operators->inference_ns, total_ns);
    }
    for (size_t i = 0; i < profile->runs->n_delegates; i++)
        add_rows(run, profile->runs->delegates[i]->rows, profile->runs->delegates[i]->n_rows, 0);
    benchmark_subtract_bodies(operators);
    struct metric_summary *latency = profile_state_mean_latency(run, operators->inference_ns);
    if (latency)
        latency->traced = true;
}

static void read_result(const Bm__Result *result, struct recording *run)
{
    if (!profile_state_mean_latency(run, (double)result->latency->avg_ms * NS_PER_MS))
        recording_doubt(run, NO_USABLE_MEAN);
    profile_state_median_latency(run, (double)result->latency->median_ms * NS_PER_MS);
    profile_state(run, &init_metric, (double)result->latency->init_ms * NS_PER_MS);
    profile_state(run, &first_inference_metric,
                  (double)result->latency->first_inference_ms * NS_PER_MS);
    if (result->memory &&
        !profile_state(run, &peak_memory_metric, (double)result->memory->peak_mb * MIB))
        profile_state(run, &peak_memory_metric, (double)result->memory->overall_footprint_kb * KIB);
    if (result->counts)
        run->stated.inferences = profile_count(result->counts->runs);
}

static bool read_file(struct input *input, recording_list *runs, struct error *error)
{
    struct span content = input_peek(input, LARGEST_FILE + 1);
    if (content.length > LARGEST_FILE)
        return fail_input(error, "the file looks like a benchmark_model profile, but is over the "
                                 "limit of 16 MiB; check that it is the right file");
    const uint8_t *bytes = (const uint8_t *)content.data;
    Bm__Profile *profile =
        kind_of(content) == PROFILE ? bm__profile__unpack(NULL, content.length, bytes) : NULL;
    Bm__Result *result =
        kind_of(content) == RESULT ? bm__result__unpack(NULL, content.length, bytes) : NULL;
    if (profile && profile->runs)
        read_profile(profile, recordings_add(runs));
    else if (result && result->latency)
        read_result(result, recordings_add(runs));
    else
        fail_input(error, "the file looks like benchmark_model's protobuf output, but is cut off "
                          "or holds no runs; copy it again");
    bm__profile__free_unpacked(profile, NULL);
    bm__result__free_unpacked(result, NULL);
    return !error->kind;
}

const struct profile_format benchmark_proto_format = {
    .name = "tflite_profile_proto",
    .recognise = recognise,
    .read = read_file,
};
