/* Chrome JSON's outer layer: an array of events, or an object that holds one, never read whole. */
#include "analyzers/traces/chrome/events.h"

#include "analyzers/inputs/unrecognised.h"
#include "analyzers/traces/text/ftrace.h"
#include "base/memory.h"

#include <inttypes.h>

enum { USUAL_EVENT_BYTES = 4096, LONGEST_ESCAPE = 12 };

static enum certainty recognise(struct span start)
{
    span_skip_spaces(&start);
    bool is_array = span_take(&start, "[");
    span_skip_spaces(&start);
    if (!span_take(&start, "{"))
        return CERTAINLY_NOT;
    if (span_contains(start, "\"ph\"") || span_contains(start, "raceEvents\""))
        return PROBABLY;
    /* Metadata may come first, and be long. */
    return is_array || !looks_like_text(start) ? CERTAINLY_NOT : POSSIBLY;
}

static struct scanner scanner_over(struct span text)
{
    return (struct scanner){text.data, text.data + text.length};
}

/* Skip white space and commas, and give the next byte without taking it; -1 at the end. */
static inline int next_item(struct input *input)
{
    for (struct span ahead; (ahead = input_peek(input, 1)).length > 0;) {
        for (size_t at = 0; at < ahead.length; at++) {
            if ((unsigned char)ahead.data[at] > ' ' && ahead.data[at] != ',') {
                input_skip(input, at);
                return (unsigned char)ahead.data[at];
            }
        }
        input_skip(input, ahead.length);
    }
    return -1;
}

/* After a broken event, go on at a brace that starts a line or follows another's end. */
static void find_next_event(struct input *input)
{
    char before[2] = {'{', '{'};
    for (struct span ahead; (ahead = input_peek(input, 1)).length > 0; input_skip(input, 1)) {
        char byte = *ahead.data;
        if (byte == '{' && (before[1] == '\n' || (before[0] == '}' && before[1] == ',')))
            return;
        if (byte != ' ' && byte != '\t') {
            before[0] = before[1];
            before[1] = byte;
        }
    }
}

/* False if the stream ends inside the event. */
static inline bool read_event(struct chrome_events *events, struct input *input)
{
    for (size_t wanted = USUAL_EVENT_BYTES;;) {
        struct span ahead = input_peek(input, wanted);
        struct scanner scanner = scanner_over(ahead);
        bool whole = chrome_read_event(events, &scanner), ran_out = scanner.at == scanner.end;
        if (!whole && ran_out && input->ended && ahead.length < wanted)
            return false;
        if (!whole && ran_out && ahead.length < MOST_JSON_EVENT_BYTES) {
            wanted = MIN(2 * ahead.length, MOST_JSON_EVENT_BYTES);
            continue;
        }
        input_skip(input, (size_t)(scanner.at - ahead.data));
        if (whole || events->error->kind)
            return true;
        if (ran_out)
            events->reading->passed_limits |= LIMIT_JSON_EVENT;
        else
            reading_note_unreadable(events->reading);
        find_next_event(input);
        return true;
    }
}

/* The format allows the closing bracket to be missing. */
static void read_events(struct chrome_events *events, struct input *input)
{
    for (int next; !events->error->kind && (next = next_item(input)) >= 0;) {
        if (next == ']' || next == '}') {
            input_skip(input, next == ']');
            return;
        }
        if (next != '{') {
            input_skip(input, 1);
        } else if (!read_event(events, input)) {
            reading_mark_cut(events->reading);
            input_skip(input, input_peek(input, 1).length);
        }
    }
}

/* Call at a quote. Hands over each line of the string, if there is someone to take them. */
static void read_long_string(struct input *input, struct ftrace_text *text)
{
    struct buffer line = {0};
    bool closed = false;
    input_skip(input, 1);
    for (struct span ahead; !closed && (ahead = input_peek(input, LONGEST_ESCAPE)).length > 0;) {
        struct span rest = ahead;
        size_t plain =
            (size_t)(find_quote_or_escape(ahead.data, ahead.data + ahead.length) - ahead.data);
        buffer_add(&line, ahead.data, plain);
        span_skip(&rest, plain);
        closed = span_take(&rest, "\"");
        if (plain == 0 && !closed)
            take_escape(&rest, &line);
        input_skip(input, ahead.length - rest.length);
        struct span whole = {line.data, line.length};
        if (!closed && !span_ends_with(whole, "\n") && line.length < LONGEST_LINE_BYTES)
            continue;
        if (text)
            ftrace_text_read_line(text, (struct line){span_trim(whole), true});
        buffer_set_length(&line, 0);
    }
    buffer_release(&line);
}

static void skip_value(struct input *input)
{
    size_t depth = 0;
    for (struct span ahead; (ahead = input_peek(input, 1)).length > 0;) {
        char byte = *ahead.data;
        if (depth == 0 && (byte == ',' || byte == '}' || byte == ']'))
            return;
        depth += (size_t)(byte == '{' || byte == '[') - (size_t)(byte == '}' || byte == ']');
        if (byte == '"')
            read_long_string(input, NULL);
        else
            input_skip(input, 1);
    }
}

/* Whether it held trace events of either kind. */
static bool read_container(struct chrome_events *events, struct input *input)
{
    bool found = false;
    input_skip(input, 1);
    while (!events->error->kind && next_item(input) == '"') {
        struct span ahead = input_peek(input, USUAL_EVENT_BYTES), key;
        struct scanner scanner = scanner_over(ahead);
        if (!scanner_take_key(&scanner, &key))
            break;
        bool is_events = span_is(key, "traceEvents"), is_system = span_is(key, "systemTraceEvents");
        input_skip(input, (size_t)(scanner.at - ahead.data));
        found |= is_events || is_system;
        if (is_events && next_item(input) == '[') {
            read_events(events, input);
        } else if (is_system && next_item(input) == '"') {
            struct ftrace_text *text = ftrace_text_new(events->reading);
            read_long_string(input, text);
            ftrace_text_free(text);
        } else {
            skip_value(input);
        }
    }
    if (next_item(input) < 0)
        reading_mark_cut(events->reading);
    return found;
}

/* Some tools write one event on each line, with nothing around them. */
static bool starts_with_an_event(struct input *input)
{
    struct scanner scanner = scanner_over(input_peek(input, RECOGNITION_BYTES));
    struct token object, phase;
    return scanner_take_nested(&scanner, &object) && token_find(object, "ph", &phase);
}

static bool read_trace(struct reading *reading, struct error *error)
{
    struct chrome_events events = {.reading = reading, .error = error};
    bool found = true;
    if (next_item(reading->input) == '{' && !starts_with_an_event(reading->input))
        found = read_container(&events, reading->input);
    else
        read_events(&events, reading->input);
    chrome_events_release(&events);
    if (error->kind)
        return error_add_place(error, "byte %" PRIu64, reading->input->offset);
    return found || fail_input(error, NOT_A_TRACE "it looks like JSON with no "
                                                  "traceEvents; give a trace in Chrome's format");
}

const struct trace_format chrome_json_format = {
    .name = "chrome_json",
    .is_far_from_sorted = true,
    .recognise = recognise,
    .read = read_trace,
};
