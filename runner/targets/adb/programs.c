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

static const struct search_path {
    const char *variable, *separator;
    const char *usual; /* the folders that setting it would otherwise hide */
} search_paths[] = {
    {"LD_LIBRARY_PATH", ":", ""},
    /* For the libraries that run on Qualcomm's DSP. */
    {"ADSP_LIBRARY_PATH", ";",
     "/vendor/lib/rfsa/adsp;/vendor/dsp/cdsp;/system/lib/rfsa/adsp;/system/vendor/lib/rfsa/adsp;"
     "/dsp"},
};

void script_add_workload_folder(struct buffer *script, const struct workload *workload)
{
    const string_list *libraries = &workload->library_folders;
    script_add(script, "mkdir -p " PHONE_FOLDER "/work && cd %w || exit\n",
               workload->files_folder ? workload->files_folder
               : libraries->count > 0 ? libraries->items[0]
                                      : PHONE_FOLDER "/work");
}

/* Our folders come first, since a config cannot know their names. */
static void add_search_path(struct buffer *script, const struct workload *workload,
                            const struct search_path *path)
{
    const json_t *asked = json_object_get(json_object_get(workload->side, "env"), path->variable);
    struct buffer folders = {0};
    if (workload->files_folder)
        buffer_add_text(&folders, workload->files_folder);
    for (size_t i = 0; i < workload->library_folders.count; i++) {
        buffer_separate(&folders, path->separator);
        buffer_add_text(&folders, workload->library_folders.items[i]);
    }
    char *rest =
        workload_fill_placeholders(workload, asked ? json_string_value(asked) : path->usual);
    if (folders.length > 0)
        script_add(script, "%s=%w%w%w ", path->variable, folders.data, *rest ? path->separator : "",
                   rest);
    free(rest);
    buffer_release(&folders);
}

void script_add_workload_environment(struct buffer *script, const struct workload *workload)
{
    const char *name;
    json_t *value;
    buffer_add_text(script, "env " WORKLOAD_MARK " ");
    json_object_foreach (json_object_get(workload->side, "env"), name, value) {
        char *filled = workload_fill_placeholders(workload, json_string_value(value));
        script_add(script, "%w=%w ", name, filled);
        free(filled);
    }
    /* Of two settings of one variable, the later holds. */
    for (size_t i = 0; i < COUNT_OF(search_paths); i++)
        add_search_path(script, workload, &search_paths[i]);
}

/* 0 if it is not to be pinned. */
static unsigned long long pinning_mask(const struct phone *phone, struct error *error)
{
    char *list = phone_pinned_cpus(phone, error);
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
    unsigned long long mask = pinning_mask(phone_of(workload->device), error);
    if (error->kind)
        return false;
    script_add_workload_folder(script, workload);
    if (mask)
        add_unparking(script, mask);
    script_add_timeout(script, workload->timeout_ns);
    script_add_workload_environment(script, workload);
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
    struct adb_call call = {.extra_ns = workload->timeout_ns};
    if (compose(launch, &script, error) &&
        adb_script(&phone_of(workload->device)->link, script.data, &call, error)) {
        if (call.was_cut)
            launch->log.passed_limit = ADB_OUTPUT_LIMIT;
        bool has_times =
            take_times(launch, (struct span){call.output.data, call.output.length}, &call.status);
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
