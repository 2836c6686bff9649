/* One run of an app: its start, its log and its end. */
#include "runner/targets/adb/app.h"

#include "base/clock.h"
#include "runner/targets/adb/logcat.h"
#include "runner/targets/adb/phone.h"

#include <stdlib.h>

/* An instrumentation ends with its process, so its pid is caught while it runs. */
static void compose_start(const struct app_run *app, int64_t timeout_ns, struct buffer *script)
{
    char *stop = script_of("am force-stop %w", app->package);
    const char *name;
    json_t *value;
    undo_add(script, "2-running-app", stop);
    script_add(script, "%s\necho \"since=${EPOCHREALTIME%???}\"\n", stop);
    if (!app->activity)
        script_add_timeout(script, timeout_ns);
    buffer_add_text(script, !app->activity       ? "am instrument -w"
                            : app->has_no_window ? "am start"
                                                 : "am start -W");
    json_object_foreach ((json_t *)app->extras, name, value)
        script_add(script, app->activity ? " --es %w %w" : " -e %w %w", name,
                   json_string_value(value));
    if (app->activity)
        script_add(script,
                   " -n %w || exit; last=$((SECONDS + 10))\n"
                   "until pid=$(pidof %w) || %s; do sleep 0.05; done\n",
                   app->activity, app->package,
                   app->has_no_window ? "[ $SECONDS -gt $last ]" : "true");
    else
        script_add(script,
                   " %w & until pid=$(pidof %w) || ! kill -0 $! 2>/dev/null; do sleep 0.05; done; "
                   "wait $! || { status=$?; %s; exit $status; }\n",
                   app->instrumentation, app->package, stop);
    buffer_add_text(script, "echo \"pid=${pid%% *}\"");
    free(stop);
}

static char *value_of(struct span output, const char *key)
{
    struct span line = {0};
    while (span_take_through(&output, key))
        span_take_line(&output, &line);
    return span_copy(line);
}

/* am says these, and still exits 0. */
static bool start(struct launch *launch, const struct app_run *app, char **since,
                  struct error *error)
{
    static const char *const complaints[] = {"Error:", "Error type", "INSTRUMENTATION_FAILED",
                                             "FAILURES!!!", "Process crashed"};
    struct buffer script = {0};
    compose_start(app, launch->workload->timeout_ns, &script);
    struct link_call call = {.extra_ns = launch->workload->timeout_ns};
    bool ended = link_script(&phone_of(launch->workload->device)->remote.link, &call, error, "%s",
                             script.data);
    struct span output = buffer_span(&call.output);
    char *pid = value_of(output, "\npid=");
    *since = value_of(output, "since=");
    json_set_text(launch->facts, "pid", pid);
    bool started = ended && call.status == 0;
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        started &= !span_contains(output, complaints[i]);
    if (ended && !started) {
        launch_log_add(&launch->log, output, clock_now_ns());
        if (script_timed_out(call.status))
            launch_fail_on_timeout(launch, error);
        else
            launch_fail(
                launch, error,
                "%s did not run; check that name in the benchmark, and Android's message below",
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
static bool call_logcat(const struct launch *launch, const char *since, struct link_call *call,
                        struct error *error)
{
    const char *pid = json_text(launch->facts, "pid");
    struct phone *phone = phone_of(launch->workload->device);
    bool folds = !call->has_enough && phone_api(phone) <= LAST_FOLDING_API;
    return link_script(
        &phone->remote.link, call, error,
        *pid ? "%slogcat -v threadtime -T %w%s --pid=%w" : "%slogcat -v threadtime -T %w%s",
        folds ? RELEASE_FOLDED_LINES : "", since, call->has_enough ? "" : " -d", pid);
}

static bool keep_log(struct launch *launch, const struct app_run *app, const struct link_call *call,
                     struct error *error)
{
    struct buffer whole = {0};
    /* With no pid, the log holds every process's lines. */
    struct log_losses losses = logcat_unfold(
        buffer_span(&call->output), *json_text(launch->facts, "pid") ? "" : app->package, &whole);
    launch_log_add(&launch->log, buffer_span(&whole), clock_now_ns());
    buffer_release(&whole);
    if (call->was_cut || losses.was_cut)
        launch->log.passed_limit = LINK_OUTPUT_LIMIT;
    return losses.lines == 0 || launch->log.patterns.count == 0 ||
           fail_system(error,
                       "Android dropped %lld of the lines that the app logged, so values may be "
                       "lost; log less, or give the phone's log more room: adb logcat -G 16M",
                       (long long)losses.lines);
}

/*
 * Silence while following may be the link's and not the app's. So unless the log told how the run
 * ended, it is read again by a call that must reach its sentinel.
 */
static bool read_log(struct launch *launch, const struct app_run *app, const char *since,
                     int64_t wait_ns, struct watch *watch, struct error *error)
{
    struct link_call following = {.extra_ns = wait_ns,
                                  .has_enough = has_run_enough,
                                  .context = watch},
                     dump = {0};
    watch->end_ns = clock_now_ns() + wait_ns;
    bool read = wait_ns == 0 || call_logcat(launch, since, &following, error);
    if (read && !watch->matched && !watch->crashed) {
        read = call_logcat(launch, since, &dump, error);
        watch->searched = 0;
        has_run_enough(watch, buffer_span(&dump.output));
    }
    /* The phone's ring may have dropped the first lines by now. */
    read =
        read && keep_log(launch, app,
                         dump.output.length > following.output.length ? &dump : &following, error);
    buffer_release(&following.output);
    buffer_release(&dump.output);
    return read;
}

static bool await_end(struct launch *launch, const struct app_run *app, const char *since,
                      struct error *error)
{
    bool is_running = app->activity && *json_text(launch->facts, "pid");
    int64_t wait_ns = app->until ? launch->workload->timeout_ns : app->duration_ns;
    struct watch watch = {.until = app->until};
    if (!read_log(launch, app, since, is_running ? wait_ns : 0, &watch, error))
        return false;
    if (watch.crashed)
        return launch_fail(launch, error, "%s crashed", app->package);
    if (!app->activity || !app->until || watch.matched)
        return true;
    if (!pattern_check_cost(app->until, error))
        return false;
    return is_running
               ? launch_fail_on_timeout(launch, error)
               : launch_fail(launch, error,
                             "%s ended before it logged the line that marks the end of its run",
                             app->package);
}

static bool stop(struct launch *launch, struct error *error)
{
    struct buffer script = {0}, status = {0};
    script_add(&script, "grep VmHWM /proc/%w/status 2>/dev/null\n",
               *json_text(launch->facts, "pid") ? json_text(launch->facts, "pid") : "none");
    undo_run(&script, "2-running-app");
    bool stopped = link_do(&phone_of(launch->workload->device)->remote.link, "stop the app",
                           &status, error, "%s", script.data);
    struct span text = buffer_span(&status);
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
    bool ran = start(launch, app, &since, error) && await_end(launch, app, since, error);
    free(since);
    launch->last_run = (struct interval){start_ns, clock_now_ns() - start_ns};
    struct error stopping = {0};
    bool stopped =
        phone_of(launch->workload->device)->remote.link.broken || stop(launch, &stopping);
    return ran && (stopped || fail_system(error, "%s", stopping.message));
}
