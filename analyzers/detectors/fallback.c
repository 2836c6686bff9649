/* Operators that ran off the delegate. */
#include "analyzers/detectors/fallback_words.h"
#include "analyzers/detectors/placement.h"
#include "analyzers/models/model.h"
#include "base/units.h"

static json_t *observe(const struct evidence *evidence, json_t *facts)
{
    json_t *finding = placement_of(evidence);
    if (!finding)
        return NULL;
    json_copy_member(facts, finding, "gpu_api");
    bool is_known = !json_text_is(finding, "delegate", "unknown");
    if ((json_flag(finding, "compiled") || json_flag(finding, "cpu_is_usual")) && is_known)
        json_copy_member(facts, finding, "delegate");
    if (json_text_is(finding, "delegate", "none") &&
        (json_has(evidence->workload, "delegate") || json_flag(finding, "cpu_is_usual"))) {
        /* With no delegate asked for, nothing can fall off one. */
        json_object_set(finding, "cpu_operators", json_object_get(finding, "operators"));
        json_object_set_new(finding, "operators", json_array());
        json_set_whole(finding, "operator_count", 0);
        json_set_whole(finding, "time_ns", 0);
        json_set_real(finding, "time_share", 0);
        return finding;
    }
    json_t *counts = json_member_object(facts, "fallback_operators");
    const json_t *operators = json_object_get(finding, "operators");
    for (size_t i = 0; i < json_array_size(operators); i++) {
        const json_t *entry = json_array_get(operators, i);
        const char *name = json_text(entry, "name");
        json_set_whole(counts, name, json_number(counts, name) + json_number_or(entry, "count", 1));
    }
    /* With no name listed, only the count tells "none" from "none that the log names". */
    if ((json_flag(finding, "operators_incomplete") || json_array_size(operators) == 0) &&
        json_has(finding, "operator_count"))
        json_set_whole(facts, "fallback_count", json_number(finding, "operator_count"));
    return finding;
}

static bool is_allowed(const struct judgement *judgement, const char *name)
{
    const json_t *allowed = json_object_get(judgement->gate, "allow");
    for (size_t i = 0; i < json_array_size(allowed); i++) {
        if (model_same_operator(json_text_at(allowed, i), name))
            return true;
    }
    return false;
}

/* A profile that was judged without its model lacks the namespaces. */
static double count_among(const json_t *counts, const char *wanted)
{
    if (json_has(counts, wanted))
        return json_number(counts, wanted);
    const char *name;
    json_t *count;
    json_object_foreach ((json_t *)counts, name, count) {
        if (model_same_operator(name, wanted))
            return json_number_value(count);
    }
    return 0;
}

/* By type and count, since one more layer renumbers every node after it. */
static double increase_of(const struct judgement *judgement, const char *name)
{
    const json_t *old = json_object_get(judgement->old_facts, "fallback_operators");
    return old ? json_number(json_at(judgement->new_side, "facts.fallback_operators"), name) -
                     count_among(old, name)
               : 0;
}

/* How many ran off the delegate on the old side; negative if its evidence does not say. */
static double old_count(const struct judgement *judgement)
{
    double named = 0;
    const char *name;
    json_t *count;
    json_object_foreach (json_object_get(judgement->old_facts, "fallback_operators"), name, count)
        named += json_number_value(count);
    return MAX(json_number_or(judgement->old_facts, "fallback_count", -1), named > 0 ? named : -1);
}

/* Where both sides name every operator, their types are compared instead. */
static bool has_more_than_old(const struct judgement *judgement)
{
    bool by_count = json_flag(judgement->evidence, "operators_incomplete") ||
                    json_number(judgement->old_facts, "fallback_count") > 0;
    return by_count && old_count(judgement) >= 0 &&
           json_number_or(judgement->evidence, "operator_count", 1) > old_count(judgement);
}

struct offenders {
    struct buffer new, forbidden;
    const char *slowest_unallowed;
};

static void find_offenders(const struct judgement *judgement, struct offenders *offenders)
{
    /* Types are listed in the order of their slowest operators. */
    const char *name;
    json_t *count;
    json_object_foreach (json_at(judgement->new_side, "facts.fallback_operators"), name, count) {
        if (is_allowed(judgement, name))
            continue;
        bool is_new = increase_of(judgement, name) > 0;
        if (!offenders->slowest_unallowed || (is_new && offenders->new.length == 0))
            offenders->slowest_unallowed = name;
        struct buffer *list = is_new                               ? &offenders->new
                              : json_has(judgement->gate, "allow") ? &offenders->forbidden
                                                                   : NULL;
        if (list) {
            buffer_separate(list, ", ");
            buffer_add_text(list, name);
        }
    }
}

/* Conversions between regions go away with the operator that they surround. */
static const json_t *splitter_behind(const struct judgement *judgement, const char *name)
{
    const json_t *entry;
    size_t i;
    json_array_foreach (json_object_get(judgement->evidence, "operators"), i, entry) {
        const char *type = json_text(entry, "name");
        if (json_flag(entry, "splits_region") && !model_is_conversion(type) &&
            (strcmp(type, name) == 0 ||
             (model_is_conversion(name) && !is_allowed(judgement, type))))
            return entry;
    }
    return NULL;
}

static void advise(struct judgement *judgement, const char *name)
{
    static const char *const substitutes[][2] = {{"SQUEEZE", "RESHAPE"},
                                                 {"EXPAND_DIMS", "RESHAPE"},
                                                 {"PACK", "RESHAPE and CONCATENATION"},
                                                 {"UNPACK", "SPLIT and RESHAPE"},
                                                 {"ADD_N", "ADD"}};
    const json_t *operators = json_object_get(judgement->evidence, "operators");
    /* Freeing a stranded operator takes mending a refused one. */
    if (json_text_is(json_find(operators, "name", name), "cause", "stranded") &&
        json_find(operators, "cause", "refused"))
        name = json_text(json_find(operators, "cause", "refused"), "name");
    const json_t *splitter = splitter_behind(judgement, name);
    if (splitter) {
        name = json_text(splitter, "name");
        buffer_printf(&judgement->next, "%s splits the region: ", name);
    } else if (model_is_conversion(name) && json_flag(judgement->evidence, "compiled")) {
        buffer_printf(&judgement->next,
                      "export the model with integer inputs and outputs, or allow %s under "
                      "gates.delegate_fallback.allow",
                      name);
        return;
    }
    bool is_for_its_tensors =
        json_text_is(json_find(json_object_get(judgement->evidence, "refusals"), "name", name),
                     "kind", "tensors");
    const char *substitute = is_for_its_tensors ? "one whose types and shapes the delegate takes"
                                                : "operators that the delegate supports";
    for (size_t i = 0; i < COUNT_OF(substitutes); i++) {
        if (strcmp(name, substitutes[i][0]) == 0)
            substitute = substitutes[i][1];
    }
    buffer_printf(&judgement->next,
                  "replace %s with %s, or allow it under gates.delegate_fallback.allow",
                  splitter ? "it" : name, substitute);
}

static void apply_gate(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence, *gate = judgement->gate;
    struct offenders offenders = {0};
    find_offenders(judgement, &offenders);
    bool incomplete = json_flag(finding, "operators_incomplete");
    bool more = has_more_than_old(judgement);
    if (offenders.new.length > 0 || more)
        json_set_flag(judgement->evidence, "regressed", true);
    bool too_slow = json_number(finding, "time_share") > json_number_or(gate, "max_time_share", 1);
    if (offenders.new.length > 0 || more)
        buffer_printf(&judgement->message, "; new against %s: %s", judgement->old_name,
                      offenders.new.length ? offenders.new.data : "more of them");
    if (offenders.forbidden.length > 0)
        buffer_printf(&judgement->message, "; not allowed: %s", offenders.forbidden.data);
    if (too_slow)
        buffer_printf(&judgement->message, "; the limit is %s",
                      format_share(json_number(gate, "max_time_share")).text);

    if (offenders.new.length > 0 || offenders.forbidden.length > 0 || too_slow || more)
        judgement->status = STATUS_FAIL;
    else if ((incomplete && json_has(gate, "allow")) ||
             (!json_has(finding, "time_share") && json_has(gate, "max_time_share") &&
              !json_flag(json_object_get(judgement->new_side, "workload"), "static")))
        judgement->status = STATUS_INCONCLUSIVE;
    else if (offenders.slowest_unallowed || incomplete)
        judgement->status = STATUS_WARN;
    else
        buffer_add_text(&judgement->message, "; all are allowed");

    if (offenders.slowest_unallowed)
        advise(judgement, offenders.slowest_unallowed);
    else if (too_slow)
        buffer_add_text(&judgement->next,
                        "make them cheaper, or raise gates.delegate_fallback.max_time_share");
    else if (incomplete)
        buffer_add_text(
            &judgement->next,
            "the log names no operators; run benchmark_model with --enable_op_profiling=true");
    buffer_release(&offenders.new);
    buffer_release(&offenders.forbidden);
}

/* The copies to and fro may then cost more than the accelerator saves. */
static void suggest_the_cpu(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence;
    bool is_mostly_off =
        json_number(finding, "time_share") > 0.5 ||
        json_number(finding, "total_nodes") > 2 * json_number(finding, "delegated_nodes");
    if (!is_mostly_off || judgement->status == STATUS_PASS || json_flag(finding, "compiled") ||
        json_text_is(finding, "delegate", "xnnpack") ||
        json_text_is(finding, "delegate", "unknown"))
        return;
    buffer_separate(&judgement->next, "; ");
    buffer_add_text(&judgement->next,
                    "most of the model runs on the CPU, so compare with a CPU-only run");
}

static bool runs_only_integers(const char *delegate)
{
    return strcmp(delegate, "ethos-u") == 0 || strcmp(delegate, "edgetpu") == 0 ||
           strcmp(delegate, "cortex-m") == 0;
}

/* No setting at run time can mend what the export left out. */
static void blame_the_export(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence;
    const char *wanted = json_text(finding, "delegate");
    if (strcmp(wanted, "none") == 0)
        wanted = json_text(judgement->old_facts, "delegate");
    bool is_named = *wanted && strcmp(wanted, "none") != 0;
    double count = json_number(finding, "operator_count");
    buffer_printf(&judgement->message, "nothing was delegated%s%s: %.0f operator%s elsewhere",
                  is_named ? " to " : "", is_named ? wanted : "", count,
                  count == 1 ? " runs" : "s run");
    if (is_named)
        judgement->status = STATUS_FAIL;
    if (is_named && json_number(judgement->old_facts, "partitions") > 0)
        json_set_flag(judgement->evidence, "regressed", true);
    if (json_flag(finding, "is_float") && runs_only_integers(wanted))
        buffer_add_text(&judgement->next, "a float model cannot reach the NPU: fix the export by "
                                          "quantizing it before it is lowered");
    else if (is_named)
        buffer_printf(&judgement->next, "fix the export: lower or compile the model for %s",
                      wanted);
    else
        buffer_printf(&judgement->next,
                      "fix the export: lower it with a partitioner, such as XnnpackPartitioner%s",
                      json_flag(finding, "is_float")
                          ? "; a float model cannot reach an NPU until it is quantized"
                          : "");
}

static void judge_absent_delegate(struct judgement *judgement)
{
    const json_t *workload = json_object_get(judgement->new_side, "workload"),
                 *finding = judgement->evidence;
    const char *delegate = json_text(finding, "delegate");
    bool unnamed = strcmp(delegate, "none") == 0 || strcmp(delegate, "unknown") == 0;
    apply_gate(judgement);
    buffer_set_length(&judgement->message, 0);
    buffer_set_length(&judgement->next, 0);
    if (json_flag(finding, "compiled"))
        blame_the_export(judgement);
    else if (strcmp(delegate, "none") == 0)
        buffer_add_text(&judgement->message, "no delegate ran: every operator ran on the CPU");
    else
        buffer_printf(&judgement->message, "%s ran nothing: every operator ran elsewhere",
                      unnamed ? "the delegate" : delegate);
    if (json_has(finding, "refusal"))
        judgement_because(judgement, "%s", json_text(finding, "refusal"));
    fallback_list_operators(judgement);
    if (!unnamed && !json_flag(workload, "delegate_is_default"))
        judgement->status = STATUS_FAIL;
    if (judgement->next.length > 0)
        return;
    buffer_add_text(&judgement->next,
                    strcmp(delegate, "none") == 0
                        ? "try a delegate, such as XNNPACK"
                        : "read the runtime's log for why, or ask for no delegate");
}

static void note_changed_api(struct judgement *judgement)
{
    const char *old = json_text(judgement->old_facts, "gpu_api"),
               *new = json_text(judgement->evidence, "gpu_api");
    if (!*old || !*new || strcmp(old, new) == 0)
        return;
    judgement_because(judgement, "the GPU is driven through %s, and was through %s in %s", new, old,
                      judgement->old_name);
    if (judgement->status == STATUS_PASS)
        judgement->status = STATUS_WARN;
    if (strcmp(old, "OpenCL") != 0)
        return;
    buffer_separate(&judgement->next, "; ");
    buffer_add_text(&judgement->next, "from Android 12, an app gets OpenCL only if its manifest "
                                      "has uses-native-library for libOpenCL.so");
}

static void state_no_old_evidence(struct judgement *judgement)
{
    judgement->status = STATUS_NOT_COMPARABLE;
    buffer_printf(&judgement->message, "; %s does not show where its operators ran",
                  judgement->old_name);
    buffer_set_length(&judgement->next, 0);
    buffer_add_text(&judgement->next, judgement->old_side
                                          ? "record the other side with its operators too"
                                          : "accept a run that shows its operators");
}

/* A warning says that these fallbacks are known ones, which only the old side can show. */
static void require_old_evidence(struct judgement *judgement)
{
    if (judgement->status != STATUS_WARN || !judgement->old_facts)
        return;
    const json_t *old = judgement->old_facts;
    bool is_counted = json_has(judgement->evidence, "operator_count");
    bool had_no_delegate = json_at(judgement->old_side, "findings.delegate_fallback.cpu_operators");
    if (json_has(old, "fallback_operators") && !is_counted)
        judgement_because(judgement,
                          "the log does not count them, so their number was not "
                          "compared with that of %s",
                          judgement->old_name);
    else if (old_count(judgement) < 0 && !had_no_delegate)
        state_no_old_evidence(judgement);
}

/* A profile does not say which provider was asked for, but the old side shows which one ran. */
static void judge_plain_cpu(struct judgement *judgement)
{
    const char *old = json_text(judgement->old_facts, "delegate");
    if (!json_flag(judgement->evidence, "cpu_is_usual") ||
        json_has(json_object_get(judgement->new_side, "workload"), "delegate")) {
        buffer_add_text(&judgement->message, "no delegate was asked for");
    } else if (!*old || strcmp(old, "none") == 0) {
        buffer_add_text(&judgement->message, "every node runs on the CPU provider");
        if (!*old && judgement->old_facts)
            state_no_old_evidence(judgement);
    } else {
        judgement->status = STATUS_FAIL;
        json_set_flag(judgement->evidence, "regressed", true);
        buffer_printf(&judgement->message, "every node runs on the CPU provider, but %s used %s",
                      judgement->old_name, old);
        buffer_add_text(&judgement->next, "read the runtime's log for why that provider is unused");
    }
}

static void judge(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence;
    if (json_has(finding, "cpu_operators")) {
        judge_plain_cpu(judgement);
        return;
    }
    if (!json_flag(finding, "delegate_ran")) {
        judge_absent_delegate(judgement);
    } else if (json_number_or(finding, "operator_count", 1) == 0) {
        bool is_named = !json_text_is(finding, "delegate", "unknown") &&
                        !json_text_is(finding, "observed_delegate", "unknown");
        buffer_printf(&judgement->message, "every operator runs on %s",
                      is_named ? json_text(finding, "delegate") : "a delegate");
    } else {
        fallback_describe(judgement);
        apply_gate(judgement);
        suggest_the_cpu(judgement);
    }
    require_old_evidence(judgement);
    fallback_compare_backends(judgement);
    note_changed_api(judgement);
}

static const struct option options[] = {
    {.key = "allow",
     .type = OPTION_TEXT,
     .flags = OPTION_LIST,
     .help = "Operator types that may fall back. Any other fails."},
    {.key = "max_time_share",
     .type = OPTION_SHARE,
     .help = "Fail when they take more of an inference than this."},
    {0},
};

const struct detector fallback_detector = {
    .name = "delegate_fallback",
    .title = "Delegate fallback",
    .short_title = "fallback",
    .help = "Operators that run off the delegate. A new one fails, and known ones warn.",
    .options = options,
    .needs = "operators in a trace, or the delegate's messages in a log; "
             "without them, which backend ran is unknown",
    .reads_trace = true,
    .trusts_partial_trace = true,
    .judges_a_file = true,
    .observe = observe,
    .judge = judge,
};
