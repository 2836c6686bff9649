/* Running a workload in a phone's shell. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/launch/launch.h"

#include <stdlib.h>

#define TIMES_MARK "\nperfgate-times "

void script_add_android_environment(struct buffer *script, const struct workload *workload)
{
    script_add_workload_environment(script, workload);
    /* For the libraries that run on Qualcomm's DSP. Setting it would hide the usual folders. */
    script_add_search_path(script, workload, "ADSP_LIBRARY_PATH", ";",
                           "/vendor/lib/rfsa/adsp;/vendor/dsp/cdsp;/system/lib/rfsa/adsp;"
                           "/system/vendor/lib/rfsa/adsp;/dsp");
}

void script_add_timeout(struct buffer *script, int64_t timeout_ns)
{
    buffer_printf(script, "timeout -s KILL %lld ",
                  (long long)((timeout_ns + NS_PER_S - 1) / NS_PER_S));
}

bool script_timed_out(int status)
{
    enum { STATUS_TIMED_OUT = 124, STATUS_KILLED_UP_TO_ANDROID_9 = 136, STATUS_KILLED = 137 };
    return status == STATUS_TIMED_OUT || status == STATUS_KILLED_UP_TO_ANDROID_9 ||
           status == STATUS_KILLED;
}

/* 0 if it is not to be pinned. */
static unsigned long long pinning_mask(const struct device *device, struct error *error)
{
    char *list = remote_pinned_cpus(device, error);
    unsigned long long mask = 0;
    cpu_set_t cpus;
    if (list && *list && cpus_parse(list, &cpus, error)) {
        for (size_t cpu = 0; cpu < 64; cpu++)
            mask |= (unsigned long long)(CPU_ISSET(cpu, &cpus) != 0) << cpu;
    }
    free(list);
    return mask;
}

/* Pinning fails while all those cores are parked, and load brings them back. */
static void add_unparking(struct buffer *script, unsigned long long mask)
{
    buffer_printf(script,
                  "for try in 1 2 3 4 5 6 7 8 9 10; do taskset %llx true 2>/dev/null && break;"
                  " spins=0; while ((spins++ < 30000)); do :; done; done\n",
                  mask);
}

/* The phone's own shell reads the clock, so that the link's delay is no part of the time. */
static bool compose(const struct launch *launch, struct buffer *script, struct error *error)
{
    const struct workload *workload = launch->workload;
    unsigned long long mask = pinning_mask(workload->device, error);
    if (error->kind)
        return false;
    script_add_workload_folder(script, workload);
    if (mask)
        add_unparking(script, mask);
    script_add_timeout(script, workload->timeout_ns);
    script_add_android_environment(script, workload);
    /* Android's taskset takes only a mask, in bare hexadecimal. */
    if (mask)
        buffer_printf(script, "taskset %llx ", mask);
    /* Its -v, from Android 9, prints the peak memory after all else. */
    buffer_add_text(script, "$(toybox time -v true 2>/dev/null && echo toybox time -v) ");
    script_add(script, "sh -c %w sh",
               "start=$EPOCHREALTIME; \"$@\" & wait $!; status=$?;"
               " echo \"" TIMES_MARK "$! $status $start $EPOCHREALTIME\"; exit $status");
    for (size_t i = 0; i < workload->arguments.count; i++)
        script_add(script, " %w", workload->arguments.items[i]);
    if (launch->purpose == LAUNCH_PROFILED && workload->profiling_argument)
        script_add(script, " %w", workload->profiling_argument);
    buffer_printf(script, "\nstatus=$?; [ $status = 0 ] || {\n%s}; exit $status",
                  end_workloads_script);
    return true;
}

/* Seconds and microseconds, apart, since a double would blur them. */
static bool take_time_ns(struct span *text, int64_t *time_ns)
{
    int64_t seconds, microseconds;
    bool taken = span_take_integer(text, &seconds) && span_take(text, ".") &&
                 span_take_integer(text, &microseconds);
    *time_ns =
        taken ? seconds % (INT64_MAX / NS_PER_S / 2) * NS_PER_S + microseconds % 1000000 * NS_PER_US
              : 0;
    return taken;
}

/* The status comes this way too, since toybox's timeout may give 127 for a very short program. */
static bool take_times(struct launch *launch, struct span output, int *status)
{
    struct span rest = output, times = {0};
    while (span_take_through(&rest, TIMES_MARK))
        times = rest;
    output.length =
        times.data ? (size_t)(times.data - output.data) - strlen(TIMES_MARK) : output.length;
    launch_log_add(&launch->log, output, clock_now_ns());
    int64_t pid, own_status, start_ns, end_ns, kib;
    if (!span_take_integer(&times, &pid) || !span_take_integer(&times, &own_status) ||
        !take_time_ns(&times, &start_ns) || !take_time_ns(&times, &end_ns))
        return false;
    *status = (int)(own_status % 256);
    json_set_format(launch->facts, "pid", "%lld", (long long)pid);
    *vector_push(&launch->inferences) = (struct interval){start_ns, MAX(end_ns - start_ns, 1)};
    if (span_take_through(&times, "Max RSS (KiB):") && span_take_integer(&times, &kib) && kib > 0 &&
        kib < INT32_MAX)
        launch->peak_bytes = kib * (int64_t)KIB;
    return true;
}

bool phone_run_program(struct launch *launch, struct error *error)
{
    const struct workload *workload = launch->workload;
    struct buffer script = {0};
    struct link_call call = {.extra_ns = workload->timeout_ns};
    if (compose(launch, &script, error) &&
        link_script(&phone_of(workload->device)->remote.link, &call, error, "%s", script.data)) {
        if (call.was_cut)
            launch->log.passed_limit = LINK_OUTPUT_LIMIT;
        bool has_times = take_times(launch, buffer_span(&call.output), &call.status);
        if (!has_times && script_timed_out(call.status))
            launch_fail_on_timeout(launch, error);
        else if (call.status != 0 || !has_times)
            launch_fail(launch, error, "'%s' exited with status %d",
                        path_name(workload->arguments.items[0]), call.status);
    }
    buffer_release(&script);
    buffer_release(&call.output);
    return !error->kind;
}
