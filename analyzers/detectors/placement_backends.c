/* Where ggml's nodes ran in a token, by the backend that each one's slice names. */
#include "analyzers/detectors/placement_sources.h"
#include "analyzers/detectors/ranking.h"

#include <math.h>

/* "Vulkan1" is Vulkan, and "RPC0[host:1]" is RPC. Builds differ in how they spell Metal. */
static void name_backend(char **name, const char *device)
{
    int length = (int)strcspn(device, "0123456789[");
    if (span_starts_with(span_of(device), "MTL"))
        set_text(name, "Metal");
    else
        set_format(name, "%.*s", length > 0 ? length : (int)strlen(device), device);
}

/* llama.cpp keeps the tables of embeddings on the CPU, however many layers it offloads. */
static bool belongs_on_cpu(const struct operator_time *part)
{
    return same_text(part->name, "GET_ROWS") && strstr(part->label, "_embd");
}

static void add_operator(struct fallback_finding *placement, const struct operator_time *part,
                         double inference_ns)
{
    struct fallback_operator *entry = vector_push(&placement->operators);
    set_text(&entry->name, part->name);
    set_text(&entry->label, part->label);
    set_text(&entry->ran_on, "cpu");
    entry->time_ns = optional_of(round(part->time_ns));
    entry->time_share = optional_of(part->time_ns / fmax(inference_ns, 1));
    entry->count = round(part->calls) > 1 ? round(part->calls) : 0;
    placement->operator_count.value += fallback_operator_nodes(entry);
    placement->time_ns.value += entry->time_ns.value;
    placement->time_share.value += entry->time_share.value;
}

struct fallback_finding *placement_from_backends(const struct evidence *evidence)
{
    const struct operator_summary *operators = &evidence->trace->operators;
    const struct workload_description *workload = &evidence->side->workload;
    struct fallback_finding *placement = xcalloc(1, sizeof *placement);
    placement->operator_count = placement->time_ns = placement->time_share = optional_of(0);
    for (size_t i = 0; i < operators->all.count; i++) {
        const struct operator_time *part = &operators->all.items[i];
        if (!part->backend || part->calls == 0)
            continue;
        if (!*part->backend) {
            record_free(&fallback_finding_record, placement);
            return NULL;
        }
        if (part->role == ROLE_KERNEL && !placement->observed_delegate)
            name_backend(&placement->observed_delegate, part->backend);
        if (part->role == ROLE_KERNEL)
            placement->delegate_kernels += round(part->calls);
        else if (!belongs_on_cpu(part))
            add_operator(placement, part, operators->inference_ns);
    }
    RANK_BY(&placement->operators, struct fallback_operator, time_ns.value);

    const char *asked = workload->delegate_is_default ? NULL : workload->delegate;
    bool has_run = placement->observed_delegate != NULL;
    set_text(&placement->requested_delegate, asked);
    set_text(&placement->delegate, has_run ? placement->observed_delegate : asked ? asked : "none");
    if (!has_run)
        set_text(&placement->observed_delegate, "none");
    placement->delegate_ran = tristate_of(has_run);
    placement->cpu_is_usual = true;
    return placement;
}
