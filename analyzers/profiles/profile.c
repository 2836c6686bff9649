#include "analyzers/profiles/profile.h"

#include "analyzers/inputs/unrecognised.h"

#define ADDRESS_OF(format) &(format),
static const struct profile_format *const formats[] = {PROFILE_FORMATS(ADDRESS_OF)};

const struct profile_format *profile_format_of(struct span start, enum certainty *certainty)
{
    const struct profile_format *best = NULL;
    *certainty = CERTAINLY_NOT;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        enum certainty claimed = formats[i]->recognise(start);
        if (claimed > *certainty) {
            best = formats[i];
            *certainty = claimed;
        }
    }
    return best;
}

const struct profile_format *profile_find_late(struct input *input, bool only_token_tests)
{
    enum { OVERLAP_BYTES = 4096 };
    for (;;) {
        struct span window = input_peek(input, RECOGNITION_BYTES);
        window.length = MIN(window.length, RECOGNITION_BYTES);
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            if ((formats[i]->holds_token_tests ||
                 (formats[i]->may_start_late && !only_token_tests)) &&
                formats[i]->recognise(window) != CERTAINLY_NOT)
                return formats[i];
        }
        if (window.length < RECOGNITION_BYTES || !looks_like_text(window))
            return NULL;
        input_skip(input, window.length - OVERLAP_BYTES);
    }
}

/* As after a mark between thousands. */
static bool starts_with_three_digits(struct span rest)
{
    size_t digits = 0;
    while (digits < rest.length && is_digit(rest.data[digits]))
        digits++;
    return digits == 3;
}

struct span profile_make_plain(char *text, size_t length)
{
    static const char *const twins[][2] = {{"\u00a0", " "}, {"\uff08", "("}, {"\uff09", ")"},
                                           {"\uff3b", "["}, {"\uff3d", "]"}, {"\uff1a", ":"},
                                           {"\uff05", "%"}, {"\uff1d", "="}};
    struct span rest = {text, length};
    if (!span_contains(rest, "\xc2") && !span_contains(rest, "\xef"))
        return rest;
    for (length = 0; rest.length > 0; length++) {
        struct span after = rest;
        size_t i = 0;
        while (i < COUNT_OF(twins) && !span_take(&after, twins[i][0]))
            i++;
        bool stays = i == COUNT_OF(twins) || (i == 0 && length > 0 && is_digit(text[length - 1]) &&
                                              starts_with_three_digits(after));
        text[length] = *(stays ? rest.data : twins[i][1]);
        span_skip(&rest, stays ? 1 : rest.length - after.length);
    }
    return (struct span){text, length};
}

/* What was taken from an input lies in its window, which nobody will read again. */
static struct span plain_from(struct input *input, struct span taken)
{
    return profile_make_plain(input->window + (taken.data - input->window), taken.length);
}

bool profile_check_run_count(size_t count, struct error *error)
{
    return count <= MOST_RECORDINGS ||
           fail_input(error, "the file holds more than %d runs; split it into smaller files",
                      MOST_RECORDINGS);
}

bool profile_read_lines(struct input *input, const recording_list *runs, profile_line_reader *read,
                        void *state, struct error *error)
{
    struct log_layouts *layouts = log_layouts_new();
    struct line line;
    for (size_t number = 1; !error->kind && profile_check_run_count(runs->count, error) &&
                            input_take_line(input, &line);
         number++) {
        line.text = plain_from(input, line.text);
        /* Markdown's other way to mark code. */
        span_take(&line.text, "    ");
        read(state, log_line_read(layouts, line.text), line, error);
        if (error->kind)
            error_add_place(error, "line %zu", number);
    }
    log_layouts_free(layouts);
    return !error->kind;
}

void profile_add_inference(struct trace_summary *trace, int64_t start_ns, int64_t duration_ns)
{
    if (trace->inferences.count < MOST_INFERENCES)
        *vector_push(&trace->inferences) = (struct inference){
            .start_ns = start_ns, .duration_ns = duration_ns, .number = trace->inference_count};
    trace->inference_count++;
}

void profile_add_time(struct recording *run, double time_ns)
{
    run->trace.holds_only_times = true;
    profile_add_inference(&run->trace, 0, time_ns > 0 && time_ns < 0x1p52 ? llround(time_ns) : 0);
}

struct metric_summary *profile_state(struct recording *run, const struct metric *metric,
                                     double value)
{
    if (!(value > 0 && value < 0x1p62))
        return NULL;
    struct metric_summary *stated = side_summary_for(&run->stated, metric);
    stated->median = metric_round(metric, value);
    stated->launches.count = 0;
    *vector_push(&stated->launches) = stated->median;
    return stated;
}

struct metric_summary *profile_state_mean_latency(struct recording *run, double mean_ns)
{
    struct metric_summary *latency = profile_state(run, &latency_metric, mean_ns);
    if (latency) {
        latency->mean = optional_of(latency->median);
        latency->is_mean = true;
    }
    return latency;
}

void profile_state_median_latency(struct recording *run, double median_ns)
{
    struct metric_summary *latency = profile_state(run, &latency_metric, median_ns);
    if (latency)
        latency->is_mean = false;
}

size_t profile_count(double value)
{
    return value > 0 && value < 0x1p62 ? (size_t)round(value) : 0;
}

/* It ends with a line where it can, so that no character is split. */
static struct span take_window(void *stream)
{
    struct input *input = stream;
    struct span window = input_peek(input, 2 * (size_t)TABLE_HEADER_WITHIN);
    const char *end = input->ended ? NULL : memrchr(window.data, '\n', window.length);
    window.length = end ? (size_t)(end - window.data) + 1 : window.length;
    input_skip(input, window.length);
    return plain_from(input, window);
}

bool profile_open_table(struct table *table, struct input *input, const char *const *columns)
{
    bool found = table_open(table, take_window(input), columns);
    table->refill = take_window;
    table->stream = input;
    return found;
}
