/*
 * A traced launch is one noisy sample, but the shares of its parts are steady. So each side's
 * shares are applied to its untraced latency, and the differences add up to the change.
 */
#include "analyzers/detectors/causes.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

/* Smaller parts of the change than this are not worth a line. */
static const double NOTABLE_SHARE = 0.1;
static const double ALL_SHARE = 0.99;

struct side {
    const json_t *fallback, *threads, *allocation, *facts;
    double latency_ns;
};

static struct side side_from(const json_t *observed, double latency_ns)
{
    return (struct side){json_at(observed, "findings.delegate_fallback"),
                         json_at(observed, "findings.thread_oversubscription"),
                         json_at(observed, "findings.allocation_spike"),
                         json_object_get(observed, "facts"), latency_ns};
}

static json_t *add_cause(json_t *causes, const char *kind, double change_ns)
{
    json_t *cause = json_append_object(causes);
    json_set_text(cause, "kind", kind);
    json_set_whole(cause, "change_ns", change_ns);
    return cause;
}

static double time_of_type(const struct side *side, const char *name, const json_t **slowest)
{
    const json_t *operators = json_object_get(side->fallback, "operators");
    double share = 0;
    for (size_t i = json_array_size(operators); i-- > 0;) {
        if (json_text_is(json_array_get(operators, i), "name", name)) {
            *slowest = json_array_get(operators, i);
            share += json_number(*slowest, "time_share");
        }
    }
    return share * side->latency_ns;
}

static double add_operator_causes(const struct side *new, const struct side *old, json_t *causes)
{
    const json_t *old_counts = json_object_get(old->facts, "fallback_operators");
    double total_ns = 0;
    const char *name;
    json_t *count;
    json_object_foreach (json_object_get(new->facts, "fallback_operators"), name, count) {
        const json_t *slowest = NULL, *ignored = NULL;
        double change_ns = time_of_type(new, name, &slowest) - time_of_type(old, name, &ignored);
        double more = json_number_value(count) - json_number(old_counts, name);
        if (change_ns <= 0 && more <= 0)
            continue;
        json_t *cause =
            add_cause(causes, more > 0 ? "delegate_fallback" : "operator_slower", change_ns);
        if (more > 0)
            json_set_format(cause, "message", "%.0f %s left the delegate", more, name);
        else
            json_set_format(cause, "message", "%s takes longer on the CPU", name);
        json_copy_member(cause, slowest, "node");
        total_ns += change_ns;
    }
    return total_ns;
}

static void describe_rest(const struct side *new, const struct side *old, double change_ns,
                          json_t *causes)
{
    double new_kernels = json_number(new->fallback, "delegate_kernels"),
           old_kernels = json_number(old->fallback, "delegate_kernels");
    double new_wait = json_number(new->threads, "own_wait_share"),
           old_wait = json_number(old->threads, "own_wait_share");
    double new_spike = json_number(new->allocation, "spike_bytes"),
           old_spike = json_number(old->allocation, "spike_bytes");
    const char *new_delegate = json_text(new->fallback, "delegate"),
               *old_delegate = json_text(old->fallback, "delegate");
    if (strcmp(new_delegate, old_delegate) != 0 && *new_delegate && *old_delegate)
        json_set_format(add_cause(causes, "delegate_changed", change_ns), "message",
                        "the delegate is %s, and was %s", new_delegate, old_delegate);
    else if (new_wait > old_wait + NOTABLE_SHARE && old->threads)
        json_set_format(add_cause(causes, "cpu_wait", change_ns), "message",
                        "its threads wait for each other %s of the time, up from %s",
                        format_share(new_wait).text, format_share(old_wait).text);
    else if (new_kernels > old_kernels && old_kernels > 0)
        json_set_format(add_cause(causes, "operators_added", change_ns), "message",
                        "the delegate runs %.0f kernels, up from %.0f", new_kernels, old_kernels);
    else if (json_number(new->threads, "busy_threads") <
                 json_number(old->threads, "busy_threads") &&
             new->threads)
        json_set_format(add_cause(causes, "fewer_threads", change_ns), "message",
                        "%.0f thread%s did the work of %.0f",
                        json_number(new->threads, "busy_threads"),
                        plural((size_t)json_number(new->threads, "busy_threads")),
                        json_number(old->threads, "busy_threads"));
    else if (new_spike > old_spike + (double)MIB && old->allocation)
        json_set_format(add_cause(causes, "allocation", change_ns), "message",
                        "it allocates up to %s after warm-up", format_size(new_spike).text);
    else if (new_kernels > 0 && old_kernels > 0)
        json_set_text(add_cause(causes, "delegate_slower", change_ns), "message",
                      "the delegate's own kernels take longer");
    else
        json_set_text(add_cause(causes, "unexplained", change_ns), "message",
                      "the traces do not explain it");
}

static void say_causes(struct judgement *judgement, const json_t *causes, double change_ns)
{
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        double part_ns = json_number(cause, "change_ns");
        if (part_ns >= ALL_SHARE * change_ns)
            judgement_because(judgement, "%s; this is all of the %s", json_text(cause, "message"),
                              format_duration(change_ns).text);
        else if (part_ns >= NOTABLE_SHARE * change_ns)
            judgement_because(judgement, "%s; this is %s of the %s", json_text(cause, "message"),
                              format_duration(part_ns).text, format_duration(change_ns).text);
    }
    if (judgement->next.length == 0)
        buffer_add_text(&judgement->next,
                        "undo the cost, or accept it by raising gates.latency.max_regression");
}

void causes_explain(struct judgement *judgement)
{
    json_t *causes = json_member_array(judgement->evidence, "causes");
    double old_ns = json_number(judgement->evidence, "old_ns"),
           new_ns = json_number(judgement->evidence, "new_ns");
    if (json_number(judgement->evidence, "change_low") <= 0)
        return;
    struct side new = side_from(judgement->new_side, new_ns),
                old = side_from(judgement->old_side, old_ns);
    old.facts = judgement->old_facts;

    double explained_ns =
        json_has(old.facts, "fallback_operators") ? add_operator_causes(&new, &old, causes) : 0;
    if (new_ns - old_ns > explained_ns)
        describe_rest(&new, &old, new_ns - old_ns - explained_ns, causes);
    json_sort_descending(causes, "change_ns");
    if (judgement->status == STATUS_FAIL || judgement->status == STATUS_WARN)
        say_causes(judgement, causes, new_ns - old_ns);
}
