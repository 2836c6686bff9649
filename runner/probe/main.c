/* perfgate-probe: runs one workload as protocol.h orders it, so that a crash takes only this. */
#include "base/cgroup.h"
#include "base/clock.h"
#include "base/cpus.h"
#include "base/interrupt.h"
#include "base/procfs.h"
#include "runner/agent/agent.h"
#include "runner/probe/backend.h"
#include "runner/probe/feed.h"
#include "runner/probe/idling.h"
#include "runner/probe/inner.h"
#include "runner/probe/outputs.h"
#include "runner/probe/placing.h"
#include "runner/probe/power.h"
#include "runner/probe/reply.h"
#include "runner/probe/runtime_memory.h"
#include "runner/probe/stopwatch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Phones take idle cores out of use, and bring them back under load. */
#ifdef __ANDROID__
static const bool PARKS_CORES = true;
#else
static const bool PARKS_CORES = false;
#endif

/* See protocol.h. */
struct order {
    int64_t least, time_ns, most;
    struct slice slice;
};

struct probe {
    const struct backend *backend;
    void *state;
    bool is_in_shell, traced, reads_power;
    size_t runs;
    int64_t inherited_peak_bytes;
    int64_t period_ns, next_start_ns; /* of paced inferences; 0 for back to back */
    struct stopwatch watch;
    bool counts_output, knows_output;
    size_t counted_output;
    enum phase phase;
    VECTOR(int64_t) output_sizes, first_token_ns; /* of the same inferences */
};

/* Threads and children inherit the mask, so it is set before the workload makes any. */
static bool pin(const char *list, struct error *error)
{
    cpu_set_t asked, granted;
    if (!*list)
        return true;
    if (!cpus_parse(list, &asked, error))
        return false;
    /* It fails only if all of them are parked, and trying again is the load that they wait for. */
    int64_t deadline_ns = clock_now_ns() + (PARKS_CORES ? NS_PER_S : 0);
    bool is_set;
    while (!(is_set = sched_setaffinity(0, sizeof asked, &asked) == 0) &&
           clock_now_ns() < deadline_ns)
        continue;
    if (!is_set || sched_getaffinity(0, sizeof granted, &granted) != 0 ||
        !(PARKS_CORES || CPU_EQUAL(&asked, &granted)))
        return fail_system(error,
                           "cannot pin to CPUs %s: not all of them are available here; "
                           "correct the target's cpus",
                           list);
    return true;
}

static void mark_clock(void)
{
    static const char *const markers[] = {"/sys/kernel/tracing/trace_marker",
                                          "/sys/kernel/debug/tracing/trace_marker"};
    int marker = -1;
    for (size_t i = 0; i < COUNT_OF(markers) && marker < 0; i++)
        marker = open(markers[i], O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (marker < 0)
        return;
    dprintf(marker, CLOCK_MARK "%lld\n", (long long)clock_now_ns());
    close(marker);
}

static void report_cpus(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    struct buffer text = {0};
    cpus_format(&text, &allowed);
    reply_words("fact cpus", buffer_text(&text), NULL);
    reply_line("fact usable_cpus %g", fmin(cgroup_cpus(""), CPU_COUNT(&allowed)));
    buffer_release(&text);
}

static int64_t resource_peak_bytes(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (int64_t)usage.ru_maxrss * (int64_t)KIB;
}

static int64_t peak_bytes(const struct probe *probe)
{
    if (probe->backend->peak_bytes)
        return probe->backend->peak_bytes(probe->state);
    struct process_memory memory;
    procfs_read_memory(getpid(), &memory);
    if (memory.peak_bytes > 0)
        return memory.peak_bytes;
    /* gVisor has only the other mark, which starts at the level of whoever forked this process. */
    int64_t mark = resource_peak_bytes();
    return mark > probe->inherited_peak_bytes ? mark : memory.anonymous_bytes;
}

static bool load(struct probe *probe, const char *name, struct error *error)
{
    probe->backend = backend_named(name);
    if (!probe->backend || !setting_is("protocol", PROTOCOL_VERSION))
        return fail_system(error,
                           "perfgate-probe, the program that runs the model, is from another "
                           "version of perfgate; install or build both from the same version");
    if (!pin(setting_text("cpus"), error) || !inner_replace_tflite(error))
        return false;
    /* Which cores are awake at this moment must not decide which runs are comparable. */
    if (!PARKS_CORES)
        report_cpus();
    if (setting_is_on("takes_turns"))
        idling_prepare();
    if (setting_is_on("mark_clock"))
        mark_clock();
    probe->period_ns = setting_number("period");
    const struct setting *variable;
    for (size_t at = 0; (variable = settings_next("env", &at));)
        setenv(variable->values[0], variable->values[1], !probe->is_in_shell);
    probe->traced = setting_is_on("trace");
    probe->watch.measures_delay = setting_is_on("measures_delay");
    probe->watch.is_paced = probe->period_ns > 0;
    probe->watch.quota = cgroup_cpus("");
    probe->counts_output = setting_is_on("counts_output");
    probe->reads_power = power_open();

    probe->state = stopwatch_load(&probe->watch, probe->backend, error);
    if (!probe->state)
        return false;
    /* A back end may have gone on in a new process. */
    reply_line("fact pid %d", (int)getpid());
    reply_done(peak_bytes(probe));
    return true;
}

static void report_inferences(struct probe *probe)
{
    stopwatch_report(&probe->watch);
    for (size_t i = 0; i < probe->output_sizes.count; i++)
        reply_line("output_size %" PRId64, probe->output_sizes.items[i]);
    for (size_t i = 0; i < probe->first_token_ns.count; i++)
        reply_line("first_token %" PRId64, probe->first_token_ns.items[i]);
    probe->output_sizes.count = probe->first_token_ns.count = 0;
}

static bool prepare(struct probe *probe, struct error *error)
{
    bool rotates = feed_rotates();
    if (!probe->backend->prepare && !rotates)
        return true;
    bool is_ready =
        rotates ? feed_next(error) : probe->backend->prepare(probe->state, probe->phase, error);
    stopwatch_resume(&probe->watch);
    return is_ready;
}

static bool answer_prompt(struct probe *probe, struct error *error)
{
    int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    bool answered =
        !probe->backend->answer_prompt || probe->backend->answer_prompt(probe->state, error);
    *vector_push(&probe->first_token_ns) = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return answered;
}

/* With random operators, each inference may give another amount. */
static bool count_output(struct probe *probe, struct error *error)
{
    if (!probe->knows_output &&
        !outputs_find(probe->backend, probe->state, setting_text("counted_output"),
                      &probe->counted_output, error))
        return false;
    probe->knows_output = true;
    *vector_push(&probe->output_sizes) =
        outputs_count_values(probe->backend, probe->state, probe->counted_output);
    return true;
}

/* The beat starts anew at the first inference and at a very late one, so that none hurries. */
static void keep_pace(struct probe *probe)
{
    interruptible_sleep_ns(probe->next_start_ns - clock_now_ns());
    int64_t now_ns = clock_now_ns();
    if (now_ns - probe->next_start_ns > probe->period_ns / 2)
        probe->next_start_ns = now_ns;
    probe->next_start_ns += probe->period_ns;
    stopwatch_resume(&probe->watch);
}

static bool infer(struct probe *probe, struct order order, struct error *error)
{
    const struct backend *backend = probe->backend;
    int64_t now_ns = clock_now_ns();
    int64_t end_ns = now_ns + order.time_ns;
    for (int64_t count = 0; count < order.most && (count < order.least || now_ns < end_ns);
         count++) {
        if (!prepare(probe, error))
            return false;
        if (probe->period_ns > 0)
            keep_pace(probe);
        if (!stopwatch_time(&probe->watch, backend, probe->state, error) ||
            (probe->phase == PHASE_PROMPT && !answer_prompt(probe, error)))
            return false;
        const struct timed_inference *last =
            &probe->watch.inferences.items[probe->watch.inferences.count - 1];
        now_ns = last->start_ns + last->duration_ns;

        if (probe->counts_output && !count_output(probe, error))
            return false;
        /* The recorder itself looks at the memory of a workload in other processes. */
        if (probe->traced && !backend->peak_bytes) {
            reply_memory();
            if (backend->explain)
                backend->explain(probe->state);
            report_inferences(probe);
        }
    }
    return true;
}

static bool infer_until_power_is_read(struct probe *probe, struct error *error)
{
    /* Each size belongs to an inference that is reported, and these are not. */
    probe->counts_output = false;
    power_start(&probe->watch, probe->period_ns);
    while (infer(probe, (struct order){1, 10 * NS_PER_MS, INT64_MAX, {0}}, error) &&
           !power_is_read(&probe->watch))
        continue;
    return !error->kind;
}

static bool run(struct probe *probe, struct order order, struct error *error)
{
    const struct backend *backend = probe->backend;
    stopwatch_start(&probe->watch, order.slice);
    if (!infer(probe, order, error) ||
        (probe->reads_power && !infer_until_power_is_read(probe, error)))
        return false;
    stopwatch_stop(&probe->watch);
    if (setting_is_on("inner"))
        inner_report(backend, probe->state);
    else if (setting_is_on("outputs"))
        outputs_report_values(backend, probe->state);
    if (probe->runs == 0 && setting_is_on("output_shapes"))
        outputs_report_shapes(backend, probe->state);
    double available_bytes = probe->runs++ == 0 ? available_memory_bytes() : INFINITY;
    if (isfinite(available_bytes))
        reply_line("fact available_bytes %.0f", available_bytes);
    const char *profile = setting_text("profile");
    if (*profile && backend->save_profile && !backend->save_profile(probe->state, profile, error))
        return false;
    report_inferences(probe);
    reply_done(peak_bytes(probe));
    return true;
}

/* False for an order that is not one of those which follow `load`. */
static bool obey_loaded(struct probe *probe, const struct message *order, struct error *error)
{
    int64_t numbers[3];
    if (message_is(order, "run", 3) && message_numbers(order, 3, numbers)) {
        run(probe, (struct order){numbers[0], numbers[1], numbers[2], {0}}, error);
    } else if (message_is(order, "slices", 3) && message_numbers(order, 3, numbers)) {
        run(probe, (struct order){numbers[0], 0, numbers[0], {numbers[1], numbers[2] != 0}}, error);
    } else if (message_is(order, "sample", 1) && message_numbers(order, 1, numbers)) {
        feed_hold((uint64_t)numbers[0], error);
    } else if (message_is(order, "rotate", 2) && message_numbers(order, 2, numbers)) {
        feed_rotate((size_t)numbers[0], (size_t)numbers[1]);
    } else if (message_is(order, "phase", 1) && probe->backend->prepare) {
        probe->phase =
            strcmp(order->words[1], phase_name(PHASE_PROMPT)) == 0 ? PHASE_PROMPT : PHASE_TOKEN;
    } else if (message_is(order, "stay", 1) && message_numbers(order, 1, numbers)) {
        /* A runtime may start its threads in the first inference. */
        meter_start(&probe->watch.meter, probe->watch.quota);
        placing_settle(&probe->watch.meter, numbers[0]);
    } else {
        return false;
    }
    return true;
}

static bool obey(struct probe *probe, char *line, struct error *error)
{
    struct message order;
    bool parsed = protocol_parse(line, &order);
    if (parsed && !probe->state && order.count >= 3 && strcmp(order.words[0], "set") == 0)
        settings_add(&order);
    else if (parsed && !probe->state && message_is(&order, "load", 1))
        load(probe, order.words[1], error);
    else if (!parsed || !probe->state || !obey_loaded(probe, &order, error))
        fail_system(error,
                    "perfgate-probe did not expect the order '%s'; use the perfgate-probe that "
                    "came with this perfgate",
                    line);
    return !error->kind;
}

int main(int argc, char **argv)
{
#ifndef __ANDROID__
    if (argc == 2 && strcmp(argv[1], AGENT_ARGUMENT) == 0)
        return agent_serve();
#endif
    static struct probe probe;
    probe.is_in_shell = argc == 2 && strcmp(argv[1], PROBE_IN_SHELL) == 0;
    if ((argc > 1 && !probe.is_in_shell) || isatty(STDIN_FILENO)) {
        fprintf(stderr, "%s is started by perfgate; try 'perfgate --help'\n", argv[0]);
        return 2;
    }
    interrupt_survive_failed_writes();
    if (!reply_open()) {
        fprintf(stderr, "cannot set up the probe's output: %s\n", strerror(errno));
        return 1;
    }
    if (probe.is_in_shell)
        reply_greeting();

    probe.inherited_peak_bytes = resource_peak_bytes();
    struct error error = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (!error.kind && getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\r\n")] = '\0';
        size_t runs = probe.runs;
        if (!obey(&probe, line, &error))
            reply_error(error.message);
        /* Another order may follow any other at once, and so be in the buffer already. */
        else if (probe.runs > runs)
            idling_wait_for_order();
    }
    idling_finish();
    /* A runtime's own teardown tells us nothing, and can be slow or hang. */
    fflush(NULL);
    _Exit(error.kind ? 1 : 0);
}
