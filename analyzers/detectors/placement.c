#include "analyzers/detectors/placement.h"

#include "analyzers/detectors/placement_sources.h"
#include "analyzers/logs/delegation.h"
#include "analyzers/models/model.h"

void placement_say_between(struct judgement *judgement, const json_t *between_regions)
{
    enum { LISTED_TYPES = 12 };
    json_t *count;
    struct buffer list = {0};
    const char *name;
    size_t listed = 0;
    json_object_foreach ((json_t *)between_regions, name, count) {
        if (listed++ < LISTED_TYPES)
            buffer_printf(&list, "%s%.0f %s", list.length ? ", " : "", json_number_value(count),
                          name);
    }
    if (listed > 0)
        judgement_because(judgement,
                          "the operators that split the delegated part of the model: %s%s",
                          list.data, listed > LISTED_TYPES ? " and others" : "");
    buffer_release(&list);
}

bool placement_is_partition(const struct fallback_operator *entry)
{
    return entry && (same_text(entry->ran_on, "flex") || same_text(entry->ran_on, "xnnpack")) &&
           same_text(delegate_family(span_of(entry->name)), entry->ran_on);
}

static void count_kinds(struct fallback_finding *placement)
{
    for (size_t i = 0; i < placement->operators.count; i++) {
        const struct fallback_operator *entry = &placement->operators.items[i];
        if (entry->splits_region) {
            if (!placement->between_regions)
                placement->between_regions = json_object();
            json_set_whole(placement->between_regions, entry->name,
                           json_number(placement->between_regions, entry->name) + 1);
        }
        if (model_is_conversion(entry->name)) {
            if (!placement->conversions)
                placement->conversions = xcalloc(1, sizeof *placement->conversions);
            struct conversions *conversions = placement->conversions;
            conversions->count++;
            conversions->elements =
                optional_of(conversions->elements.value + entry->elements.value);
        }
    }
}

static void name_backends(const char *asked, const struct delegate_log *log,
                          struct fallback_finding *placement)
{
    set_text(&placement->requested_delegate, asked);
    bool ran = placement->delegate_ran == STATED_TRUE;
    const char *logged = ran ? log->delegate : log->second_delegate;
    if (!placement->observed_delegate)
        set_text(&placement->observed_delegate, *logged                                  ? logged
                                                : ran || placement->delegate_kernels > 0 ? "unknown"
                                                                                         : "none");
}

struct fallback_finding *placement_of(const struct evidence *evidence)
{
    const struct workload_description *workload = &evidence->side->workload;
    const json_t *graph = evidence->graph;
    struct delegate_log log = placement_read_log(evidence);
    const char *named = workload->delegate ? workload->delegate : log.delegate;
    bool file_settles_it = json_flag(graph, "placed");

    struct fallback_finding placement = {0};
    if (evidence->trace && evidence->trace->operators.naming == NODES_BY_LAYER)
        return placement_from_backends(evidence);
    if (evidence->trace && evidence->trace->operators.present &&
        !evidence->trace->operators.hides_placement)
        placement_from_trace(evidence, &log, named, &placement);
    else if (*log.coverage || delegation_shows_placement(evidence->delegation))
        placement_from_log(&log, &placement);
    else if (file_settles_it ||
             (json_text_is(graph, "format", "tflite") && *named && workload->is_static))
        placement_from_graph(graph, named, &placement);
    else
        return NULL;

    count_kinds(&placement);
    placement.compiled |= file_settles_it;
    if (graph && placement.compiled)
        placement.is_float = tristate_of(!json_flag(graph, "quantized"));
    name_backends(workload->delegate, &log, &placement);
    placement_add_log(&log, &placement);
    return memcpy(xmalloc(sizeof placement), &placement, sizeof placement);
}
