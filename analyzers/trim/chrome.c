/* Chrome's JSON. The excerpt is valid JSON even where the original is not. */
#include "analyzers/traces/chrome/events.h"
#include "analyzers/trim/lines.h"
#include "analyzers/trim/trimmers.h"
#include "base/json.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

struct objects {
    struct lines lines; /* of systemTraceEvents; its hooks serve the JSON events too */
    /* The members that name a track, as text with a comma before each. */
    struct names origins;
    struct buffer text, scratch;
};

static void add_escaped(struct buffer *out, struct span text)
{
    struct buffer valid = {0};
    text_add_printable(&valid, text);
    for (const char *at = buffer_text(&valid); *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_char(out, '\\');
        if ((unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", *at);
        else
            buffer_add_char(out, *at);
    }
    buffer_release(&valid);
}

static void add_string(struct buffer *out, struct span text)
{
    buffer_add_char(out, '"');
    add_escaped(out, text);
    buffer_add_char(out, '"');
}

static void add_string_line(struct buffer *out, struct span line)
{
    add_escaped(out, line);
    buffer_add_text(out, "\\n");
}

static bool is_valid(struct span text)
{
    json_t *value = json_loadb(text.data ? text.data : "", text.length,
                               JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    json_decref(value);
    return value != NULL;
}

static bool is_small_number(struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.data[i]))
            return false;
    }
    return text.length > 0 && text.length < 19 && *text.data != '0';
}

/* Broken arguments are kept as text. */
static void add_member(struct objects *objects, const char *key, const struct token *value)
{
    struct buffer *out = &objects->text;
    if (!value->text.data)
        return;
    buffer_add_text(out, ",\"");
    buffer_add_text(out, key);
    buffer_add_text(out, "\":");
    bool is_arguments = strcmp(key, "args") == 0;
    if (value->is_string) {
        add_string(out, unescaped(value->text, &objects->scratch));
    } else if (is_small_number(value->text) || is_valid(value->text)) {
        buffer_add(out, value->text.data, value->text.length);
    } else {
        buffer_add_text(out, is_arguments ? "{\"text\":" : "");
        add_string(out, value->text);
        buffer_add_text(out, is_arguments ? "}" : "");
    }
}

static void add_repaired(struct objects *objects, const struct chrome_record *record)
{
    buffer_add_text(&objects->text, "{\"ph\":");
    add_string(&objects->text, token_of(record, PHASE)->text);
    for (enum field field = 0; field < IGNORED; field++) {
        const struct token *value = token_of(record, field);
        bool is_scoped = field == KEY && !value->is_string && span_starts_with(value->text, "{");
        if (field != PHASE)
            add_member(objects, is_scoped ? "id2" : chrome_field_names[field], value);
    }
    buffer_add_char(&objects->text, '}');
}

/* A counter's origin ends where its value is to follow. */
static void note_origin(struct objects *objects, const struct chrome_record *record,
                        struct event *event)
{
    struct buffer *text = &objects->text;
    add_member(objects, "pid", token_of(record, PROCESS));
    add_member(objects, "tid", token_of(record, THREAD));
    add_member(objects, "cat", token_of(record, CATEGORY));
    if (event->kind == EVENT_MEMORY) {
        struct span arguments = token_of(record, ARGUMENTS)->text, series = {0};
        struct scanner scanner = {arguments.data + 1, arguments.data + arguments.length};
        scanner_take_key(&scanner, &series);
        add_member(objects, "name", token_of(record, NAME));
        buffer_add_text(text, ",\"args\":{");
        add_string(text, unescaped(series, &objects->scratch));
    }
    event->other = text->length < LONGEST_NAME_BYTES
                       ? names_add(&objects->origins, buffer_span(text))
                       : NAME_OVERFLOW;
    event->cpu = event->other == NAME_OVERFLOW ? 0 : HAS_ORIGIN;
    buffer_set_length(text, 0);
}

static void take_object(struct reader_hooks *hooks, const struct chrome_record *record,
                        struct span object)
{
    struct objects *objects = (struct objects *)hooks;
    struct cutter *cutter = objects->lines.cutter;
    struct event *event = cutter_event_to_restate(cutter);
    if (event)
        note_origin(objects, record, event);
    struct span phase = token_of(record, PHASE)->text;
    int64_t time_ns;
    bool stays = span_starts_with(phase, "M") ||
                 (phase.length > 0 && number_thousandfold(token_of(record, TIME)->text, &time_ns) &&
                  cutter_keeps(cutter, &cutter->spool, time_ns));
    cutter_pass_on(cutter);
    if (!stays)
        return;
    buffer_add_text(&objects->text, ",\n");
    if (is_valid(object))
        buffer_add(&objects->text, object.data, object.length);
    else
        add_repaired(objects, record);
    spool_add(&cutter->spool, buffer_span(&objects->text));
    buffer_set_length(&objects->text, 0);
}

static void add_microseconds(struct buffer *out, const char *key, int64_t ns)
{
    buffer_printf(out, ",\"%s\":%s%" PRId64 ".%03" PRId64, key, ns < 0 ? "-" : "",
                  imaxabs(ns / NS_PER_US), imaxabs(ns % NS_PER_US));
}

static void encode_edge(void *context, const struct event *event, struct buffer *out)
{
    const struct objects *objects = context;
    if (event->cpu != HAS_ORIGIN)
        return;
    buffer_printf(out, ",\n{\"ph\":\"%c\"",
                  event->kind == EVENT_BEGIN   ? 'B'
                  : event->kind == EVENT_END   ? 'E'
                  : event->kind == EVENT_SLICE ? 'X'
                                               : 'C');
    add_microseconds(out, "ts", event->time_ns);
    if (event->kind == EVENT_SLICE)
        add_microseconds(out, "dur", event->value);
    if (event->kind == EVENT_BEGIN || event->kind == EVENT_SLICE) {
        buffer_add_text(out, ",\"name\":");
        add_string(out, span_of(names_text(objects->lines.cutter->reading->names, event->name)));
    }
    buffer_add_text(out, names_text(&objects->origins, event->other));
    if (event->kind == EVENT_MEMORY)
        buffer_printf(out, ":%" PRId64 "}", event->value);
    buffer_add_char(out, '}');
}

static struct reader_hooks *start(struct cutter *cutter)
{
    struct objects *objects = xcalloc(1, sizeof *objects);
    lines_init(&objects->lines, cutter, &cutter->second_spool, add_string_line);
    names_init(&objects->origins);
    objects->lines.hooks.object = take_object;
    return &objects->lines.hooks;
}

/* Every event is written with a comma before it, which the first must lose. */
struct array_sink {
    struct byte_sink sink, *inner;
    bool has_events;
};

static bool write_in_array(struct byte_sink *sink, struct span bytes)
{
    struct array_sink *array = (struct array_sink *)sink;
    span_skip(&bytes, !array->has_events);
    array->has_events = true;
    byte_sink_add(array->inner, bytes);
    return true;
}

static void write_excerpt(struct reader_hooks *hooks, struct byte_sink *sink)
{
    struct objects *objects = (struct objects *)hooks;
    struct cutter *cutter = objects->lines.cutter;
    struct array_sink array = {.sink.write = write_in_array, .inner = sink};
    byte_sink_add(sink,
                  span_of("{\"otherData\":{\"note\":\"" EXCERPT_MARK "\"},\"traceEvents\":["));
    spool_write_out(&cutter->spool, cutter->edges, encode_edge, objects, &array.sink);
    sink->failure = sink->failure ? sink->failure : array.sink.failure;
    byte_sink_add(sink, span_of("\n]"));
    if (objects->lines.has_events) {
        byte_sink_add(sink, span_of(",\n\"systemTraceEvents\":\""));
        lines_write_events(&objects->lines, sink);
        byte_sink_add(sink, buffer_span(&objects->lines.tables));
        byte_sink_add(sink, span_of("\""));
    }
    byte_sink_add(sink, span_of("}\n"));
}

static void free_objects(struct reader_hooks *hooks)
{
    struct objects *objects = (struct objects *)hooks;
    lines_release(&objects->lines);
    names_release(&objects->origins);
    buffer_release(&objects->text);
    buffer_release(&objects->scratch);
    free(objects);
}

const struct trimmer chrome_json_trimmer = {
    .format = &chrome_json_format,
    .start = start,
    .write = write_excerpt,
    .free = free_objects,
};
