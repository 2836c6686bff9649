#include "analyzers/trim/trim.h"

#include "analyzers/trim/cutter.h"
#include "analyzers/trim/trimmers.h"
#include "base/wire_out.h"

/*
 * A pass is repeated if it finds a definition after its use, more disorder than the sorter can
 * take, or half a binder call.
 */
enum { MOST_PASSES = 4 };

static const struct trimmer *const trimmers[] = {&perfetto_trimmer, &systrace_trimmer,
                                                 &systrace_html_trimmer, &chrome_json_trimmer};

struct trimming {
    struct trace_source source;
    const struct trimmer *trimmer;
    struct reading reading;
    struct cutter *cutter;
    struct reader_hooks *hooks;
};

static void end_pass(struct trimming *trimming)
{
    trimming->trimmer->free(trimming->hooks);
    cutter_free(trimming->cutter);
}

/* The caller ends the last pass, even on failure. */
static bool read_until_sure(struct trimming *trimming, const struct trace_options *options,
                            const struct trim_options *trim_options, struct error *error)
{
    enum sorter_mode mode = SORTER_WINDOW;
    for (int pass = 1;; pass++) {
        size_t window = options->window_events ? options->window_events
                                               : trace_source_window(trimming->source, mode);
        struct map *cut = trim_options->cut_transactions;
        size_t known_cuts = cut->count;
        trimming->cutter = cutter_new(&trimming->reading, trim_options, mode, window);
        trimming->hooks = trimming->trimmer->start(trimming->cutter);
        if (!trace_source_read(trimming->source, &trimming->reading, &trimming->cutter->sink,
                               trimming->hooks, error) ||
            !cutter_finish(trimming->cutter, error))
            return false;
        bool gave_up = sorter_gave_up(trimming->cutter->sorter);
        if (pass == MOST_PASSES ||
            (!gave_up && !trimming->reading.wants_second_pass && cut->count == known_cuts))
            return true;
        if (gave_up)
            map_release(cut);
        mode = gave_up ? SORTER_SPILL : mode;
        end_pass(trimming);
    }
}

static void suggest_names(struct edges *edges, struct names *names,
                          const struct trace_summary *trace)
{
    if (trace->has_process)
        edges_suggest_name(edges, trace->pid, names_add(names, span_of(trace->process_name)));
    for (size_t i = 0; i < trace->threads.competitors.count; i++) {
        const struct competitor *competitor = &trace->threads.competitors.items[i];
        if (!competitor->in_same_process)
            edges_suggest_name(edges, competitor->id, names_add(names, span_of(competitor->name)));
    }
}

bool trim_is_excerpt(struct span start)
{
    enum { FIRST_PACKET_BYTES = 64 };
    struct buffer half = {0};
    wire_add_number(&half, 1, EXCERPT_UUID_HALF);
    struct span packet = {start.data, MIN(start.length, FIRST_PACKET_BYTES)};
    /* An archive that holds an excerpt contains the mark too, but is not text. */
    bool is_excerpt = span_contains(packet, buffer_text(&half)) ||
                      (span_contains(start, EXCERPT_MARK) && !memchr(start.data, 0, start.length));
    buffer_release(&half);
    return is_excerpt;
}

bool trim_write(struct trace_source source, const struct trace_options *options,
                const struct trace_summary *trace, const stretch_list *stretches,
                struct byte_sink *sink, struct error *error)
{
    struct names names;
    struct trimming trimming = {.source = source, .reading.names = &names};
    for (size_t i = 0; i < COUNT_OF(trimmers); i++)
        trimming.trimmer = trimmers[i]->format == source.format ? trimmers[i] : trimming.trimmer;
    if (!trimming.trimmer)
        return fail_input(error, "a trace in the format %s cannot be trimmed; use it whole",
                          source.format->name);
    names_init(&names);
    struct map cut = {0};
    const struct trim_options trim_options = {stretches, &options->patterns, trace->pid, &cut};
    if (read_until_sure(&trimming, options, &trim_options, error)) {
        suggest_names(trimming.cutter->edges, &names, trace);
        if (edges_finish(trimming.cutter->edges))
            trimming.trimmer->write(trimming.hooks, sink);
        else
            fail_input(error,
                       "more than %d threads, slices and counters would have to be repeated where "
                       "the excerpt is cut; keep fewer inferences with --slowest, or one time "
                       "range with --from and --to",
                       MOST_EDGE_EVENTS);
    }
    end_pass(&trimming);
    if (trimming.reading.memory)
        source.format->forget(trimming.reading.memory);
    map_release(&cut);
    names_release(&names);
    return !error->kind;
}
