/*
 * Thread oversubscription, from measured waiting. Waiting is the workload's own fault as far as it
 * would remain on an empty machine: while more of its threads want a CPU than it may use.
 */
#include "analyzers/detectors/detector.h"
#include "analyzers/detectors/json_members.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/perfetto.h"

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

static void add_competitors(const struct thread_summary *threads, struct thread_finding *finding)
{
    for (size_t i = 0; i < MIN(threads->competitors.count, STORED_COMPETITORS); i++) {
        const struct competitor *competitor = &threads->competitors.items[i];
        struct cpu_competitor *entry = vector_push(&finding->competitors);
        set_text(&entry->name, *competitor->name ? competitor->name : "unnamed");
        *(competitor->in_same_process ? &entry->tid : &entry->pid) = optional_of(competitor->id);
        entry->running_ns = round(competitor->running_ns);
    }
}

static void observe(const struct evidence *evidence, struct finding *found, json_t *facts)
{
    (void)facts;
    if (!evidence->trace || !evidence->trace->threads.present)
        return;
    const struct thread_summary *threads = &evidence->trace->threads;
    const struct workload_description *workload = &evidence->side->workload;
    struct thread_finding *finding = found->threads = xcalloc(1, sizeof *finding);
    finding->busy_threads = (double)threads->busy_threads;
    /* A GPU's driver and the built-in kernels' libraries keep pools of their own sizes. */
    if (!same_text(workload->delegate, "gpu") &&
        (!same_text(workload->delegate, "none") || side_is_language_model(evidence->side)))
        finding->threads_asked = (double)workload->threads;
    /* A trace does not state the affinity, but threads that wait spread over all that it allows. */
    finding->usable_cpus =
        json_number_or(evidence->environment, "usable_cpus", (double)threads->cpus_used);

    double runnable_ns = threads->running_ns + threads->waiting_ns;
    if (runnable_ns > 0) {
        finding->wait_share = threads->waiting_ns / runnable_ns;
        finding->own_wait_share =
            own_waiting_ns(threads, finding->usable_cpus, threads->sampled_elapsed_ns > 0) /
            runnable_ns;
    }
    finding->running_ns = round(threads->running_ns);
    finding->waiting_ns = round(threads->waiting_ns);
    if (threads->fast_cpus > 0) {
        finding->fast_cpus = (double)threads->fast_cpus;
        finding->slow_core_ns = optional_of(round(threads->on_slow_cpus_ns));
        finding->slow_core_share = optional_of(threads->on_slow_cpus_ns / threads->running_ns);
    }
    finding->clock_khz = round(threads->clock_khz);
    add_competitors(threads, finding);
}

/* The reports know this reason by its first words, and keep it out of all that is published. */
static void name_competitors(struct judgement *judgement)
{
    const struct thread_finding *finding = judgement->evidence.threads;
    struct buffer names = {0};
    for (size_t i = 0; i < MIN(finding->competitors.count, LISTED_COMPETITORS); i++) {
        const struct cpu_competitor *entry = &finding->competitors.items[i];
        buffer_separate(&names, ", ");
        buffer_add_text(&names, or_empty(entry->name));
        if (entry->pid.value != HOST_OTHERS_PID)
            buffer_printf(&names, " (%s %.0f)", entry->tid.is_set ? "tid" : "pid",
                          optional_or(entry->tid, entry->pid.value));
        buffer_printf(&names, " for %s", format_duration(entry->running_ns).text);
    }
    if (names.length > 0)
        judgement_because(judgement, "the CPUs also went to %s", names.data);
    else if (judgement->status == STATUS_WARN && finding->own_wait_share == 0)
        judgement_because(
            judgement,
            "no other process was seen running, so suspect a CPU quota or another container");
    buffer_release(&names);
}

static void advise_threads(struct judgement *judgement, double count)
{
    judgement_next(judgement,
                   "use %.0f thread%s; to find the best number, list several in the benchmark, as "
                   "in threads: [1, 2, 4]",
                   count, count > 1 ? "s or fewer" : "");
}

static void judge_crowding(struct judgement *judgement, double limit, bool can_fail)
{
    const struct thread_finding *finding = judgement->evidence.threads;
    double cpus = finding->usable_cpus;
    judgement_say(judgement, " (limit %s)", format_share(limit).text);
    judgement->status = can_fail ? STATUS_FAIL : STATUS_WARN;
    judgement_because(
        judgement, "there are more threads than CPUs, so they wait for each other %s of the time",
        format_share(finding->own_wait_share).text);
    advise_threads(judgement,
                   fmax(floor(finding->fast_cpus > 0 ? fmin(cpus, finding->fast_cpus) : cpus), 1));
    if (!judgement->new_side->result.workload.scheduling_from)
        name_competitors(judgement);
}

/* That is no fault if the versions took turns under it, or if it is taken out of a lone run. */
static void judge_other_work(struct judgement *judgement)
{
    const struct side_result *side = &judgement->new_side->result;
    bool is_taken_out = side->delay_share.is_set && !side->times_include_delay;
    judgement_say(judgement, " on a busy machine");
    if (!judgement->pairs && (!is_taken_out || judgement->stored)) {
        judgement->status = STATUS_WARN;
        judgement_next(judgement,
                       "for timings that can be trusted, keep other work off these CPUs");
    }
    name_competitors(judgement);
}

static void note_slow_cores(struct judgement *judgement)
{
    const struct thread_finding *finding = judgement->evidence.threads;
    double share = finding->slow_core_share.value;
    if (share > 0 && (share >= NOTABLE_SLOW_SHARE || judgement->status != STATUS_PASS))
        judgement_because(judgement,
                          "%s of the work (%s) ran on slow cores; the device has %.0f faster ones",
                          format_share(share).text,
                          format_duration(finding->slow_core_ns.value).text, finding->fast_cpus);
    if (share < NOTABLE_SLOW_SHARE || judgement->status != STATUS_PASS ||
        finding->busy_threads <= finding->fast_cpus)
        return;
    judgement->status = STATUS_WARN;
    advise_threads(judgement, finding->fast_cpus);
}

static void judge(struct judgement *judgement)
{
    const struct thread_finding *finding = judgement->evidence.threads;
    double busy = finding->busy_threads, cpus = finding->usable_cpus;
    struct optional set_limit = json_optional(judgement->gate.settings, "max_wait_share");
    double limit = optional_or(set_limit, DEFAULT_LIMIT);
    judgement_say(judgement, "%.0f busy thread%s on %g CPU%s", busy, plural_of(busy), cpus,
                  cpus == 1 ? "" : "s");
    if (finding->clock_khz > 0)
        judgement_say(judgement, " at %.2f GHz", finding->clock_khz / 1e6);
    judgement_say(judgement, ", waiting for a CPU %s of the time",
                  format_share(finding->wait_share).text);
    if (finding->own_wait_share > limit)
        judge_crowding(judgement, limit, set_limit.is_set);
    else if (finding->wait_share > limit)
        judge_other_work(judgement);
    note_slow_cores(judgement);

    double asked = finding->threads_asked;
    if (asked == 0 || asked == busy)
        return;
    judgement_because(judgement, "%.0f thread%s asked for, but %.0f did the work", asked,
                      asked == 1 ? " was" : "s were", busy);
    if (judgement->status != STATUS_PASS)
        return;
    judgement->status = STATUS_WARN;
    judgement_next(judgement, "check that the runtime honours the threads setting, and that the "
                              "model is large enough to share among threads");
}

static const struct option options[] = {
    {.key = "max_wait_share",
     .type = OPTION_SHARE,
     .fallback = "warn above 20%",
     .help = "Fail when the threads wait for each other for more than this share of the time."},
    {0},
};

const struct detector threads_detector = {
    .name = "thread_oversubscription",
    .title = "Waiting for a CPU",
    .short_title = "threads",
    .help = "Time that the workload's threads wait for a CPU.",
    .options = options,
    .needs = "scheduling events (the sched category) in a trace",
    .gating = ALWAYS_SHOWN,
    .reads_trace = true,
    .observe = observe,
    .judge = judge,
};
