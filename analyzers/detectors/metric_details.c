/* Where the exact metrics come from, and what else is known of why some metrics change. */
#include "analyzers/detectors/causes_language.h"
#include "analyzers/detectors/metric_parts.h"
#include "analyzers/detectors/quantisation.h"

enum { LISTED_LAYERS = 3 };

static void observe_size(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    (void)finding;
    json_set_whole(facts, model_size_metric.key,
                   optional_or(evidence->side->workload.model.size_bytes,
                               json_number_or(evidence->graph, "size_bytes", NAN)));
}

static void observe_kv_cache(const struct evidence *evidence, struct finding *finding,
                             json_t *facts)
{
    (void)finding;
    json_set_whole(facts, kv_cache_metric.key,
                   optional_or(evidence->side->workload.language.kv_cache_bytes, NAN));
}

static void explain_kv_cache(struct judgement *judgement)
{
    if (!judgement->old_side || !judgement->evidence.comparison->regressed)
        return;
    layers_explain_growth(judgement);
    size_t context = judgement->new_side->result.workload.language.context,
           old = judgement->old_side->result.workload.language.context;
    if (context > old)
        judgement_because(judgement, "the context is %zu tokens, up from %zu", context, old);
}

/* A graph has these metrics under their own keys. */
static void take_from_graph(const struct metric *metric, const char *detail, const json_t *graph,
                            struct finding *finding, json_t *facts)
{
    json_set_whole(facts, metric->key, json_number_or(graph, metric->key, NAN));
    if (json_has(graph, metric->key) && json_has(graph, detail))
        json_copy_member(finding_own(finding), graph, detail);
}

static void observe_planned_memory(const struct evidence *evidence, struct finding *finding,
                                   json_t *facts)
{
    take_from_graph(&planned_memory_metric, "scratch_bytes", evidence->graph, finding, facts);
}

static void explain_planned_memory(struct judgement *judgement)
{
    double scratch_bytes = json_number_or(judgement->evidence.own, "scratch_bytes", NAN);
    if (!isnan(scratch_bytes))
        judgement_say(judgement, "; the NPU needs another %s of scratch memory",
                      format_size(scratch_bytes).text);
}

static void observe_cycles(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    take_from_graph(&estimated_cycles_metric, "slowest_layers", evidence->graph, finding, facts);
}

/* Vela counts only the NPU's work, so a model that it could not place costs nothing. */
static void refuse_idle_npu(struct judgement *judgement)
{
    judgement->status =
        judgement->gate.is_set || json_number(judgement->old_facts, estimated_cycles_metric.key) > 0
            ? STATUS_FAIL
            : STATUS_WARN;
    judgement->evidence.comparison->change = (struct optional){0};
    buffer_set_length(&judgement->message, 0);
    judgement_say(
        judgement,
        "Vela put no operator on the NPU, so its estimate of 0 cycles leaves out all of the work");
    judgement_next(judgement, "quantize the model to int8, and run vela with --show-cpu-operations "
                              "to see what it refuses");
}

static void explain_cycles(struct judgement *judgement)
{
    if (judgement->evidence.comparison->value.value == 0) {
        refuse_idle_npu(judgement);
        return;
    }
    const json_t *layer;
    size_t i;
    json_array_foreach (json_object_get(judgement->evidence.own, "slowest_layers"), i, layer) {
        if (i < LISTED_LAYERS && judgement->status == STATUS_FAIL)
            judgement_because(judgement, "among the slowest layers, %s (%s) takes %.0f cycles",
                              json_text(layer, "name"), json_text(layer, "label"),
                              json_number(layer, "cycles"));
    }
}

struct metric_details metric_details_of(const struct metric *metric)
{
    static const struct metric_details all[] = {
        {&latency_metric, NULL, causes_explain},
        {&prefill_metric, NULL, causes_explain},
        {&decode_metric, NULL, causes_explain},
        {&kv_cache_metric, observe_kv_cache, explain_kv_cache},
        {&peak_memory_metric, NULL, memory_owner_explain},
        {&model_size_metric, observe_size, quantisation_explain},
        {&planned_memory_metric, observe_planned_memory, explain_planned_memory},
        {&estimated_cycles_metric, observe_cycles, explain_cycles},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].metric == metric)
            return all[i];
    }
    return (struct metric_details){0};
}
