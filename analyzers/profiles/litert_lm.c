/* What `litert-lm benchmark` prints: its settings, and then four results. */
#include "analyzers/profiles/token_runs.h"

#include "base/clock.h"
#include "base/number.h"

#define FIRST_LINE "Benchmarking model:"
#define PROMPT_LABEL "Number of tokens in prefill"
#define AGAIN "run litert-lm benchmark again, and keep all of its output"

static const struct {
    const char *label, *unit;
    const struct metric *metric;
} results[] = {{"Prefill speed", "tokens/s", &prefill_metric},
               {"Decode speed", "tokens/s", &decode_metric},
               {"Init time", "s", &init_metric},
               {"Time to first token", "s", &first_token_metric}};

static const struct {
    const char *label, *key;
} settings[] = {{"Backend", "backend"},
                {"Max number of tokens", "context"},
                {"Cache", "cache"},
                {"Speculative decoding", "speculative_decoding"},
                {"Target", "target"}};

static enum certainty recognise(struct span start)
{
    return span_contains(start, PROMPT_LABEL ":") ||
                   (span_contains(start, "Prefill speed:") && span_contains(start, "Init time:"))
               ? PROBABLY
               : CERTAINLY_NOT;
}

/* "Benchmarking model: NAME (PATH)" */
static void take_model(struct token_run *run, struct span text)
{
    struct span path = text;
    if (span_ends_with(text, ")") && span_take_through(&path, " ("))
        path.length--;
    /* A model that was imported has the same file's name as every other. */
    token_run_set_model(run, span_ends_with(path, "model.litertlm") && path.data > text.data
                                 ? (struct span){text.data, (size_t)(path.data - text.data) - 2}
                                 : path);
}

static void take_length(struct span text, size_t *tokens, struct error *error)
{
    double count = 0;
    if (!number_parse(text, &count, error))
        fail_input(error, "the number of tokens cannot be read; " AGAIN);
    *tokens = profile_count(count);
}

static void take_result(struct token_run *run, size_t which, struct span text, struct error *error)
{
    const struct metric *metric = results[which].metric;
    double value = 0;
    if (!number_take(&text, &value, error) || !span_is(span_trim(text), results[which].unit))
        fail_input(error, "'%s' is not followed by a number and %s; " AGAIN, results[which].label,
                   results[which].unit);
    if (values_of(&run->values, metric)->count > 0)
        fail_input(error, "'%s' comes twice in one run, so lines are missing; " AGAIN,
                   results[which].label);
    *vector_push(values_for(&run->values, metric)) =
        metric->unit_kind == UNIT_DURATION ? value * NS_PER_S : value;
}

static bool is_whole(const struct token_run *run)
{
    return run->values.count == COUNT_OF(results);
}

static void take_field(struct token_run *run, struct span label, struct span value,
                       struct error *error)
{
    if (span_is(label, PROMPT_LABEL))
        take_length(value, &run->prompt_tokens, error);
    if (span_is(label, "Number of tokens in decode"))
        take_length(value, &run->answer_tokens, error);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (span_is(label, settings[i].label))
            json_set_format(run->settings, settings[i].key, "%.*s", SPAN_ARGS(value));
    }
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (span_is(label, results[i].label))
            take_result(run, i, value, error);
    }
}

/* People paste a run from its first line, its lengths or its results. */
static bool may_start_run(struct span label)
{
    bool may = span_is(label, PROMPT_LABEL);
    for (size_t i = 0; i < COUNT_OF(results); i++)
        may |= span_is(label, results[i].label);
    return may;
}

static void parse(struct token_log *log, struct error *error)
{
    struct token_run *run = NULL; /* while it lacks a result */
    struct span rest = log->text, line = rest, label;
    while (!error->kind && log->runs.count <= MOST_RECORDINGS && span_take_line(&rest, &line)) {
        struct span value = span_trim(line);
        /* It exits 0 after either. */
        if (span_starts_with(value, "An error occurred during benchmarking") ||
            (span_starts_with(value, "Could not find ") && span_contains(value, " locally in "))) {
            fail_input(
                error,
                "litert-lm reports an error on this line; fix that, and run the benchmark again");
        } else if (span_take(&value, FIRST_LINE)) {
            if (run)
                fail_input(error, "the run before this line lacks some of its results; " AGAIN);
            run = token_log_add(log, (struct span){0});
            take_model(run, span_trim(value));
        } else if (span_take_field(&value, ':', &label)) {
            label = span_trim(label);
            if (!run && may_start_run(label))
                run = token_log_add(log, (struct span){0});
            if (run)
                take_field(run, label, span_trim(value), error);
            run = run && is_whole(run) ? NULL : run;
        }
    }
    if (run && log->runs.count <= MOST_RECORDINGS)
        fail_input(error, "the log ends before the last run's results; " AGAIN);
    if (error->kind)
        token_log_blame(log, line.data, error);
}

static bool read_tests(struct input *input, recording_list *tests, struct error *error)
{
    return token_runs_read("litert-lm", "Decode speed:", parse, input, tests, error);
}

const struct profile_format litert_lm_format = {
    .name = "litert_lm_log",
    .recognise = recognise,
    .read = read_tests,
    .holds_token_tests = true,
};
