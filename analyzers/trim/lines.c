#include "analyzers/trim/lines.h"

#include "analyzers/trim/binder.h"
#include "analyzers/trim/line_edges.h"

#include <inttypes.h>
#include <stdlib.h>

#define LARGEST_TABLES (16 * MIB)

/*
 * A held switch is parsed after this many lines, well within what the sorter can still put in
 * order.
 */
enum { MOST_LINES_PUT_OFF = 4096 };

static void read_put_off(struct reader_hooks *hooks, struct ftrace_text *text)
{
    struct lines *lines = (struct lines *)hooks;
    for (size_t cpu = 0; cpu < lines->cpu_count; cpu++) {
        struct buffer *payload = &lines->put_off[cpu].payload;
        const struct ftrace_line line = {.time_ns = lines->put_off[cpu].time_ns,
                                         .cpu = (uint16_t)cpu,
                                         .event = span_of("sched_switch"),
                                         .payload = {payload->data, payload->length}};
        if (payload->length > 0)
            ftrace_read_payload(&text->kernel, &line);
        buffer_set_length(payload, 0);
    }
    lines->lines_put_off = 0;
    cutter_pass_on(lines->cutter);
}

static bool passes_over(struct lines *lines, const struct ftrace_line *line)
{
    if (!span_starts_with(line->event, "sched_") ||
        cutter_region(lines->cutter, line->time_ns)->kind != REGION_FAR)
        return false;
    if (span_is(line->event, "sched_switch")) {
        struct put_off_switch *latest = &lines->put_off[line->cpu];
        buffer_set_length(&latest->payload, 0);
        buffer_add(&latest->payload, line->payload.data, line->payload.length);
        latest->time_ns = line->time_ns;
        lines->cpu_count = MAX(lines->cpu_count, (size_t)line->cpu + 1);
    }
    return true;
}

static uint32_t number_after(struct span payload, const char *key)
{
    int64_t number = 0;
    return span_take_through(&payload, key) && span_take_integer(&payload, &number)
               ? (uint32_t)number
               : 0;
}

static bool is_one_way(struct span payload)
{
    struct span flags;
    return span_take_through(&payload, "flags=") && span_take_word(&payload, &flags) &&
           strchr("13579bdf", flags.data[flags.length - 1]);
}

static bool is_of_a_cut_call(struct lines *lines, const struct ftrace_line *line)
{
    bool is_receipt = span_is(line->event, "binder_transaction_received");
    if (!is_receipt && !span_is(line->event, "binder_transaction"))
        return false;
    enum binder_step step = is_receipt                              ? BINDER_RECEIPT
                            : number_after(line->payload, "reply=") ? BINDER_REPLY
                                                                    : BINDER_REQUEST;
    if (step == BINDER_REQUEST && is_one_way(line->payload))
        return false;
    return cutter_drops_binder_step(
        lines->cutter, (struct event){.time_ns = line->time_ns,
                                      .value = number_after(line->payload, "transaction="),
                                      .subject = line->tid,
                                      .other = number_after(line->payload, "dest_thread="),
                                      .detail = step});
}

static void keep(struct lines *lines, const struct ftrace_line *line)
{
    struct buffer *out = &lines->scratch;
    if (line->lost_before > 0) {
        char *loss = xprintf("CPU:%u [LOST %" PRId64 " EVENTS]", line->loss_cpu, line->lost_before);
        lines->encode(out, span_of(loss));
        free(loss);
    }
    lines->encode(out, line->whole);
    spool_add(lines->spool, buffer_span(out));
    buffer_set_length(out, 0);
}

static bool take_event_line(struct reader_hooks *hooks, struct ftrace_text *text,
                            const struct ftrace_line *line)
{
    struct lines *lines = (struct lines *)hooks;
    lines->has_events = true;
    if (++lines->lines_put_off == MOST_LINES_PUT_OFF)
        read_put_off(hooks, text);
    if (passes_over(lines, line) || (line->lost_before == 0 && is_of_a_cut_call(lines, line)))
        return true;
    bool understood = ftrace_read_payload(&text->kernel, line);
    if (understood && cutter_keeps(lines->cutter, lines->spool, line->time_ns))
        keep(lines, line);
    return understood;
}

static void take_table_line(struct reader_hooks *hooks, struct span line)
{
    struct lines *lines = (struct lines *)hooks;
    if (lines->tables.length == 0)
        lines->encode(&lines->tables, span_of("PROCESS DUMP"));
    if (lines->tables.length < LARGEST_TABLES)
        lines->encode(&lines->tables, line);
}

void lines_init(struct lines *lines, struct cutter *cutter, struct spool *spool,
                line_encoder *encode)
{
    *lines = (struct lines){.hooks = {.event_line = take_event_line,
                                      .table_line = take_table_line,
                                      .text_end = read_put_off},
                            .cutter = cutter,
                            .spool = spool,
                            .encode = encode};
}

void lines_release(struct lines *lines)
{
    for (size_t cpu = 0; cpu < lines->cpu_count; cpu++)
        buffer_release(&lines->put_off[cpu].payload);
    buffer_release(&lines->tables);
    buffer_release(&lines->scratch);
}

static void encode_each(struct lines *lines, struct span text, struct buffer *out)
{
    for (struct span line; span_take_line(&text, &line);)
        lines->encode(out, line);
}

static void encode_edge(void *context, const struct event *event, struct buffer *out)
{
    struct lines *lines = context;
    lines_restate(lines->cutter->edges, lines->cutter->reading->names, event, &lines->scratch);
    encode_each(lines, buffer_span(&lines->scratch), out);
    buffer_set_length(&lines->scratch, 0);
}

void lines_write_events(struct lines *lines, struct byte_sink *sink)
{
    /* Not the original heading, whose count of events would make this look cut off. */
    static const char heading[] = "# tracer: nop\n#\n# " EXCERPT_MARK "\n#\n"
                                  "#           TASK-PID    TGID   CPU#      TIMESTAMP  FUNCTION\n";
    struct buffer encoded = {0};
    encode_each(lines, span_of(heading), &encoded);
    byte_sink_add(sink, buffer_span(&encoded));
    buffer_release(&encoded);
    spool_write_out(lines->spool, lines->cutter->edges, encode_edge, lines, sink);
}
