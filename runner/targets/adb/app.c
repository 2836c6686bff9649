/* One run of an app: its start, its log and its end. */
#include "runner/targets/adb/app.h"

#include "base/clock.h"
#include "runner/targets/adb/phone.h"

#include <stdlib.h>

/* An instrumentation ends with its process, so its pid is caught while it runs. */
static void compose_start(const struct app_run *app, struct buffer *script)
{
    struct buffer stop = {0};
    const char *name;
    json_t *value;
    script_add(&stop, "am force-stop %w", app->package);
    undo_add(script, "2-running-app", stop.data);
    script_add(script, "%s\necho \"since=${EPOCHREALTIME%???}\"\nam %s", stop.data,
               app->activity ? "start -W" : "instrument -w");
    json_object_foreach ((json_t *)app->extras, name, value)
        script_add(script, app->activity ? " --es %w %w" : " -e %w %w", name,
                   json_string_value(value));
    if (app->activity)
        script_add(script, " -n %w || exit; pid=$(pidof %w)\n", app->activity, app->package);
    else
        script_add(script,
                   " %w & until pid=$(pidof %w) || ! kill -0 $! 2>/dev/null; do sleep 0.05; done; "
                   "wait $! || exit\n",
                   app->instrumentation, app->package);
    buffer_add_text(script, "echo \"pid=${pid%% *}\"");
    buffer_release(&stop);
}

static char *value_of(struct span output, const char *key)
{
    struct span line = {0};
    while (span_take_through(&output, key))
        span_take_line(&output, &line);
    return xstrndup(line.data ? line.data : "", line.length);
}

/* am says these, and still exits 0. */
static bool start(struct launch *launch, const struct app_run *app, char **since,
                  struct error *error)
{
    static const char *const complaints[] = {"Error:", "Error type", "INSTRUMENTATION_FAILED",
                                             "FAILURES!!!", "Process crashed"};
    struct buffer script = {0};
    compose_start(app, &script);
    struct adb_call call = {.extra_ns = launch->workload->timeout_ns};
    bool ended = adb_script(&launch->workload->device->phone->link, script.data, &call, error);
    struct span output = {call.output.data, call.output.length};
    char *pid = value_of(output, "\npid=");
    *since = value_of(output, "since=");
    json_set_text(launch->facts, "pid", pid);
    bool started = ended && call.status == 0;
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        started &= !span_contains(output, complaints[i]);
    if (ended && !started) {
        launch_log_add(&launch->log, output, clock_now_ns());
        launch_fail(launch, error, "%s did not run; check its name",
                    app->activity ? app->activity : app->instrumentation);
    }
    free(pid);
    buffer_release(&call.output);
    buffer_release(&script);
    return started;
}

struct watch {
    struct pattern *until;
    int64_t end_ns;
    size_t searched;
    bool matched, crashed;
};

static bool has_run_enough(void *context, struct span log)
{
    struct watch *watch = context;
    span_skip(&log, MIN(watch->searched, log.length));
    for (struct span line; span_contains(log, "\n");) {
        watch->searched += log.length;
        span_take_line(&log, &line);
        watch->searched -= log.length;
        watch->matched |= watch->until && pattern_find(watch->until, line);
        watch->crashed |=
            span_contains(line, "FATAL EXCEPTION") || span_contains(line, "Fatal signal");
    }
    return watch->matched || watch->crashed || clock_now_ns() >= watch->end_ns;
}

/* The log is read from the start's time on, since clearing it would change the phone. */
static bool follow_log(struct launch *launch, const struct app_run *app, const char *since,
                       struct error *error)
{
    const char *pid = json_text(launch->facts, "pid");
    bool is_running = app->activity && *pid;
    int64_t wait_ns = app->until ? launch->workload->timeout_ns : app->duration_ns;
    struct watch watch = {.until = app->until, .end_ns = clock_now_ns() + wait_ns};
    struct adb_call call = {
        .extra_ns = wait_ns, .has_enough = is_running ? has_run_enough : NULL, .context = &watch};
    struct buffer script = {0};
    script_add(&script, "logcat -v threadtime -T %w%s", since, is_running ? "" : " -d");
    if (*pid)
        script_add(&script, " --pid=%w", pid);
    bool followed = adb_script(&launch->workload->device->phone->link, script.data, &call, error);
    has_run_enough(&watch, (struct span){call.output.data, call.output.length});
    launch_log_add(&launch->log, (struct span){call.output.data, call.output.length},
                   clock_now_ns());
    if (followed && watch.crashed)
        launch_fail(launch, error, "%s crashed", app->package);
    else if (followed && is_running && app->until && !watch.matched)
        launch_fail_on_timeout(launch, error);
    buffer_release(&call.output);
    buffer_release(&script);
    return !error->kind;
}

static bool stop(struct launch *launch, struct error *error)
{
    struct buffer script = {0}, status = {0};
    script_add(&script, "grep VmHWM /proc/%w/status 2>/dev/null\n",
               *json_text(launch->facts, "pid") ? json_text(launch->facts, "pid") : "none");
    undo_run(&script, "2-running-app");
    bool stopped =
        adb_do(&launch->workload->device->phone->link, "stop the app", script.data, &status, error);
    struct span text = {status.data, status.length};
    int64_t kib;
    if (span_take_through(&text, "VmHWM:") && span_take_integer(&text, &kib) && kib < INT32_MAX)
        launch->peak_bytes = kib * (int64_t)KIB;
    buffer_release(&script);
    buffer_release(&status);
    return stopped;
}

bool app_run_once(struct launch *launch, const struct app_run *app, struct error *error)
{
    char *since = NULL;
    int64_t start_ns = clock_now_ns();
    bool ran = start(launch, app, &since, error) && follow_log(launch, app, since, error);
    free(since);
    launch->last_run = (struct interval){start_ns, clock_now_ns() - start_ns};
    struct error stopping = {0};
    bool stopped = launch->workload->device->phone->link.broken || stop(launch, &stopping);
    return ran && (stopped || fail_system(error, "%s", stopping.message));
}
