/* Figures that a model's file settles, and that need no statistics. */
#include "analyzers/detectors/detector.h"
#include "base/units.h"

#include <math.h>

static json_t *observe_figure(const json_t *source, const char *source_key, const char *key,
                              json_t *facts)
{
    if (!json_has(source, source_key))
        return NULL;
    json_t *finding = json_object();
    json_set_whole(finding, key, json_number(source, source_key));
    json_copy_member(facts, finding, key);
    return finding;
}

static void judge_figure(struct judgement *judgement, const char *key,
                         struct formatted (*format)(double))
{
    const json_t *gate = judgement->gate;
    double value = json_number(judgement->evidence, key),
           old = json_number(judgement->old_facts, key);
    bool has_old = json_has(judgement->old_facts, key);
    /* Any growth from 0, as of a model that planned no memory, is past every limit. */
    double change = !has_old || value == old ? 0 : old > 0 ? value / old - 1 : INFINITY;
    if (has_old)
        json_set_real(judgement->evidence, "change", change);
    if (isinf(change))
        buffer_printf(&judgement->message, "%s -> %s", format(old).text, format(value).text);
    else if (change != 0)
        buffer_printf(&judgement->message, "%s -> %s  (%s)", format(old).text, format(value).text,
                      format_change(change).text);
    else
        buffer_add_text(&judgement->message, format(value).text);

    bool regressed = change > json_number_or(gate, "max_regression", change) + 1e-12;
    if (regressed)
        json_set_flag(judgement->evidence, "regressed", true);
    if (value > json_number_or(gate, "budget", value)) {
        judgement->status = STATUS_FAIL;
        buffer_printf(&judgement->message, "; over the budget of %s",
                      format(json_number(gate, "budget")).text);
    } else if (regressed) {
        judgement->status = STATUS_FAIL;
        buffer_printf(&judgement->message, "; the limit is %s",
                      format_share(json_number(gate, "max_regression")).text);
    } else if (json_has(gate, "max_regression") && !has_old) {
        judgement->status = STATUS_NOT_COMPARABLE;
        buffer_add_text(&judgement->message, "; nothing to compare with");
    }
    if (judgement->status == STATUS_FAIL)
        buffer_add_text(&judgement->next, "shrink the model, or raise the limit under gates");
}

static json_t *observe_size(const struct evidence *evidence, json_t *facts)
{
    const json_t *model = json_object_get(evidence->workload, "model");
    return observe_figure(model ? model : evidence->graph, "size_bytes", "model_size_bytes", facts);
}

static void judge_size(struct judgement *judgement)
{
    judge_figure(judgement, "model_size_bytes", format_size);
}

static json_t *observe_planned_memory(const struct evidence *evidence, json_t *facts)
{
    json_t *finding =
        observe_figure(evidence->graph, "planned_memory_bytes", "planned_memory_bytes", facts);
    if (finding)
        json_copy_member(finding, evidence->graph, "scratch_bytes");
    return finding;
}

static void judge_planned_memory(struct judgement *judgement)
{
    judge_figure(judgement, "planned_memory_bytes", format_size);
    if (json_has(judgement->evidence, "scratch_bytes"))
        buffer_printf(&judgement->message, "; the NPU needs %s more as scratch",
                      format_size(json_number(judgement->evidence, "scratch_bytes")).text);
}

static json_t *observe_cycles(const struct evidence *evidence, json_t *facts)
{
    json_t *finding =
        observe_figure(evidence->graph, "estimated_cycles", "estimated_cycles", facts);
    if (finding)
        json_copy_member(finding, evidence->graph, "slowest_layers");
    return finding;
}

static void judge_cycles(struct judgement *judgement)
{
    /* Vela counts only the NPU's work, so a model that it could not place costs nothing. */
    if (json_number(judgement->evidence, "estimated_cycles") == 0) {
        judgement->status =
            judgement->gate || json_number(judgement->old_facts, "estimated_cycles") > 0
                ? STATUS_FAIL
                : STATUS_WARN;
        buffer_add_text(&judgement->message, "Vela put no operator on the NPU, so its estimate of "
                                             "0 leaves out all of the work");
        buffer_add_text(&judgement->next, "quantize the model to int8, and run vela with "
                                          "--show-cpu-operations to see what it refuses");
        return;
    }
    judge_figure(judgement, "estimated_cycles", format_whole);
    enum { LISTED_LAYERS = 3 };
    const json_t *layer;
    size_t i;
    json_array_foreach (json_object_get(judgement->evidence, "slowest_layers"), i, layer) {
        if (i < LISTED_LAYERS && judgement->status == STATUS_FAIL)
            judgement_because(judgement, "%s (%s)  %.0f cycles", json_text(layer, "name"),
                              json_text(layer, "label"), json_number(layer, "cycles"));
    }
}

static const struct option size_options[] = {
    {.key = "max_regression",
     .type = OPTION_SHARE,
     .help = "Fail when it grows by more than this."},
    {.key = "budget", .type = OPTION_SIZE, .help = "Fail when it is above this."},
    {0},
};

const struct detector model_size_detector = {
    .name = "model_size",
    .title = "Model size",
    .short_title = "model size",
    .help = "The size of the model's file.",
    .options = size_options,
    .needs = "a model",
    .quiet_if_absent = true,
    .judges_a_file = true,
    .observe = observe_size,
    .judge = judge_size,
};

const struct detector planned_memory_detector = {
    .name = "planned_memory",
    .title = "Planned memory",
    .short_title = "planned",
    .help = "The memory that a .pte, or a .tflite file from Vela, plans for.",
    .options = size_options,
    .needs = "a model whose file plans its memory: a .pte, or a .tflite file from Vela",
    .quiet_if_absent = true,
    .judges_a_file = true,
    .observe = observe_planned_memory,
    .judge = judge_planned_memory,
};

static const struct option cycle_options[] = {
    {.key = "max_regression",
     .type = OPTION_SHARE,
     .help = "Fail when it grows by more than this."},
    {.key = "budget", .type = OPTION_INTEGER, .most = 1e15, .help = "Fail when it is above this."},
    {0},
};

const struct detector estimated_cycles_detector = {
    .name = "estimated_cycles",
    .title = "Estimated cycles",
    .short_title = "cycles",
    .help = "Vela's estimate of one inference, from the reports under model.vela.",
    .options = cycle_options,
    .needs = "Vela's report beside the model, since no model file holds an estimate",
    .quiet_if_absent = true,
    .judges_a_file = true,
    .observe = observe_cycles,
    .judge = judge_cycles,
};
