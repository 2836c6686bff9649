/*
 * Thread oversubscription, from measured waiting. Waiting is the workload's own fault as far as it
 * would remain on an empty machine: while more of its threads want a CPU than it may use.
 */
#include "analyzers/detectors/detector.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>

static const double DEFAULT_LIMIT = 0.2;
static const double NOTABLE_SLOW_SHARE = 0.2;

enum { LISTED_COMPETITORS = 3, STORED_COMPETITORS = 10 };

static double own_waiting_ns(const struct thread_summary *threads, double usable_cpus,
                             bool from_totals)
{
    /* A quota below one CPU holds back even a single thread, which no thread count can mend. */
    double cpus = fmax(usable_cpus, 1), excess_ns = 0;
    if ((double)threads->busy_threads <= cpus)
        return 0;
    for (size_t count = 0; count < threads->demand_ns.count; count++)
        excess_ns += fmax((double)count - cpus, 0) * threads->demand_ns.items[count];
    /* Totals blur short bursts, but others cannot have caused more waiting than they ran. */
    if (from_totals)
        excess_ns =
            fmax(fmax(excess_ns, threads->sampled_demand_ns - cpus * threads->sampled_elapsed_ns),
                 threads->waiting_ns - 2 * threads->others_ns);
    return fmin(excess_ns, threads->waiting_ns);
}

static void add_competitors(const struct thread_summary *threads, json_t *finding)
{
    json_t *list = json_member_array(finding, "competitors");
    for (size_t i = 0; i < MIN(threads->competitors.count, STORED_COMPETITORS); i++) {
        const struct competitor *competitor = &threads->competitors.items[i];
        json_t *entry = json_append_object(list);
        json_set_text(entry, "name", *competitor->name ? competitor->name : "unnamed");
        json_set_whole(entry, competitor->in_same_process ? "tid" : "pid", competitor->id);
        json_set_whole(entry, "running_ns", competitor->running_ns);
    }
}

static json_t *observe(const struct evidence *evidence, json_t *facts)
{
    (void)facts;
    if (!evidence->trace || !evidence->trace->threads.present)
        return NULL;
    const struct thread_summary *threads = &evidence->trace->threads;
    /* A trace does not state the affinity, but threads that wait spread over all that it allows. */
    double usable_cpus =
        json_number_or(evidence->environment, "usable_cpus", (double)threads->cpus_used);
    double wish_ns = threads->running_ns + threads->waiting_ns;

    json_t *finding = json_object();
    json_set_whole(finding, "busy_threads", (double)threads->busy_threads);
    /* A GPU's driver and the built-in kernels' libraries keep pools of their own sizes. */
    if (json_has(evidence->workload, "threads") &&
        !json_text_is(evidence->workload, "delegate", "gpu") &&
        !json_text_is(evidence->workload, "delegate", "none"))
        json_set_whole(finding, "threads_asked", json_number(evidence->workload, "threads"));
    (usable_cpus == floor(usable_cpus) ? json_set_whole : json_set_real)(finding, "usable_cpus",
                                                                         usable_cpus);
    json_set_real(finding, "wait_share", threads->waiting_ns / wish_ns);
    json_set_real(finding, "own_wait_share",
                  own_waiting_ns(threads, usable_cpus, threads->sampled_elapsed_ns > 0) / wish_ns);
    json_set_whole(finding, "running_ns", threads->running_ns);
    json_set_whole(finding, "waiting_ns", threads->waiting_ns);
    if (threads->fast_cpus > 0) {
        json_set_whole(finding, "fast_cpus", (double)threads->fast_cpus);
        json_set_whole(finding, "slow_core_ns", threads->on_slow_cpus_ns);
        json_set_real(finding, "slow_core_share", threads->on_slow_cpus_ns / threads->running_ns);
    }
    if (threads->clock_khz > 0)
        json_set_whole(finding, "clock_khz", threads->clock_khz);
    add_competitors(threads, finding);
    return finding;
}

static void name_competitors(struct judgement *judgement)
{
    const json_t *competitors = json_object_get(judgement->evidence, "competitors");
    struct buffer names = {0};
    for (size_t i = 0; i < MIN(json_array_size(competitors), LISTED_COMPETITORS); i++) {
        const json_t *entry = json_array_get(competitors, i);
        const char *kind = json_has(entry, "tid") ? "tid" : "pid";
        buffer_separate(&names, ", ");
        buffer_printf(&names, "%s (%s %.0f) %s", json_text(entry, "name"), kind,
                      json_number(entry, kind),
                      format_duration(json_number(entry, "running_ns")).text);
    }
    if (names.length > 0)
        judgement_because(judgement, "the CPUs also went to %s", names.data);
    else if (judgement->status == STATUS_WARN &&
             json_number(judgement->evidence, "own_wait_share") == 0)
        judgement_because(judgement, "no other process was seen to run: suspect a CPU quota, "
                                     "another container, or the scheduler");
    buffer_release(&names);
}

static void advise_threads(struct judgement *judgement, double count)
{
    if (count > 1)
        buffer_printf(&judgement->next, "use %.0f threads or fewer", count);
    else
        buffer_add_text(&judgement->next, "use 1 thread");
    buffer_add_text(&judgement->next, "; a list under threads: compares several counts");
}

static void judge_waiting(struct judgement *judgement, double limit)
{
    const json_t *finding = judgement->evidence;
    double own_share = json_number(finding, "own_wait_share"),
           cpus = json_number(finding, "usable_cpus");
    buffer_printf(&judgement->message, " (limit %s)", format_share(limit).text);
    judgement->status = own_share > limit && json_has(judgement->gate, "max_wait_share")
                            ? STATUS_FAIL
                            : STATUS_WARN;
    if (own_share > limit) {
        judgement_because(
            judgement, "they wait for each other %s of the time: %s in all, for %s of running",
            format_share(own_share).text, format_duration(json_number(finding, "waiting_ns")).text,
            format_duration(json_number(finding, "running_ns")).text);
        advise_threads(judgement,
                       fmax(floor(fmin(cpus, json_number_or(finding, "fast_cpus", cpus))), 1));
    } else {
        judgement_because(judgement, "that is not for lack of CPUs: their own number explains %s",
                          format_share(own_share).text);
        buffer_add_text(&judgement->next,
                        "keep other work off these CPUs, or distrust this run's timings");
    }
    if (own_share <= limit ||
        !json_has(json_object_get(judgement->new_side, "workload"), "scheduling_from"))
        name_competitors(judgement);
}

static void note_slow_cores(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence;
    double share = json_number(finding, "slow_core_share");
    if (share > 0 && (share >= NOTABLE_SLOW_SHARE || judgement->status != STATUS_PASS))
        judgement_because(
            judgement, "%s of their running (%s) was on slow cores; %.0f cores are faster",
            format_share(share).text, format_duration(json_number(finding, "slow_core_ns")).text,
            json_number(finding, "fast_cpus"));
    if (share < NOTABLE_SLOW_SHARE || judgement->status != STATUS_PASS ||
        json_number(finding, "busy_threads") <= json_number(finding, "fast_cpus"))
        return;
    judgement->status = STATUS_WARN;
    advise_threads(judgement, json_number(finding, "fast_cpus"));
}

static void judge(struct judgement *judgement)
{
    const json_t *finding = judgement->evidence;
    double busy = json_number(finding, "busy_threads"), cpus = json_number(finding, "usable_cpus");
    double limit = json_number_or(judgement->gate, "max_wait_share", DEFAULT_LIMIT);
    buffer_printf(&judgement->message, "%.0f busy thread%s on %g CPU%s, waiting %s of the time",
                  busy, plural_of(busy), cpus, cpus == 1 ? "" : "s",
                  format_share(json_number(finding, "wait_share")).text);
    if (json_number(finding, "wait_share") > limit)
        judge_waiting(judgement, limit);
    if (json_has(finding, "clock_khz"))
        buffer_printf(&judgement->message, ", at %.2f GHz",
                      json_number(finding, "clock_khz") / 1e6);
    note_slow_cores(judgement);

    double asked = json_number_or(finding, "threads_asked", busy);
    if (asked == busy)
        return;
    judgement_because(judgement, "%.0f thread%s asked for, but %.0f seen working", asked,
                      asked == 1 ? " was" : "s were", busy);
    if (judgement->status != STATUS_PASS)
        return;
    judgement->status = STATUS_WARN;
    buffer_add_text(
        &judgement->next,
        "check that the runtime takes the setting, and that the model has work to share");
}

static const struct option options[] = {
    {.key = "max_wait_share",
     .type = OPTION_SHARE,
     .fallback = "warn above 20%",
     .help = "Fail when they wait for each other more than this."},
    {0},
};

const struct detector threads_detector = {
    .name = "thread_oversubscription",
    .title = "Waiting for a CPU",
    .short_title = "threads",
    .help = "Time that the workload's threads wait for a CPU.",
    .options = options,
    .needs = "scheduling events (the sched category) in a trace",
    .reads_trace = true,
    .observe = observe,
    .judge = judge,
};
