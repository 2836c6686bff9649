#include "analyzers/cases/operator_times.h"

#include "analyzers/detectors/placement.h"
#include "analyzers/recordings/recording.h"
#include "analyzers/stats/stats.h"
#include "analyzers/traces/names.h"
#include "base/file.h"
#include "base/map.h"
#include "records/document.h"

#include <stdlib.h>

/* ONNX Runtime may number its nodes anew in each launch, but keeps their names. */
static char *key_of(const struct operator_time *part)
{
    char *key = NULL;
    if (part->label)
        set_format(&key, "%s %s %s", role_name(part->role), part->name, part->label);
    else
        set_format(&key, "%s %s %d/%d", role_name(part->role), part->name, part->node,
                   part->subgraph);
    return key;
}

/* The file of one side, with the position of each key. */
struct kept_launches {
    struct operator_launches file;
    struct map positions;
};

static bool kept_open(struct kept_launches *kept, const char *path, struct error *error)
{
    *kept = (struct kept_launches){0};
    if (file_exists(path) && !record_read_file(&operator_launches_record, path, &kept->file, error))
        return false;
    for (size_t i = 0; i < kept->file.operators.count; i++)
        map_put(&kept->positions, hash_bytes(span_of(kept->file.operators.items[i].key)),
                (uint32_t)i);
    return true;
}

static void kept_release(struct kept_launches *kept)
{
    record_release(&operator_launches_record, &kept->file);
    map_release(&kept->positions);
}

/* They start empty for an operator that the file lacks. */
static series *kept_times(struct kept_launches *kept, const struct operator_time *part)
{
    char *key = key_of(part);
    uint32_t position = map_get(&kept->positions, hash_bytes(span_of(key)));
    if (position == MAP_MISSING) {
        position = (uint32_t)kept->file.operators.count;
        map_put(&kept->positions, hash_bytes(span_of(key)), position);
        set_text(&vector_push(&kept->file.operators)->key, key);
    }
    free(key);
    return &kept->file.operators.items[position].times_ns;
}

bool operator_times_keep(const char *path, const char *profile, struct error *error)
{
    struct kept_launches kept;
    recording_list runs = {0};
    if (kept_open(&kept, path, error) &&
        recordings_read(profile, &(struct trace_options){0}, &runs, error) && runs.count > 0) {
        const struct operator_summary *operators = &runs.items[0].trace.operators;
        for (size_t i = 0; i < operators->all.count; i++) {
            series *times = kept_times(&kept, &operators->all.items[i]);
            while (times->count <= kept.file.launches)
                *vector_push(times) = 0;
            times->items[kept.file.launches] = operator_usual_ns(&operators->all.items[i]);
        }
        kept.file.launches++;
        record_write_file(&operator_launches_record, path, &kept.file, error);
    }
    recordings_release(&runs);
    kept_release(&kept);
    return !error->kind;
}

/* How much slower than the first that whole launch ran. 0 if the two share no operator. */
static double pace_of(const struct operator_summary *operators, size_t launch)
{
    weighted_list ratios = {0};
    bool has_kernels = false;
    for (size_t i = 0; i < operators->all.count; i++)
        has_kernels |= operators->all.items[i].role == ROLE_KERNEL;
    for (size_t i = 0; i < operators->all.count; i++) {
        const float *times_ns = operators->all.items[i].launches_ns;
        bool counts_twice = has_kernels && operators->all.items[i].role == ROLE_PARTITION;
        if (!counts_twice && times_ns[0] > 0 && times_ns[launch] > 0)
            *vector_push(&ratios) = (struct weighted){times_ns[launch] / times_ns[0], times_ns[0]};
    }
    return weighted_median_and_release(&ratios, 0);
}

/* An operator that a launch lacks has only been named otherwise there. */
static void bring_to_one_pace(struct operator_summary *operators, size_t launch)
{
    double pace = pace_of(operators, launch);
    for (size_t i = 0; i < operators->all.count; i++) {
        float *times_ns = operators->all.items[i].launches_ns;
        times_ns[launch] =
            pace > 0 && times_ns[launch] > 0 ? (float)(times_ns[launch] / pace) : times_ns[0];
    }
}

/* Of an even number, the lower middle one, since a disturbance only ever adds time. */
static double middle_launch_ns(const struct operator_time *part, size_t launches)
{
    double times_ns[MOST_PROFILED_LAUNCHES];
    for (size_t i = 0; i < launches; i++)
        times_ns[i] = part->launches_ns[i];
    stats_sort(times_ns, launches);
    return times_ns[(launches - 1) / 2];
}

bool operator_times_add_launches(const char *path, struct operator_summary *operators,
                                 struct error *error)
{
    struct kept_launches kept;
    if (kept_open(&kept, path, error) && kept.file.launches > 0) {
        size_t launches = operators->launches =
            MIN(kept.file.launches, MOST_PROFILED_LAUNCHES - 1) + 1;
        for (size_t i = 0; i < operators->all.count; i++) {
            struct operator_time *part = &operators->all.items[i];
            const series *times = kept_times(&kept, part);
            part->launches_ns[0] = (float)operator_usual_ns(part);
            for (size_t j = 1; j < launches && j <= times->count; j++)
                part->launches_ns[j] = (float)MIN(MAX(times->items[j - 1], 0), 0x1p62);
        }
        for (size_t launch = 1; launch < launches; launch++)
            bring_to_one_pace(operators, launch);
        for (size_t i = 0; i < operators->all.count; i++)
            operators->all.items[i].typical_ns =
                middle_launch_ns(&operators->all.items[i], launches);
    }
    kept_release(&kept);
    return !error->kind;
}

/* A delegate's call is long enough to be preempted every time, so it follows its kernels. */
static void take_usual_times(struct operator_summary *operators)
{
    double mean_ns = 0, usual_ns = 0;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        mean_ns += part->role == ROLE_KERNEL ? part->time_ns : 0;
        usual_ns += part->role == ROLE_KERNEL ? operator_usual_ns(part) : 0;
    }
    for (size_t i = 0; i < operators->all.count; i++) {
        struct operator_time *part = &operators->all.items[i];
        part->time_ns = part->role == ROLE_PARTITION && usual_ns > 0 && mean_ns > 0
                            ? fmin(operator_usual_ns(part), part->time_ns * usual_ns / mean_ns)
                            : operator_usual_ns(part);
    }
}

struct totals {
    double on_cpu_ns, delegated_ns;
    bool uses_gpu;
};

static struct totals totals_of(const struct operator_summary *operators)
{
    struct totals totals = {0};
    double calls_ns = 0, kernels_ns = 0, gaps_ns = operators->tail_ns;
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        *(part->role == ROLE_OPERATOR ? &totals.on_cpu_ns
          : part->role == ROLE_KERNEL ? &kernels_ns
                                      : &calls_ns) += part->time_ns;
        gaps_ns += part->gap_before_ns;
        totals.uses_gpu |=
            part->role == ROLE_PARTITION && same_text(placement_family(part->name), "gpu");
    }
    totals.delegated_ns =
        fmax(calls_ns, kernels_ns) + (operators->gaps_are_delegated ? gaps_ns : 0);
    return totals;
}

void operator_times_fit(struct operator_summary *operators, const struct side_result *side)
{
    double latency_ns = side_value(side, &latency_metric).value;
    if (!operators->present || operators->inference_cycles > 0 || latency_ns <= 0)
        return;
    /* Preemption falls on operators and on the time between them alike, so means give that share.
     */
    struct totals means = totals_of(operators);
    double inside_share = (means.on_cpu_ns + means.delegated_ns) / fmax(operators->inference_ns, 1);
    take_usual_times(operators);
    struct totals totals = totals_of(operators);
    double inside_ns = totals.on_cpu_ns + totals.delegated_ns,
           whole_ns = fmax(inside_ns, fmin(inside_ns / inside_share, latency_ns));
    if (!(whole_ns > 0))
        return;
    /* A program's latency may hold more than the inferences that its trace shows. */
    double scale = side->workload.gives.from[FROM_OPERATORS] ? latency_ns / whole_ns
                                                             : fmin(latency_ns / whole_ns, 1);
    /* Profiling can make a GPU many times slower, but leaves the CPU's operators as they were. */
    bool is_distorted = totals.uses_gpu && scale < 0.5 && totals.on_cpu_ns < latency_ns;
    double cpu_scale = is_distorted ? 1 : scale,
           delegate_scale =
               is_distorted ? (latency_ns - totals.on_cpu_ns) / totals.delegated_ns : scale;
    for (size_t i = 0; i < operators->all.count; i++) {
        struct operator_time *part = &operators->all.items[i];
        part->time_ns *= part->role == ROLE_OPERATOR ? cpu_scale : delegate_scale;
        part->gap_before_ns *= delegate_scale;
    }
    operators->tail_ns *= delegate_scale;
    operators->inference_ns = whole_ns * scale;
    operators->is_fitted = true;
}
