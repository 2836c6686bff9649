/* The checks on figures that differ from launch to launch, each judged by an interval. */
#include "analyzers/detectors/causes.h"
#include "analyzers/detectors/comparison.h"

#include <string.h>

static void state_alone(enum figure_kind kind, const json_t *metric, struct judgement *judgement)
{
    buffer_add_text(&judgement->message, figure_format(kind, json_number(metric, "median")).text);
    if (json_has(metric, "p90"))
        buffer_printf(&judgement->message, "  (p90 %s, p99 %s)",
                      figure_format(kind, json_number(metric, "p90")).text,
                      figure_format(kind, json_number(metric, "p99")).text);
    if (json_flag(metric, "is_mean"))
        buffer_add_text(&judgement->message, " on average");
    if (json_flag(metric, "traced"))
        buffer_add_text(&judgement->message, ", traced");

    bool wants_comparison = json_has(judgement->gate, "max_regression") ||
                            (judgement->gate && !json_has(judgement->gate, "budget"));
    if (judgement->stored_differs)
        judgement_because(judgement, "%s's figure is from another environment: %s",
                          judgement->old_name, judgement->stored_differs);
    else if (judgement->stored || judgement->old_side)
        judgement_because(judgement, "%s has no such figure", judgement->old_name);
    if (wants_comparison || judgement->stored || judgement->old_side) {
        judgement->status = STATUS_NOT_COMPARABLE;
        buffer_add_text(
            &judgement->next,
            judgement->old_side ? "measure both sides alike, on one machine"
            : judgement->stored
                ? "store a run from this machine, while it is quiet, with 'perfgate accept'; or "
                  "add against: to the benchmark"
                : "add against: to the benchmark, or store this run with 'perfgate accept'");
    } else if (!judgement->gate) {
        judgement->status = STATUS_NOT_CHECKED;
    }
    if (!json_has(judgement->gate, "budget") || judgement->status == STATUS_NOT_COMPARABLE)
        buffer_add_text(&judgement->message, "; nothing to compare with");
}

static void apply_budget(enum figure_kind kind, double median, struct judgement *judgement)
{
    if (!json_has(judgement->gate, "budget"))
        return;
    double budget = json_number(judgement->gate, "budget");
    figure_set(judgement->evidence, "budget", kind, budget);
    buffer_printf(&judgement->message, "; %s the budget of %s", median > budget ? "over" : "within",
                  figure_format(kind, budget).text);
    if (median <= budget)
        return;
    judgement->status = STATUS_FAIL;
    judgement_because(judgement, "running alone, its median is %s",
                      figure_format(kind, median).text);
    buffer_set_length(&judgement->next, 0);
    buffer_printf(&judgement->next, "bring it down, or raise gates.%s.budget",
                  noisy_figures[kind].gate);
}

static void name_build(struct buffer *out, const json_t *side)
{
    const json_t *workload = json_object_get(side, "workload");
    buffer_printf(out, "model %.8s on %s %s",
                  json_text(json_object_get(workload, "model"), "sha256"),
                  json_text(workload, "runtime"),
                  json_has(workload, "runtime_version") ? json_text(workload, "runtime_version")
                                                        : "of its own");
}

static void name_builds(struct judgement *judgement)
{
    if (!json_at(judgement->new_side, "workload.model.sha256") ||
        !json_at(judgement->old_side, "workload.model.sha256"))
        return;
    struct buffer line = {0};
    name_build(&line, judgement->new_side);
    buffer_add_text(&line, ", against ");
    name_build(&line, judgement->old_side);
    judgement_because(judgement, "%s", line.data);
    buffer_release(&line);
}

static void explain_memory(struct judgement *judgement)
{
    double growth_bytes = json_number(judgement->evidence, "new_bytes") -
                          json_number(judgement->evidence, "old_bytes");
    const json_t *spikes = json_at(judgement->new_side, "findings.allocation_spike");
    const char *delegate = json_text(json_object_get(judgement->new_side, "workload"), "delegate"),
               *old_delegate =
                   json_text(json_object_get(judgement->old_side, "workload"), "delegate");
    if (spikes && json_number(spikes, "spike_bytes") > growth_bytes / 2)
        judgement_because(judgement, "it grew in inferences after warm-up");
    else if (spikes && *old_delegate && strcmp(delegate, old_delegate) != 0)
        judgement_because(judgement,
                          "it grew once, at loading or in warm-up: the cost of the delegate %s "
                          "against %s, and no spike or leak",
                          delegate, old_delegate);
    else if (spikes)
        judgement_because(judgement, "it grew at loading or in warm-up");
}

static void judge_figure(enum figure_kind kind, struct judgement *judgement)
{
    const json_t *metric = json_object_get(json_object_get(judgement->new_side, "metrics"),
                                           figure_metric(kind, judgement->gate));
    if (json_flag(judgement->new_side, "unchanged"))
        buffer_add_text(&judgement->message, "not compared: both sides are the same");
    else if (!comparison_judge(kind, judgement))
        state_alone(kind, metric, judgement);

    if (kind == FIGURE_LATENCY) {
        causes_explain(judgement);
    } else if (judgement->status == STATUS_FAIL) {
        if (kind == FIGURE_PEAK_MEMORY)
            explain_memory(judgement);
        name_builds(judgement);
    }
    if (judgement->status == STATUS_FAIL && judgement->next.length == 0)
        buffer_printf(
            &judgement->next,
            "undo the cost, or accept it with a waiver or a higher gates.%s.max_regression",
            noisy_figures[kind].gate);
    apply_budget(kind, json_number(metric, "median"), judgement);
}

static json_t *observe_figure(enum figure_kind kind, const struct evidence *evidence)
{
    const json_t *metric = json_object_get(evidence->metrics, figure_metric(kind, NULL));
    if (!metric)
        return NULL;
    json_t *finding = json_object();
    figure_set(finding, "median", kind, json_number(metric, "median"));
    return finding;
}

#define OPERATIONS(name, kind)                                                    \
    static json_t *observe_##name(const struct evidence *evidence, json_t *facts) \
    {                                                                             \
        (void)facts;                                                              \
        return observe_figure(kind, evidence);                                    \
    }                                                                             \
    static void judge_##name(struct judgement *judgement)                         \
    {                                                                             \
        judge_figure(kind, judgement);                                            \
    }

OPERATIONS(latency, FIGURE_LATENCY)
OPERATIONS(peak_memory, FIGURE_PEAK_MEMORY)
OPERATIONS(first_inference, FIGURE_FIRST)
OPERATIONS(init, FIGURE_INIT)

static json_t *observe_tail_latency(const struct evidence *evidence, json_t *facts)
{
    (void)facts;
    return observe_figure(FIGURE_TAIL, evidence);
}

static void judge_tail_latency(struct judgement *judgement)
{
    const struct tail *tail = tail_of(judgement->gate);
    const json_t *metric =
        json_object_get(json_object_get(judgement->new_side, "metrics"), tail->metric);
    json_set_text(judgement->evidence, "percentile", tail->name);
    json_set_whole(judgement->evidence, "median_ns", json_number(metric, "median"));
    buffer_printf(&judgement->message, "%s: ", tail->name);
    judge_figure(FIGURE_TAIL, judgement);
}

/* clang-format off */
#define LIMITS(usual, budget_type)                                           \
    {.key = "max_regression", .type = OPTION_SHARE, .fallback = (usual),     \
     .help = "Fail when the whole interval of the change lies above this."}, \
    {.key = "budget", .type = (budget_type), .help = "Fail when the median is above this."}
/* clang-format on */

const struct detector latency_detector = {
    .name = "latency",
    .title = "Latency",
    .short_title = "latency",
    .help = "The steady time of one inference.",
    .options = FIELDS(LIMITS("3%", OPTION_DURATION)),
    .needs = "timed inferences",
    .observe = observe_latency,
    .judge = judge_latency,
};

const struct detector tail_latency_detector = {
    .name = "tail_latency",
    .title = "Tail latency",
    .short_title = "tail",
    .help = "The time that the slower inferences take. Judged only when set.",
    .options = FIELDS({.key = "percentile",
                       .type = OPTION_CHOICE,
                       .choices = CHOICES("p90", "p95", "p99"),
                       .fallback = "p90",
                       .help = "Which of each launch's inferences stands for its tail."},
                      LIMITS("10%", OPTION_DURATION)),
    .needs = "the times of several inferences in each launch",
    .only_if_set = true,
    .observe = observe_tail_latency,
    .judge = judge_tail_latency,
};

const struct detector first_inference_detector = {
    .name = "first_inference",
    .title = "First inference",
    .short_title = "first",
    .help = "The first inference of a launch. Judged only when set.",
    .options = FIELDS(LIMITS("20%", OPTION_DURATION)),
    .needs = "timed inferences",
    .only_if_set = true,
    .observe = observe_first_inference,
    .judge = judge_first_inference,
};

const struct detector init_detector = {
    .name = "init",
    .title = "Initialisation",
    .short_title = "init",
    .help = "The time to load the model and set up its delegate. Judged only when set.",
    .options = FIELDS(LIMITS("20%", OPTION_DURATION)),
    .needs = "the time that a model takes to load",
    .only_if_set = true,
    .observe = observe_init,
    .judge = judge_init,
};

const struct detector peak_memory_detector = {
    .name = "peak_memory",
    .title = "Peak memory",
    .short_title = "peak memory",
    .help = "The most resident memory in a launch.",
    .options = FIELDS(LIMITS("5%", OPTION_SIZE)),
    .needs = "the process's memory",
    .observe = observe_peak_memory,
    .judge = judge_peak_memory,
};
