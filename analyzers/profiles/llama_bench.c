/*
 * llama-bench's -o json and -o jsonl. Its log may stand before and between the tests, and several
 * outputs may follow one another, so each object is parsed where it is found.
 */
#include "analyzers/profiles/token_runs.h"

#include "analyzers/logs/wordings.h"
#include "base/clock.h"

#define AGAIN "run llama-bench again with -o json, and keep all of its standard output"

/* Never certain, since a trace may have these keys among its arguments. */
static enum certainty recognise(struct span start)
{
    bool has_lengths = span_contains(start, "\"n_prompt\"") && span_contains(start, "\"n_gen\""),
         has_start =
             span_contains(start, "\"build_commit\"") && span_contains(start, "\"model_filename\"");
    return has_lengths || has_start ? PROBABLY : CERTAINLY_NOT;
}

/* Any other key is a setting, since each build adds some. Packagers get build_number wrong. */
static bool is_setting(struct span key)
{
    static const char *const others[] = {"build_number", "test_time", "model_filename",
                                         "n_prompt",     "n_gen",     "n_depth"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (span_is(key, others[i]))
            return false;
    }
    return !span_starts_with(key, "avg_") && !span_starts_with(key, "stddev_");
}

/* Libraries such as BLAS are listed before the processor, and come and go with the build. */
static const char *last_device(const char *devices)
{
    for (const char *comma; (comma = strstr(devices, ", "));)
        devices = comma + 2;
    return devices;
}

static void take_settings(struct token_run *run, json_t *test)
{
    const char *key;
    json_t *value;
    json_object_foreach (test, key, value) {
        const char *name = same_text(key, "n_threads")  ? "threads"
                           : same_text(key, "gpu_info") ? "gpu"
                                                        : key;
        if (!is_setting(span_of(key)))
            continue;
        if (same_text(key, "cpu_info"))
            json_set_text(run->settings, "processor", last_device(json_text(test, key)));
        else if (json_is_string(value))
            json_set_text(run->settings, name, json_string_value(value));
        /* A flag of one build is a number in the next. */
        else if (json_is_boolean(value) || json_is_number(value))
            json_set_format(run->settings, name, "%.15g",
                            json_is_true(value) ? 1 : json_number_value(value));
    }
    token_run_set_model(run, span_of(json_text(test, "model_filename")));
}

static void take_repetitions(struct token_run *run, const json_t *test)
{
    const struct metric *metric = run->answer_tokens == 0   ? &prefill_metric
                                  : run->prompt_tokens == 0 ? &decode_metric
                                                            : &latency_metric;
    const json_t *times = json_object_get(test, "samples_ns"),
                 *samples = times ? times : json_object_get(test, "samples_ts");
    double work = (double)(run->prompt_tokens + run->answer_tokens) * NS_PER_S;
    for (size_t i = 0; i < MAX(json_array_size(samples), 1); i++) {
        double value =
            samples ? json_number_value(json_array_get(samples, i)) : json_number(test, "avg_ts");
        bool is_as_wanted = (times != NULL) == (metric == &latency_metric);
        *vector_push(values_for(&run->values, metric)) =
            is_as_wanted || value <= 0 ? value : work / value;
    }
}

static bool is_length(const json_t *value)
{
    return json_is_number(value) && json_number_value(value) >= 0 && json_number_value(value) < 1e9;
}

static bool take_test(struct token_log *log, json_t *test, struct span text, struct error *error)
{
    const json_t *depth = json_object_get(test, "n_depth");
    if (!is_length(json_object_get(test, "n_prompt")) ||
        !is_length(json_object_get(test, "n_gen")) || (depth && !is_length(depth)))
        return fail_input(
            error, "this test's n_prompt, n_gen or n_depth is missing or is not a count; " AGAIN);
    struct token_run *run = token_log_add(log, text);
    if (!run)
        return true;
    run->prompt_tokens = profile_count(json_number(test, "n_prompt"));
    run->answer_tokens = profile_count(json_number(test, "n_gen"));
    /* Builds without that key always start from an empty cache. */
    run->depth = optional_of(round(json_number_value(depth)));
    take_settings(run, test);
    take_repetitions(run, test);
    return true;
}

static bool is_test(const json_t *object)
{
    return json_has(object, "samples_ns") || json_has(object, "samples_ts") ||
           json_has(object, "avg_ts");
}

/* What lies between tests must hold no piece of one. `open` is the array's bracket, or NULL. */
static void check_gap(const struct token_log *log, struct span gap, const char **open,
                      struct error *error)
{
    static const char *const keys[] = {"\"build_commit\"", "\"n_prompt\"", "\"avg_ts\"",
                                       "\"samples_", NULL};
    for (struct span line; !error->kind && span_take_line(&gap, &line);) {
        line = span_trim(line);
        if (has_any_mark(line, keys))
            fail_input(error, "the test here is cut off or damaged; " AGAIN);
        if (span_is(line, "[") && *open)
            fail_input(error, "the run before this line stopped before its last test; " AGAIN);
        if (error->kind)
            token_log_blame(log, line.data, error);
        *open = span_is(line, "[") ? line.data : span_starts_with(line, "]") ? NULL : *open;
    }
}

static void parse(struct token_log *log, struct error *error)
{
    struct span rest = log->text;
    const char *gap = rest.data, *open = NULL;
    while (!error->kind && log->runs.count <= MOST_RECORDINGS && span_take_through(&rest, "{")) {
        struct span text = {rest.data - 1, rest.length + 1};
        json_error_t problem;
        json_t *object = json_loadb(text.data, text.length, JSON_DISABLE_EOF_CHECK, &problem);
        /* The last line of JSONL may be cut before any key that would give it away. */
        bool is_cut = !object && (text.data == log->text.data || text.data[-1] == '\n') &&
                      memchr(text.data, '\n', text.length) == text.data + text.length - 1;
        text.length = MIN((size_t)MAX(problem.position, 1), text.length);
        if (is_test(object) || is_cut) {
            check_gap(log, (struct span){gap, (size_t)(text.data - gap)}, &open, error);
            if (!error->kind &&
                !(is_cut ? fail_input(error, "the test here is cut off or damaged; " AGAIN)
                         : take_test(log, object, text, error)))
                token_log_blame(log, text.data, error);
            gap = text.data + text.length;
        }
        /* What stopped the parser may be the brace of the next test. */
        span_skip(&rest, object ? text.length - 1 : MAX(text.length, 2) - 2);
        json_decref(object);
    }
    if (log->runs.count > MOST_RECORDINGS)
        return;
    const char *end = log->text.data + log->text.length;
    check_gap(log, (struct span){gap, (size_t)(end - gap)}, &open, error);
    if (open && !error->kind) {
        fail_input(error,
                   "the JSON list that opens here never ends, so tests may be missing; " AGAIN);
        token_log_blame(log, open, error);
    }
}

static bool read_tests(struct input *input, recording_list *tests, struct error *error)
{
    return token_runs_read("llama.cpp", "\"avg_ts\"", parse, input, tests, error);
}

const struct profile_format llama_bench_format = {
    .name = "llama_bench_json",
    .recognise = recognise,
    .read = read_tests,
    .holds_token_tests = true,
};
