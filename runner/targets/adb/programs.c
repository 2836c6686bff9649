/* Running the probe, or any other program, in a phone's shell. */
#include "base/file.h"
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/launch/launch.h"

#include <stdlib.h>

#define TIMES_MARK "\nperfgate-times "

const char *phone_abi(const struct phone *phone)
{
    const json_t *abis = json_object_get(phone->facts, "abis");
    for (size_t i = 0; i < json_array_size(abis); i++) {
        if (json_has(json_object_get(phone->entry, "probe"), json_text_at(abis, i)))
            return json_text_at(abis, i);
    }
    return json_text_at(abis, 0);
}

/* With none named, perfgate's own may do: adbd also serves Linux boards. */
static bool deliver_probe(struct phone *phone, struct error *error)
{
    const char *named = json_text(json_object_get(phone->entry, "probe"), phone_abi(phone));
    struct delivery delivery = {0};
    string_list paths = {0};
    strings_take(&delivery.paths, *named ? xstrdup(named) : own_probe_path());
    if (phone_deliver(phone, &delivery, &paths, error))
        phone->probe = xstrdup(paths.items[0]);
    strings_release(&delivery.paths);
    strings_release(&paths);
    return phone->probe != NULL;
}

bool phone_start_probe(struct device *device, struct child *probe, enum child_errors errors,
                       struct error *error)
{
    (void)errors;
    struct phone *phone = phone_of(device);
    if (!phone->probe && !deliver_probe(phone, error))
        return false;
    struct buffer script = {0}, greeting = {0};
    script_add(&script, "echo started; " WORKLOAD_MARK " %w; echo \"ended $?\"", phone->probe);
    bool started =
        adb_start(&phone->link, script.data, probe, &greeting, error) &&
        (!strstr(buffer_text(&greeting), "\nended ") ||
         fail_system(error,
                     "the probe does not run on this phone; build it for API level %d or lower\n%s",
                     phone_api(phone), greeting.data));
    buffer_release(&script);
    buffer_release(&greeting);
    return started;
}

/* Android's taskset takes only a mask, in bare hexadecimal. */
static bool add_pinning(const struct phone *phone, struct buffer *script, struct error *error)
{
    char *list = phone_pinned_cpus(phone, error);
    cpu_set_t cpus;
    if (list && *list && cpus_parse(list, &cpus, error)) {
        unsigned long long mask = 0;
        for (size_t cpu = 0; cpu < 64; cpu++)
            mask |= (unsigned long long)(CPU_ISSET(cpu, &cpus) != 0) << cpu;
        buffer_printf(script, "taskset %llx ", mask);
    }
    free(list);
    return !error->kind;
}

/* The phone's own shell reads the clock, so that the link's delay is no part of the time. */
static bool compose(const struct launch *launch, struct buffer *script, struct error *error)
{
    const struct workload *workload = launch->workload;
    const char *name;
    json_t *value;
    script_add(script, "mkdir -p " PHONE_FOLDER "/work && cd %w || exit\n",
               workload->files_folder ? workload->files_folder : PHONE_FOLDER "/work");
    script_add_timeout(script, workload->timeout_ns);
    buffer_add_text(script, "env " WORKLOAD_MARK);
    if (workload->files_folder)
        script_add(script, " LD_LIBRARY_PATH=%w", workload->files_folder);
    json_object_foreach (json_object_get(workload->side, "env"), name, value)
        script_add(script, " %w=%w", name, json_string_value(value));
    buffer_add_char(script, ' ');
    if (!add_pinning(phone_of(workload->device), script, error))
        return false;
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
    int64_t pid, own_status, start_ns, end_ns;
    if (!span_take_integer(&times, &pid) || !span_take_integer(&times, &own_status) ||
        !take_time_ns(&times, &start_ns) || !take_time_ns(&times, &end_ns))
        return false;
    *status = (int)(own_status % 256);
    json_set_format(launch->facts, "pid", "%lld", (long long)pid);
    *vector_push(&launch->inferences) = (struct interval){start_ns, MAX(end_ns - start_ns, 1)};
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
