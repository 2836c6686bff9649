/* Says whose a rise in peak memory is: the runtime's, the model's, or that of late inferences. */
#include "analyzers/detectors/metric_parts.h"

#include <stdlib.h>

/* Which pages of one library are resident differs by less than this between two runs. */
#define LEAST_RUNTIME_BYTES (384.0 * KIB)
/* A runtime that grows by more is a regression of its own. */
#define MOST_FORGIVEN_BYTES (4.0 * MIB)

/* Of the model's growth: a runtime's that is less, and decides nothing, is not worth a line. */
static const double NOTABLE_SHARE = 0.1;

/* 0 unless both sides say, and the runtime can have changed. */
static double runtime_growth_bytes(const struct judgement *judgement)
{
    const struct side_result *new = &judgement->new_side->result,
                             *old = judgement->old_side ? &judgement->old_side->result : NULL;
    if (old && same_text(new->workload.library_sha256, old->workload.library_sha256))
        return 0;
    series stored = baseline_values(old ? NULL : judgement->stored, &runtime_memory_metric);
    double old_bytes = old ? side_value(old, &runtime_memory_metric).value
                           : stats_median(stored.items, stored.count),
           growth = side_value(new, &runtime_memory_metric).value - old_bytes;
    free(stored.items);
    return old_bytes > 0 && growth > (old ? 0 : LEAST_RUNTIME_BYTES) ? growth : 0;
}

static bool fails_without(const struct judgement *judgement, double bytes)
{
    const struct comparison *found = judgement->evidence.comparison;
    return judgement->decided.low - bytes / found->old.value > found->limit.value;
}

/* The same rule as for the whole, on what is left without that many bytes. */
static void judge_without(struct judgement *judgement, double bytes)
{
    struct comparison *found = judgement->evidence.comparison;
    double share = bytes / found->old.value, limit = found->limit.value;
    if (fails_without(judgement, bytes))
        return;
    found->regressed = false;
    if (judgement->decided.high - share < AT_THE_LIMIT * limit) {
        judgement->status = STATUS_WARN;
        found->needed_ns = 0;
        buffer_set_length(&judgement->next, 0);
        judgement_because(judgement,
                          "up to %s of growth in the runtime itself is not counted against the "
                          "limit; to limit the total, set gates.peak_memory.budget",
                          format_size(MOST_FORGIVEN_BYTES).text);
    } else if (judgement->status == STATUS_FAIL) {
        judgement->status = STATUS_INCONCLUSIVE;
        judgement_next(judgement, "compare the two models on the same runtime version, since the "
                                  "model's own growth is too close to the limit to decide");
    }
}

static void explain_runtime(struct judgement *judgement, double runtime_bytes)
{
    const struct comparison *found = judgement->evidence.comparison;
    double model_bytes = found->new.value - found->old.value - runtime_bytes;
    if (runtime_bytes < NOTABLE_SHARE * model_bytes && fails_without(judgement, runtime_bytes))
        return;
    judgement_because(judgement,
                      "the runtime's own code and data take %s more, and the model takes %s %s",
                      format_size(runtime_bytes).text, format_size(fabs(model_bytes)).text,
                      model_bytes < 0 ? "less" : "more");
    judge_without(judgement, fmin(runtime_bytes, MOST_FORGIVEN_BYTES));
}

static void say_when_it_grew(struct judgement *judgement, const struct allocation_finding *spikes)
{
    const struct comparison *found = judgement->evidence.comparison;
    const char *delegate = or_empty(judgement->new_side->result.workload.delegate),
               *old_delegate =
                   judgement->old_side ? judgement->old_side->result.workload.delegate : NULL;
    if (spikes->spike_bytes > (found->new.value - found->old.value) / 2)
        judgement_because(judgement,
                          "the extra memory is allocated during inferences, after warm-up");
    else if (old_delegate && !same_text(delegate, old_delegate))
        judgement_because(judgement,
                          "the delegate changed from %s to %s; the extra memory is allocated once, "
                          "during loading or warm-up, so it is not a spike or a leak",
                          old_delegate, delegate);
    else
        judgement_because(judgement, "the extra memory is allocated during loading or warm-up");
}

void memory_owner_explain(struct judgement *judgement)
{
    double runtime_bytes = runtime_growth_bytes(judgement);
    bool is_in_doubt = judgement->status == STATUS_FAIL || judgement->status == STATUS_INCONCLUSIVE;
    if (is_in_doubt && runtime_bytes > 0 && judgement->evidence.comparison->old.value > 0)
        explain_runtime(judgement, runtime_bytes);
    const struct allocation_finding *spikes =
        observed_finding(judgement->new_side, allocation_detector.name)->allocation;
    if (judgement->status == STATUS_FAIL && spikes)
        say_when_it_grew(judgement, spikes);
}
