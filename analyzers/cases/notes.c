#include "analyzers/cases/notes.h"

#include "analyzers/stats/series.h"
#include "analyzers/stats/shape.h"
#include "base/buffer.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TIMES_IN_A_LAUNCH = 400 };

static void add_note(json_t *result_case, char *sentence)
{
    json_array_append_new(json_member_array(result_case, "notes"),
                          json_printable(span_of(sentence)));
    free(sentence);
}

struct tallies {
    series medians;
    size_t falling, rising, split;
    struct modes modes; /* of the last launch that was split */
};

static void tally_launch(struct tallies *all, const json_t *list)
{
    if (json_array_size(list) == 0)
        return;
    series times = series_from_json(list);
    size_t warmup = warmup_length(times.items, times.count),
           count = MIN(times.count - warmup, MOST_TIMES_IN_A_LAUNCH);
    const double *steady = times.items + times.count - count;
    struct modes modes;
    double drift = shape_drift(steady, count);
    *vector_push(&all->medians) = stats_median(steady, count);
    all->falling += drift < 0;
    all->rising += drift > 0;
    if (drift == 0 && shape_has_two_modes(steady, count, &modes)) {
        all->split++;
        all->modes = modes;
    }
    free(times.items);
}

static char *two_modes(const char *of_what, struct modes modes)
{
    return xprintf("its %s have two modes, %s and %s (%s of them), so one median hides much",
                   of_what, format_duration(modes.low).text, format_duration(modes.high).text,
                   format_share(modes.high_share).text);
}

void notes_on_launches(json_t *result_case, const json_t *launches)
{
    struct tallies all = {0};
    for (size_t i = 0; i < json_array_size(launches); i++)
        tally_launch(&all, json_object_get(json_array_get(launches, i), "inferences_ns"));
    size_t count = all.medians.count;
    if (2 * MAX(all.falling, all.rising) > count)
        add_note(
            result_case,
            xprintf("it never settles: in %zu of %zu launches it was still getting %s at the end",
                    MAX(all.falling, all.rising), count,
                    all.falling > all.rising ? "faster" : "slower"));
    if (2 * all.split > count)
        add_note(result_case, two_modes("inferences", all.modes));

    double drift = shape_drift(all.medians.items, count);
    if (drift != 0)
        add_note(result_case,
                 xprintf("latency drifted by %s from the first launches to the last%s",
                         format_change(drift).text,
                         json_has(result_case, "against") ? "; taking turns cancels that" : ""));
    else if (shape_has_two_modes(all.medians.items, count, &all.modes))
        add_note(result_case, two_modes("launches", all.modes));
    free(all.medians.items);
}

static void add_shapes(struct buffer *out, const json_t *shapes)
{
    const char *name, *separator = "";
    json_t *shape;
    json_object_foreach ((json_t *)shapes, name, shape) {
        char *sizes = json_dumps(shape, JSON_COMPACT | JSON_ENCODE_ANY);
        buffer_printf(out, "%s%s %s", separator, name, sizes ? sizes : "");
        separator = ", ";
        free(sizes);
    }
}

/* Shapes that the model does not fix decide the time, so they are part of the answer. */
static void note_shapes(json_t *result_case)
{
    const json_t *shapes = json_at(result_case, "workload.shapes"),
                 *old = json_at(result_case, "against.workload.shapes");
    bool differ = shapes && old && !json_equal(shapes, old);
    if (!differ && json_array_size(json_at(result_case, "workload.dynamic_inputs")) == 0)
        return;
    struct buffer note = {0};
    buffer_add_text(&note, "it ran with the input shapes ");
    add_shapes(&note, shapes);
    if (differ) {
        buffer_add_text(&note, "; the other side ran with ");
        add_shapes(&note, old);
    }
    add_note(result_case, buffer_detach(&note));
}

void notes_on_sides(json_t *result_case)
{
    note_shapes(result_case);
    const json_t *workload = json_object_get(result_case, "workload");
    if (json_flag(result_case, "unchanged") || !json_has(workload, "fingerprint") ||
        !json_text_is(json_at(result_case, "against.workload"), "fingerprint",
                      json_text(workload, "fingerprint")))
        return;
    add_note(
        result_case,
        xstrdup(
            json_has(workload, "library_sha256")
                ? "both sides are byte for byte the same, so any difference is the machine's"
                : "both sides' settings and the files that they name are byte for byte the same"));
}
