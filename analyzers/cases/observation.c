#include "analyzers/cases/observation.h"

#include "analyzers/cases/damage.h"
#include "analyzers/cases/operators.h"
#include "analyzers/cases/views.h"

#include <stdlib.h>

static void show_to_detectors(struct observed_side *side, const struct evidence *evidence)
{
    detector_list all = detectors_for(NULL, NULL);
    for (size_t i = 0; i < all.count; i++) {
        struct named_finding seen = {.check = all.items[i].name};
        if (all.items[i].observe)
            all.items[i].observe(evidence, &seen.finding, side->result.facts);
        if (finding_is_empty(&seen.finding))
            finding_release(&seen.finding);
        else
            *vector_push(&side->findings) = seen;
    }
    free(all.items);
}

void observe_side(struct observed_side *side, struct evidence evidence)
{
    struct side_result *result = &side->result;
    evidence.side = result;
    if (!result->facts)
        result->facts = json_object();
    show_to_detectors(side, &evidence);
    json_copy_member(result->facts, evidence.delegation, "cpu_features");
    views_add(result, evidence.graph, evidence.trace);
    side->graph = json_incref((json_t *)evidence.graph);
    side->answers = evidence.answers;
    if (!evidence.trace)
        return;
    side->breakdown = breakdown_of(evidence.trace, evidence.graph);
    result->trace_damage = xmalloc(sizeof *result->trace_damage);
    *result->trace_damage = damage_describe(evidence.trace);
    result->slowest_operators = operators_slowest(&evidence.trace->operators, &side->breakdown);
}
