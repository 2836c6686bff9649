/* How many separate pieces of the graph the delegate runs. Each boundary costs a hand-over. */
#include "analyzers/detectors/fallback_facts.h"
#include "analyzers/detectors/json_members.h"
#include "analyzers/detectors/placement.h"
#include "base/text.h"

static void observe(const struct evidence *evidence, struct finding *finding, json_t *facts)
{
    struct fallback_finding *placement = placement_of(evidence);
    if (placement && placement->partitions.is_set) {
        finding->partitions = xcalloc(1, sizeof *finding->partitions);
        finding->partitions->partitions = placement->partitions.value;
        finding->partitions->between_regions = json_incref(placement->between_regions);
        json_set_whole(facts, "partitions", placement->partitions.value);
    }
    record_free(&fallback_finding_record, placement);
}

static void judge(struct judgement *judgement)
{
    const struct partitions_finding *finding = judgement->evidence.partitions;
    struct optional max = json_optional(judgement->gate.settings, "max"),
                    max_increase = json_optional(judgement->gate.settings, "max_increase"),
                    stored = fallback_facts_of(judgement->old_facts).partitions;
    double count = finding->partitions, old = optional_or(stored, count);
    if (old == count)
        buffer_printf(&judgement->message, "%.0f partition%s", count, plural_of(count));
    else
        buffer_printf(&judgement->message, "%.0f partition%s became %.0f", old, plural_of(old),
                      count);

    bool regressed = count - old > optional_or(max_increase, count);
    if (regressed)
        finding_comparison(&judgement->evidence)->regressed = true;
    if (count > optional_or(max, count)) {
        judgement->status = STATUS_FAIL;
        buffer_printf(&judgement->message, "; the limit is %.0f", max.value);
    } else if (regressed) {
        judgement->status = STATUS_FAIL;
        buffer_printf(&judgement->message, "; the limit on a rise is %.0f", max_increase.value);
    } else if (max_increase.is_set && !stored.is_set) {
        judgement->status = STATUS_NOT_COMPARABLE;
        buffer_add_text(&judgement->message, "; nothing to compare with");
    } else if (count > old && old > 0 && !max_increase.is_set) {
        judgement->status = STATUS_WARN;
    }
    if (judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN)
        placement_say_between(judgement, finding->between_regions);
    if (judgement->status == STATUS_FAIL)
        buffer_add_text(
            &judgement->next,
            "bring the operators between them onto the delegate, or raise gates.partitions");
}

static const struct option options[] = {
    {.key = "max",
     .type = OPTION_INTEGER,
     .most = 1e6,
     .help = "Fail when there are more than this."},
    {.key = "max_increase",
     .type = OPTION_INTEGER,
     .most = 1e6,
     .help = "Fail when their number rises by more than this."},
    {0},
};

const struct detector partitions_detector = {
    .name = "partitions",
    .title = "Partitions",
    .short_title = "partitions",
    .help = "The pieces of the graph that the delegate runs. A rise warns.",
    .options = options,
    .needs = "operators in a trace, or the delegate's messages in a log",
    .gating = SHOWN_IF_KNOWN,
    .reads_trace = true,
    .judges_a_file = true,
    .observe = observe,
    .judge = judge,
};
