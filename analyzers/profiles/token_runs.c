#include "analyzers/profiles/token_runs.h"

#include "analyzers/stats/paired.h"
#include "base/log_trouble.h"
#include "base/text.h"

#include <stdlib.h>

#define LARGEST_LOG (64 * MIB)

/* With fewer, nothing could be judged, so their repetitions must stand in for them. */
enum { LEAST_PROCESSES = 5, MOST_SETTINGS = 200 };

static const struct metric *const stated_metrics[] = {
    &latency_metric, &prefill_metric, &decode_metric, &first_token_metric, &init_metric};

typedef VECTOR(const struct token_run *) run_list;

struct token_run *token_log_add(struct token_log *log, struct span identity)
{
    if (identity.length > 0 && json_object_getn(log->seen, identity.data, identity.length))
        return NULL;
    if (identity.length > 0)
        json_object_setn_new_nocheck(log->seen, identity.data, identity.length, json_true());
    struct token_run *run = vector_push(&log->runs);
    *run = (struct token_run){.settings = json_object(), .process = (double)log->runs.count};
    return run;
}

void token_run_set_model(struct token_run *run, struct span path)
{
    struct span folder = path;
    while (folder.length > 0 && !strchr("/\\", folder.data[folder.length - 1]))
        folder.length--;
    span_skip(&path, folder.length);
    if (path.length > 0)
        set_format(&run->model, "%.*s", SPAN_ARGS(path));
    json_set_format(run->settings, "folder", "%.*s", SPAN_ARGS(folder));
}

bool token_log_blame(const struct token_log *log, const char *at, struct error *error)
{
    size_t line = 1;
    for (const char *byte = log->text.data; byte < at; byte++)
        line += *byte == '\n';
    return error_add_place(error, "line %zu", line);
}

/* Gives the log's own words for a crash or a failure, or NULL. The caller frees them. */
static char *take_messages(struct span rest, const char *mark, struct buffer *text)
{
    struct log_layouts *layouts = log_layouts_new();
    struct log_trouble *trouble = log_trouble_new();
    for (struct span line; span_take_line(&rest, &line);) {
        const struct log_line logged = log_line_read(layouts, line);
        log_trouble_read(trouble, &logged, span_contains(logged.message, mark));
        buffer_add_span(text, logged.message);
        buffer_add_char(text, '\n');
    }
    const struct troubles found = log_trouble_so_far(trouble);
    const char *words = *found.crash ? found.crash : found.failure;
    char *copy = *words ? xstrdup(words) : NULL;
    log_trouble_free(trouble);
    log_layouts_free(layouts);
    return copy;
}

/* {model: {setting: the one value that it has, or null}} */
static json_t *survey_settings(const struct token_log *log)
{
    json_t *models = json_object();
    for (size_t i = 0; i < log->runs.count; i++) {
        const struct token_run *run = &log->runs.items[i];
        json_t *known = json_member_object(models, or_empty(run->model)), *value;
        const char *key;
        json_object_foreach (run->settings, key, value) {
            const json_t *earlier = json_object_get(known, key);
            json_object_set(known, key,
                            !earlier || json_equal(earlier, value) ? value : json_null());
        }
    }
    return models;
}

static void add_setting(struct buffer *test, const char *key, const char *value)
{
    buffer_separate(test, ",");
    size_t start = test->length;
    buffer_printf(test, "%s=%s", key, value);
    /* An id is one line, which the first two part. */
    for (char *at = test->data + start; (at = strpbrk(at, "/,\n\t"));)
        *at = '_';
}

static void add_lengths(struct buffer *test, const struct token_run *run)
{
    if (run->prompt_tokens > 0)
        add_setting(test, "prompt", format_whole((double)run->prompt_tokens).text);
    if (run->answer_tokens > 0)
        add_setting(test, "answer",
                    run->answer_is_free ? "any" : format_whole((double)run->answer_tokens).text);
    if (run->depth.is_set)
        add_setting(test, "depth", format_whole(run->depth.value).text);
}

/* In an order of its own, since builds and tools such as jq change the file's. */
static char *name_test(const struct token_run *run, json_t *survey)
{
    string_list varied = {0};
    const char *key;
    json_t *value;
    json_object_foreach (run->settings, key, value) {
        if (json_is_null(json_object_get(survey, key)))
            strings_add(&varied, key);
    }
    strings_sort(&varied);
    struct buffer test = {0};
    for (size_t i = 0; i < varied.count; i++)
        add_setting(&test, varied.items[i], json_text(run->settings, varied.items[i]));
    strings_release(&varied);
    add_lengths(&test, run);
    if (test.length == 0)
        buffer_add_text(&test, "default");
    return buffer_detach(&test);
}

static void state_metric(struct recording *test, const run_list *runs, const struct metric *metric)
{
    series all = {0}, means = {0};
    for (size_t i = 0, start = 0; i < runs->count; i++) {
        const series *values = values_of(&runs->items[i]->values, metric);
        bool ends_process =
            i + 1 == runs->count || runs->items[i + 1]->process != runs->items[i]->process;
        /* A process loads its model once, however often it says so. */
        if (metric != &init_metric || all.count == start)
            series_add(&all, values->items, values->count);
        if (ends_process && all.count > start)
            *vector_push(&means) = mean_of(metric, all.items + start, all.count - start);
        start = ends_process ? all.count : start;
    }
    bool is_sound = true;
    for (size_t i = 0; i < all.count; i++)
        is_sound &= all.items[i] > 1e-9 && all.items[i] < 1e18;
    if (!is_sound && !test->failure)
        test->failure = xprintf(
            "a value of %s is zero, negative or not a number; fix the benchmark, and run it again",
            metric->short_title);
    const series *launches = means.count >= LEAST_PROCESSES ? &means : &all;
    if (is_sound && all.count > 0) {
        struct metric_summary *summary = side_summary_for(&test->stated, metric);
        for (size_t i = 0; i < launches->count; i++)
            *vector_push(&summary->launches) = metric_round(metric, launches->items[i]);
        summary->median = metric_round(metric, stats_median(launches->items, launches->count));
        test->stated.launches = MAX(test->stated.launches, launches->count);
        test->stated.inferences = MAX(test->stated.inferences, all.count);
        test->shares_process |= launches->count > means.count;
    }
    free(all.items);
    free(means.items);
}

/* Decode slows as an answer grows, so only answers of about one length can be compared. */
static void describe_free_answers(struct recording *test, const run_list *runs)
{
    enum { FACTOR = 4 };
    series lengths = {0};
    for (size_t i = 0; i < runs->count; i++)
        *vector_push(&lengths) = (double)runs->items[i]->answer_tokens;
    if (!lengths.items)
        return;
    stats_sort(lengths.items, lengths.count);
    double least = 1, shortest = lengths.items[0], longest = lengths.items[lengths.count - 1];
    while (least * FACTOR <= lengths.items[lengths.count / 2])
        least *= FACTOR;
    json_set_format(test->environment, "answer", "%.0f to %.0f tokens", least, least * FACTOR - 1);
    if (shortest < longest)
        recording_note(test,
                       "the answers have %.0f to %.0f tokens, and decoding slows as an answer "
                       "grows; set the temperature to 0 to give every answer the same length",
                       shortest, longest);
    free(lengths.items);
}

static void describe(struct recording *test, const struct token_run *run)
{
    struct workload_description *workload = &test->stated.workload;
    set_text(&workload->model.name, run->model);
    workload->threads = profile_count(strtod(json_text(run->settings, "threads"), NULL));
    /* A prompt and its answer that were timed as one have only a latency. */
    if (!side_summary(&test->stated, &latency_metric))
        workload->language = (struct language_settings){
            .prompt_tokens = run->prompt_tokens,
            .depth = run->depth,
            .context = profile_count(strtod(json_text(run->settings, "context"), NULL))};
    workload->tool_settings = json_incref(run->settings);

    struct buffer lengths = {0};
    add_lengths(&lengths, run);
    test->environment = json_pack("{s:s}", "test", buffer_text(&lengths));
    buffer_release(&lengths);
    const char *const machine[] = {"processor", "gpu"};
    for (size_t i = 0; i < COUNT_OF(machine); i++) {
        if (*json_text(run->settings, machine[i]))
            json_copy_member(test->environment, run->settings, machine[i]);
    }
}

static void state_test(struct recording *test, const run_list *runs)
{
    for (size_t i = 0; i < runs->count && !test->failure; i++)
        set_text(&test->failure, runs->items[i]->doubt);
    for (size_t i = 0; i < COUNT_OF(stated_metrics); i++)
        state_metric(test, runs, stated_metrics[i]);
    describe(test, runs->items[0]);
    if (runs->items[0]->answer_is_free && runs->items[0]->answer_tokens > 0)
        describe_free_answers(test, runs);
}

static void gather(const struct token_log *log, recording_list *tests)
{
    json_t *surveys = survey_settings(log), *places = json_object();
    run_list *runs = xcalloc(log->runs.count + 1, sizeof *runs);
    size_t first = tests->count;
    for (size_t i = 0; i < log->runs.count; i++) {
        const struct token_run *run = &log->runs.items[i];
        json_t *known = json_member_object(places, or_empty(run->model));
        char *name = name_test(run, json_object_get(surveys, or_empty(run->model)));
        if (!json_has(known, name)) {
            json_set_whole(known, name, (double)(tests->count - first));
            recordings_add(tests)->test = xstrdup(name);
        }
        *vector_push(&runs[(size_t)json_number(known, name)]) = run;
        free(name);
    }
    for (size_t i = first; i < tests->count; i++) {
        state_test(&tests->items[i], &runs[i - first]);
        free(runs[i - first].items);
    }
    free(runs);
    json_decref(places);
    json_decref(surveys);
}

static void release_log(struct token_log *log)
{
    for (size_t i = 0; i < log->runs.count; i++) {
        struct token_run *run = &log->runs.items[i];
        free(run->model);
        free(run->doubt);
        json_decref(run->settings);
        values_release(&run->values);
    }
    free(log->runs.items);
    json_decref(log->seen);
}

bool token_runs_read(const char *runtime, const char *mark, token_parser *parse,
                     struct input *input, recording_list *tests, struct error *error)
{
    struct span whole = input_peek(input, LARGEST_LOG + 1);
    if (whole.length > LARGEST_LOG)
        return fail_input(error,
                          "the log is larger than the limit of %s; keep only the benchmark's lines",
                          format_size(LARGEST_LOG).text);
    struct buffer text = {0};
    char *trouble = take_messages(whole, mark, &text);
    buffer_set_length(&text, profile_make_plain(text.data, text.length).length);
    struct token_log log = {.text = buffer_span(&text), .seen = json_object()};
    parse(&log, error);
    profile_check_run_count(log.runs.count, error);
    for (size_t i = 0; i < log.runs.count; i++) {
        if (json_object_size(log.runs.items[i].settings) > MOST_SETTINGS)
            fail_input(error, "a test has more than %d settings; check that it is the right file",
                       MOST_SETTINGS);
    }
    size_t first = tests->count;
    if (!error->kind)
        gather(&log, tests);
    for (size_t i = first; i < tests->count; i++) {
        set_text(&tests->items[i].stated.workload.runtime, runtime);
        if (trouble)
            set_format(&tests->items[i].failure,
                       "a run in this log failed, so fix that and run the benchmark again: %s",
                       trouble);
    }
    release_log(&log);
    buffer_release(&text);
    free(trouble);
    return !error->kind;
}
