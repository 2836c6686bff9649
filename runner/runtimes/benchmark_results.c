#include "runner/runtimes/benchmark_results.h"

#include "base/clock.h"
#include "runner/config/sides.h"

#include <stdlib.h>

#define NUMBER "([0-9]++(?:\\.[0-9]*+)?+(?:e[-+]?[0-9]++)?+)(?![.,'_]?[0-9])"
#define TFLITE_RESULT "Inference timings in us"

/* A median of 0 is none. */
struct results {
    double init_us, first_us, mean_us, median_us, count;
};

static double group_number(const struct pattern *match, size_t group)
{
    struct span digits = pattern_group(match, group);
    double value = 0;
    span_take_real(&digits, &value);
    return MIN(value, 1e12);
}

/* The first group of the first match, or 0. */
static double number_in(struct span text, const char *source)
{
    struct pattern *pattern = pattern_builtin(source);
    double value = pattern_find(pattern, text) ? group_number(pattern, 1) : 0;
    pattern_free(pattern);
    return value;
}

static bool shows(struct span text, const char *source)
{
    struct pattern *pattern = pattern_builtin(source);
    bool found = pattern_find(pattern, text);
    pattern_free(pattern);
    return found;
}

static size_t count_of(struct span text, const char *words)
{
    size_t count = 0;
    while (span_take_through(&text, words))
        count++;
    return count;
}

static struct results read_tflites(struct span output)
{
    struct pattern *line =
                       pattern_builtin(TFLITE_RESULT ": Init: " NUMBER ", First inference: " NUMBER
                                                     ".*Inference \\(avg\\): " NUMBER),
                   *loop = pattern_builtin("count=(\\d+) (?:first|curr)=(?:.* median=" NUMBER
                                           ")?.*\\n(?s:(?!count=).)*?Inference timings");
    struct results results = {0};
    if (pattern_find(line, output)) {
        bool has_loop = pattern_find(loop, output);
        results = (struct results){.init_us = group_number(line, 1),
                                   .first_us = group_number(line, 2),
                                   .mean_us = group_number(line, 3),
                                   .median_us = has_loop ? group_number(loop, 2) : 0,
                                   .count = has_loop ? group_number(loop, 1) : 1};
    }
    pattern_free(line);
    pattern_free(loop);
    return results;
}

/*
 * Its block of results is rounded to 10 us, which can be more than a limit. So the times come from
 * its statistics of the warm-up and of the measured runs, and the block only vouches for those.
 */
static struct results read_literts(struct span output)
{
    struct pattern *statistics = pattern_builtin("(?m)^(?:INFO: )?(count=\\d.*)");
    struct span loops[2] = {{"", 0}, {"", 0}};
    size_t count = 0;
    for (size_t at = 0; pattern_find_next(statistics, output, &at); count++)
        loops[count % 2] = pattern_group(statistics, 1);
    pattern_free(statistics);
    struct results results = {
        .init_us = 1000 * number_in(output, "Initialized session in " NUMBER " ?ms"),
        .first_us = number_in(loops[0], " (?:first|curr)=" NUMBER),
        .mean_us = number_in(loops[1],
                             span_contains(loops[1], " first=") ? " avg=" NUMBER : " curr=" NUMBER),
        .median_us = number_in(loops[1], " median=" NUMBER),
        .count = number_in(loops[1], "count=(\\d+)")};
    bool is_vouched_for =
        count == 2 &&
        results.count == number_in(output, "Inference \\(avg\\): +\\S+ ms \\((\\d+) runs\\)");
    return is_vouched_for ? results : (struct results){0};
}

/* LiteRT goes on with the CPU alone, and exits 0. Only on Android does it list who took what. */
static bool check_accelerator(struct launch *launch, struct span output, struct error *error)
{
    const char *delegate = side_delegate(launch->workload->side);
    if (delegate_stays_on_cpu(delegate))
        return true;
    char *absence =
        xprintf("(?i)%s accelerator (?:could not be loaded|is not registered)", delegate);
    bool is_absent = shows(output, absence);
    free(absence);
    bool took_nothing = span_contains(output, "with delegate (") &&
                        !shows(output, "with delegate \\((?!TfLiteXNNPack)");
    return (!is_absent && !took_nothing) ||
           launch_fail(launch, error,
                       "the %s accelerator %s, so the model ran on the CPU; list the accelerator's "
                       "libraries under files, or ask for another delegate",
                       delegate, is_absent ? "could not be loaded" : "took no operator");
}

/* On a phone, stored runs of the program hold the growth that it reports, and not its whole size.
 */
static void take_footprint(struct launch *launch, struct span output)
{
    const struct workload *workload = launch->workload;
    if (launch->peak_bytes > 0 && (workload->apk || !workload->run_without_probe))
        return;
    double mib = number_in(output, "(?: overall=|Overall footprint: +)" NUMBER);
    launch->peak_bytes = (int64_t)(MIN(mib, 1e9) * (double)MIB);
}

bool benchmark_results_read(struct launch *launch, struct span output, struct error *error)
{
    size_t blocks = count_of(output, LITERT_RESULTS_HEADING),
           count = blocks + count_of(output, TFLITE_RESULT);
    if (count > 1)
        return fail_system(error,
                           "one run of benchmark_model gave %zu results; make the program run the "
                           "benchmark only once",
                           count);
    struct results results = blocks > 0 ? read_literts(output) : read_tflites(output);
    launch->stated_mean_ns = (int64_t)(results.mean_us * NS_PER_US);
    if (launch->stated_mean_ns <= 0 || shows(output, BENCHMARK_FAILURE_LINE))
        return launch_fail(launch, error,
                           "benchmark_model gave no timings, or did not know a flag; check the "
                           "benchmark's flags and delegate against its output");
    launch->states_median = results.median_us > 0;
    launch->inferences.count = 0;
    *vector_push(&launch->inferences) = (struct interval){
        .duration_ns = launch->states_median ? (int64_t)(results.median_us * NS_PER_US)
                                             : launch->stated_mean_ns};
    launch->loading.duration_ns = (int64_t)(results.init_us * NS_PER_US);
    launch->stated_first_ns = (int64_t)(results.first_us * NS_PER_US);
    launch->stated_count = (int64_t)results.count;
    take_footprint(launch, output);
    return blocks == 0 || check_accelerator(launch, output, error);
}
