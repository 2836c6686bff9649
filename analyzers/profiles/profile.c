#include "analyzers/profiles/profile.h"

#include "analyzers/inputs/unrecognised.h"
#include "analyzers/logs/providers.h"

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

static const struct profile_format *find_anywhere(struct input *input, bool only_token_tests)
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

const struct profile_format *profile_find_token_tests(struct input *input)
{
    return find_anywhere(input, true);
}

const struct profile_format *profile_find_late(struct input *input)
{
    return find_anywhere(input, false);
}

/* A web page or a chat turns some into no-break spaces. */
static struct span with_plain_spaces(struct span line, struct buffer *spare)
{
    if (!span_contains(line, "\u00a0"))
        return line;
    buffer_set_length(spare, 0);
    while (line.length > 0) {
        bool is_space = span_take(&line, "\u00a0");
        buffer_add(spare, is_space ? " " : line.data, 1);
        span_skip(&line, !is_space);
    }
    return (struct span){spare->data, spare->length};
}

bool profile_read_lines(struct input *input, const recording_list *runs, profile_line_reader *read,
                        void *state, struct error *error)
{
    struct log_layouts *layouts = log_layouts_new();
    struct buffer spare = {0};
    struct line line;
    for (size_t number = 1; !error->kind && input_take_line(input, &line); number++) {
        read(state, log_line_read(layouts, with_plain_spaces(line.text, &spare)), line.ended,
             error);
        if (error->kind)
            error_add_place(error, "line %zu", number);
        else if (runs->count > MOST_RECORDINGS)
            fail_input(error, "the file holds more than %d runs; split it into smaller files",
                       MOST_RECORDINGS);
    }
    log_layouts_free(layouts);
    buffer_release(&spare);
    return !error->kind;
}

unsigned profile_tools_in(struct span line)
{
    if (span_contains(line, "NPU operators = ") || span_contains(line, "Network summary for ") ||
        span_contains(line, ". Placing on CPU"))
        return TOOL_VELA;
    if (span_contains(line, "TensorFlow Lite") || span_contains(line, "timings in us"))
        return TOOL_TFLITE;
    return span_contains(line, "inference time cost") || providers_show_in(line) ? TOOL_ONNXRUNTIME
                                                                                 : 0;
}

void profile_note_tools(recording_list *runs, size_t first, unsigned tools)
{
    static const char *const names[] = {"TFLite", "ONNX Runtime", "Vela"};
    for (size_t tool = 0; tool < COUNT_OF(names); tool++) {
        for (size_t i = first; i < runs->count && (tools >> tool & 1); i++)
            recording_note(&runs->items[i],
                           "%s's messages in this log were not judged, since a file is read as one "
                           "tool's output; save them in a separate file, and analyze that too",
                           names[tool]);
    }
}

void profile_add_time(struct recording *run, double time_ns)
{
    struct trace_summary *trace = &run->trace;
    trace->holds_only_times = true;
    if (trace->inferences.count < MOST_INFERENCES)
        *vector_push(&trace->inferences) = (struct inference){
            .duration_ns = time_ns > 0 && time_ns < 0x1p52 ? llround(time_ns) : 0,
            .number = trace->inference_count};
    trace->inference_count++;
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

static struct span take_window(void *input)
{
    struct span window = input_peek(input, 2 * (size_t)TABLE_HEADER_WITHIN);
    input_skip(input, window.length);
    return window;
}

bool profile_open_table(struct table *table, struct input *input, const char *const *columns)
{
    bool found = table_open(table, take_window(input), columns);
    table->refill = take_window;
    table->stream = input;
    return found;
}
