#include "analyzers/detectors/placement_family.h"

#include "analyzers/detectors/detector.h"
#include "analyzers/models/model.h"

const char *placement_family(const char *name)
{
    static const char *const backends[][2] = {{"EthosUBackend", "ethos-u"},
                                              {"ArmBackend", "ethos-u"},
                                              {"Ethos-U", "ethos-u"},
                                              {"VgfBackend", "vgf"},
                                              {"Edge TPU", "edgetpu"}};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(name, backends[i][0]) == 0)
            return backends[i][1];
    }
    const char *family = delegate_family(span_of(name));
    return *family ? family : name;
}

const char *placement_delegate_in(const json_t *graph)
{
    const char *seen = "", *name;
    json_t *item;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, item) {
        if (!*seen || strcmp(seen, "xnnpack") == 0)
            seen = placement_family(json_text(item, "backend"));
    }
    json_object_foreach (json_object_get(graph, "operators"), name, item) {
        if (model_is_cortex_m_kernel(graph, name))
            return "cortex-m";
    }
    return seen;
}
