#include "analyzers/detectors/split.h"

#include "base/units.h"

#include <math.h>

struct cause *split_claim(struct split *split, enum cause_kind kind, double wanted_ns,
                          const char *format, ...)
{
    double claimed_ns =
        split_along(split, fmin(split_along(split, wanted_ns), split_along(split, split->left_ns)));
    if (fabs(claimed_ns) < LEAST_SHARE * fabs(split_total_ns(split)) &&
        kind != CAUSE_DELEGATE_FALLBACK)
        return NULL;
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    struct cause *cause = vector_push(split->causes);
    cause->kind = kind;
    cause->change_ns = round(claimed_ns);
    set_text(&cause->message, buffer_text(&message));
    buffer_release(&message);
    split->left_ns -= claimed_ns;
    return cause;
}

void split_add_times(const struct split *split, const struct standout *standout, bool is_singular,
                     struct buffer *out)
{
    buffer_printf(out, " take%s %s%s, %s from %s%s", is_singular ? "s" : "",
                  format_duration(standout->new_ns).text, split->each,
                  up_or_down(standout->part_ns, 0), format_duration(standout->old_ns).text,
                  standout->reshaped ? ", with different tensor shapes" : "");
}

void split_describe(const struct split *split, const struct standout *standout, struct buffer *out)
{
    const struct breakdown_part *part = standout->first->new;
    if (standout->scope == OF_A_LAYER)
        buffer_printf(out, "layer %.0f", part->layer.value);
    else if (standout->scope == OF_A_KIND)
        buffer_printf(out, "%s %.*s in %zu layers", part->name, SPAN_ARGS(breakdown_kind_of(part)),
                      standout->nodes);
    else if (standout->nodes == 1)
        operator_add_title(out, part->name, part->label, optional_node(part->node));
    else
        buffer_printf(out, "%zu %s%s operators", standout->nodes,
                      standout->is_the_rest ? "other " : "", part->name);
    split_add_times(split, standout, standout->nodes == 1 || standout->scope != OF_A_TYPE, out);
}

const struct fallback_finding *placement_in(const struct observed_side *side)
{
    static const struct fallback_finding none;
    const struct fallback_finding *finding =
        observed_finding(side, fallback_detector.name)->fallback;
    return finding ? finding : &none;
}
