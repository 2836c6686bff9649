#include "records/divergence.h"

#include "base/units.h"

static const struct field divergence_fields[] = {
    {FIELD(divergence, node)},
    {FIELD(divergence, type)},
    {FIELD(divergence, is_rebuilt)},
    {FIELD(divergence, difference)},
    {FIELD(divergence, difference_before)},
    {FIELD(divergence, unknown_because)},
    {0},
};
const struct record_type divergence_record = {RECORD(divergence, divergence_fields)};

void divergence_add_text(struct buffer *out, const struct divergence *divergence)
{
    if (divergence->unknown_because)
        buffer_printf(out, "the first node that differs was not found, because %s",
                      divergence->unknown_because);
    if (!divergence->node)
        return;
    buffer_printf(out, "the values first diverge at node %s (%s)%s: ", divergence->node,
                  or_empty(divergence->type),
                  divergence->is_rebuilt ? ", which is several nodes in one of the two versions"
                                         : "");
    if (divergence->difference.is_set)
        buffer_printf(out, "its output differs by about %s",
                      format_share(divergence->difference.value).text);
    else
        buffer_add_text(out, "its output has NaN or infinity in one version only");
    buffer_printf(out, ", and its inputs %sby %s", divergence->difference.is_set ? "" : "differ ",
                  format_share(divergence->difference_before).text);
}
