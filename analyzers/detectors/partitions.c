/* How many separate pieces of the graph the delegate runs. Each boundary costs a hand-over. */
#include "analyzers/detectors/placement.h"
#include "base/text.h"

static json_t *observe(const struct evidence *evidence, json_t *facts)
{
    json_t *placement = placement_of(evidence), *finding = NULL;
    if (json_has(placement, "partitions")) {
        finding = json_object();
        json_copy_member(finding, placement, "partitions");
        json_copy_member(finding, placement, "between_regions");
        json_copy_member(facts, placement, "partitions");
    }
    json_decref(placement);
    return finding;
}

static void judge(struct judgement *judgement)
{
    const json_t *gate = judgement->gate;
    double count = json_number(judgement->evidence, "partitions"),
           old = json_number_or(judgement->old_facts, "partitions", count);
    if (old == count)
        buffer_printf(&judgement->message, "%.0f partition%s", count, plural_of(count));
    else
        buffer_printf(&judgement->message, "%.0f partition%s became %.0f", old, plural_of(old),
                      count);

    bool regressed = count - old > json_number_or(gate, "max_increase", count);
    if (regressed)
        json_set_flag(judgement->evidence, "regressed", true);
    if (count > json_number_or(gate, "max", count)) {
        judgement->status = STATUS_FAIL;
        buffer_printf(&judgement->message, "; the limit is %.0f", json_number(gate, "max"));
    } else if (regressed) {
        judgement->status = STATUS_FAIL;
        buffer_printf(&judgement->message, "; the limit on a rise is %.0f",
                      json_number(gate, "max_increase"));
    } else if (json_has(gate, "max_increase") && !json_has(judgement->old_facts, "partitions")) {
        judgement->status = STATUS_NOT_COMPARABLE;
        buffer_add_text(&judgement->message, "; nothing to compare with");
    } else if (count > old && old > 0 && !json_has(gate, "max_increase")) {
        judgement->status = STATUS_WARN;
    }
    if (judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN)
        placement_say_between(judgement);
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
    .reads_trace = true,
    .quiet_if_absent = true,
    .judges_a_file = true,
    .observe = observe,
    .judge = judge,
};
