/* The line that ExecuTorch's runners of language models print after each answer. */
#include "analyzers/profiles/token_runs.h"

#include "base/clock.h"

#define MARK "PyTorchObserver {"

/* Below this, rounding to its clock could hide a change that matters from five runs. */
enum { LEAST_TICKS = 20 };

static enum certainty recognise(struct span start)
{
    return span_contains(start, MARK "\"") ? PROBABLY : CERTAINLY_NOT;
}

static double ticks_between(const json_t *stats, const char *from, const char *to)
{
    return json_number(stats, to) - json_number(stats, from);
}

static double tick_ns(const json_t *stats)
{
    return NS_PER_S / json_number_or(stats, "SCALING_FACTOR_UNITS_PER_SECOND", 1000);
}

static void take_rate(struct token_run *run, const json_t *stats, const struct metric *metric)
{
    bool is_prompt = metric->is_of_prompt;
    const char *part = is_prompt ? "prompt" : "answer";
    double ticks = is_prompt ? ticks_between(stats, "inference_start_ms", "prompt_eval_end_ms")
                             : ticks_between(stats, "prompt_eval_end_ms", "inference_end_ms"),
           tokens = (double)(is_prompt ? run->prompt_tokens : run->answer_tokens);
    if (ticks >= 0 && ticks < LEAST_TICKS && !run->doubt)
        set_format(&run->doubt,
                   "the %s took %s, too short for a clock that counts in steps of %s; make the %s "
                   "long enough to take %s",
                   part, format_duration(ticks * tick_ns(stats)).text,
                   format_duration(tick_ns(stats)).text, part,
                   format_duration(LEAST_TICKS * tick_ns(stats)).text);
    *vector_push(values_for(&run->values, metric)) =
        ticks > 0 ? tokens * NS_PER_S / (ticks * tick_ns(stats)) : 0;
}

static bool take_stats(struct token_log *log, const json_t *stats, struct span text,
                       struct error *error)
{
    static const char *const needed[] = {"prompt_tokens", "generated_tokens", "inference_start_ms",
                                         "prompt_eval_end_ms", "inference_end_ms"};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        double value = json_number_or(stats, needed[i], -1);
        if (value < 0 || value > 1e18)
            return fail_input(error,
                              "%s in this PyTorchObserver line is missing, negative or not a "
                              "number; copy the log again, or fix the program that printed it",
                              needed[i]);
    }
    if (!(tick_ns(stats) >= 1 && tick_ns(stats) <= NS_PER_S))
        return fail_input(error,
                          "SCALING_FACTOR_UNITS_PER_SECOND in this PyTorchObserver line is out of "
                          "range; copy the log again, or fix the program that printed it");
    struct token_run *run = token_log_add(log, text);
    if (!run)
        return true;
    run->prompt_tokens = profile_count(json_number(stats, "prompt_tokens"));
    run->answer_tokens = profile_count(json_number(stats, "generated_tokens"));
    run->answer_is_free = true;
    /* Some runners leave this 0, and then nothing shows that the process was new. */
    run->process = json_number(stats, "model_load_start_ms");
    take_rate(run, stats, &prefill_metric);
    if (run->answer_tokens > 0)
        take_rate(run, stats, &decode_metric);
    if (json_number(stats, "first_token_ms") != 0)
        *vector_push(values_for(&run->values, &first_token_metric)) =
            ticks_between(stats, "inference_start_ms", "first_token_ms") * tick_ns(stats);
    if (run->process > 0)
        values_set(&run->values, &init_metric,
                   ticks_between(stats, "model_load_start_ms", "model_load_end_ms") *
                       tick_ns(stats));
    return true;
}

static void parse(struct token_log *log, struct error *error)
{
    struct span rest = log->text;
    /* The answer's text may come before it in the line. */
    while (!error->kind && log->runs.count <= MOST_RECORDINGS && span_take_through(&rest, MARK)) {
        struct span ahead = {rest.data - 1, rest.length + 1};
        json_error_t problem;
        json_t *stats = json_loadb(ahead.data, ahead.length, JSON_DISABLE_EOF_CHECK, &problem);
        struct span line = {ahead.data, MIN((size_t)MAX(problem.position, 1), ahead.length)};
        if (!(stats ? take_stats(log, stats, line, error)
                    : fail_input(error, "this PyTorchObserver line is cut off or damaged; copy "
                                        "the log again, or delete the line")))
            token_log_blame(log, line.data, error);
        span_skip(&rest, line.length - 1);
        json_decref(stats);
    }
}

static bool read_tests(struct input *input, recording_list *tests, struct error *error)
{
    return token_runs_read("executorch", MARK, parse, input, tests, error);
}

const struct profile_format executorch_stats_format = {
    .name = "executorch_stats",
    .recognise = recognise,
    .read = read_tests,
    .holds_token_tests = true,
};
