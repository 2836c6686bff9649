#include "runner/launch/in_step.h"

#include "analyzers/stats/similarity.h"
#include "base/clock.h"
#include "runner/launch/launch.h"

#include <stdlib.h>

#define BATCH_BYTES ((int64_t)(64 * MIB))
#define AMPLE_BYTES ((int64_t)(16 * MIB))
#define SLOW_INFERENCE_NS (2 * NS_PER_S)
#define AHEAD_BYTES ((int64_t)(4 * MIB))

/* A model with state shows a fault in it only after its first inference. */
enum { LEAST_INFERENCES = 4, BATCH_INFERENCES = 1000, MOST_AHEAD = 64 };
static const double MEMORY_MARGIN = 1.5;

struct source {
    const struct workload *workload;
    struct launch_observer observer;
    struct launch launch;
    bool is_open;
    size_t samples; /* 0 if its inputs are generated */
    size_t ordered; /* inferences, of which some may not have been collected */
    size_t ahead;   /* how many may be */
    struct output_spool spool;
    VECTOR(struct spooled_inference) inferences; /* that the spool holds */
};

static bool take_reply(void *context, const struct message *reply)
{
    struct output_spool *spool = context;
    int64_t numbers[2];
    if (message_is(reply, "output", 6) && message_numbers(reply, 2, numbers)) {
        struct spooled_output *output = output_spool_start(spool, reply->words[3], reply->words[4]);
        output->bytes = (size_t)numbers[0];
        output->row = (size_t)numbers[1];
        output->scale = optional_of(strtod(reply->words[5], NULL)).value;
        output->zero_point = strtod(reply->words[6], NULL);
        return true;
    }
    if (message_is(reply, "mask", 3) && message_numbers(reply, 2, numbers) &&
        spool->outputs.count > 0) {
        struct spooled_output *output = &spool->outputs.items[spool->outputs.count - 1];
        output->position_stride = (size_t)MAX(numbers[0], 1);
        output->positions = (size_t)MAX(numbers[1], 1);
        buffer_add_text(&output->mask, reply->words[3]);
        return true;
    }
    if (message_is(reply, "bytes", 1))
        output_spool_add_hex(spool, span_of(reply->words[1]));
    return message_is(reply, "bytes", 1);
}

static bool open_source(struct source *source, struct error *error)
{
    if (source->is_open || !source->workload)
        return true;
    source->is_open = true;
    source->observer = (struct launch_observer){.context = &source->spool, .reply = take_reply};
    bool loaded =
        launch_open(&source->launch, source->workload, LAUNCH_OUTPUTS, &source->observer, error) &&
        launch_load(&source->launch, error);
    source->samples = strtoull(json_text(source->launch.facts, "samples"), NULL, 10);
    return loaded;
}

/* Over a link, several are ordered at a time, or each would cost a round trip. */
static bool run_next(const struct in_step *job, struct source *source, size_t index,
                     struct error *error)
{
    const struct run_order one = {1, 0, 1};
    struct launch *launch = &source->launch;
    int64_t known_bytes = source->spool.length;
    /* The timeout is not for all samples together. */
    launch->waited_ns = 0;
    for (; source->ordered < MIN(index + 1 + source->ahead, job->inferences); source->ordered++) {
        if (!source->workload->runtime->runs_language_models)
            launch_tell(launch,
                        xprintf("sample %zu\n", source->samples ? source->ordered % source->samples
                                                                : source->ordered));
        launch_run_ahead(launch, one);
    }
    bool ran = launch_run(launch, one, error);
    if (source->workload->device->target->has_agent)
        source->ahead =
            (size_t)MIN(AHEAD_BYTES / MAX(source->spool.length - known_bytes, 1), MOST_AHEAD);
    return ran;
}

static bool infer(struct in_step *job, struct source *source, size_t index, struct error *error)
{
    size_t first = source->spool.outputs.count;
    bool ran = !source->workload || run_next(job, source, index, error);
    const char *generated = json_text(source->launch.facts, "generated");
    if (source->launch.workload_failed && *generated)
        job->refused_input = optional_of(strtod(generated, NULL));
    *vector_push(&source->inferences) =
        (struct spooled_inference){&source->spool, first, source->spool.outputs.count - first};
    return ran;
}

static void clear(struct source *source)
{
    output_spool_clear(&source->spool);
    source->inferences.count = 0;
}

static bool is_batch_full(const struct in_step *job, const struct source *old)
{
    bool both_fit = job->may_load_both && optional_or(old->launch.available_bytes, INFINITY) >
                                              MEMORY_MARGIN * (double)old->launch.peak_bytes;
    return both_fit &&
           (old->spool.length >= BATCH_BYTES || old->inferences.count >= BATCH_INFERENCES);
}

/* More noise would cost time and show nothing new. */
static bool has_seen_enough(const struct source *source, size_t done)
{
    bool is_costly =
        source->spool.length >= AMPLE_BYTES || source->launch.usage.elapsed_ns >= SLOW_INFERENCE_NS;
    return done >= 2 && is_costly && source->samples == 0 &&
           !source->workload->runtime->runs_language_models;
}

static bool lead(struct in_step *job, struct source *old, size_t done, struct error *error)
{
    clear(old);
    do {
        job->reference_failed = !infer(job, old, done++, error);
        if (has_seen_enough(old, done))
            job->inferences = done;
    } while (!job->reference_failed && output_spool_check(&old->spool, error) &&
             done < job->inferences && !is_batch_full(job, old));
    if (done == job->inferences)
        launch_stop(&old->launch);
    return !error->kind;
}

static bool follow(struct in_step *job, struct source *new, struct source *old,
                   struct agreement *agreement, struct error *error)
{
    for (size_t i = 0; i < old->inferences.count && agreement->inferences < job->inferences; i++) {
        clear(new);
        if (!open_source(new, error) || !infer(job, new, agreement->inferences, error) ||
            !output_spool_check(&new->spool, error))
            return false;
        char *sample = json_has(new->launch.facts, "sample")
                           ? xstrdup(json_text(new->launch.facts, "sample"))
                           : xprintf("inference %zu", agreement->inferences + 1);
        similarity_add(agreement, new->inferences.items[0], old->inferences.items[i], sample,
                       job->are_logits);
        free(sample);
        if (has_seen_enough(new, agreement->inferences))
            job->inferences = agreement->inferences;
    }
    return output_spool_check(&new->spool, error) && output_spool_check(&old->spool, error);
}

bool in_step_run(struct in_step *job, struct agreement *agreement, struct error *error)
{
    struct source sources[SIDE_COUNT] = {[SIDE_NEW].workload = job->workloads[SIDE_NEW],
                                         [SIDE_OLD].workload = job->workloads[SIDE_OLD]};
    struct source *new = &sources[SIDE_NEW], *old = &sources[SIDE_OLD],
                  *first = old->workload ? old : new;
    bool ran = open_source(first, error);
    job->reference_failed = !ran && first == old;
    /* In whole rounds, so that each sample counts alike. */
    size_t round = MAX(first->samples, 1);
    if (job->inferences == 0)
        job->inferences = (LEAST_INFERENCES + round - 1) / round * round;
    while (ran && agreement->inferences < job->inferences)
        ran =
            lead(job, old, agreement->inferences, error) && follow(job, new, old, agreement, error);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        launch_close(&sources[side].launch);
        output_spool_release(&sources[side].spool);
        free(sources[side].inferences.items);
    }
    return ran;
}
