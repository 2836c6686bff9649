/* Perfetto's command on a phone, from API level 29. */
#include "runner/recorders/android.h"

#include "base/clock.h"
#include "formats/perfetto_config.pb-c.h"

#include <stdlib.h>

/* One name will do, since the phone is locked. Only this folder is open to Perfetto. */
#define OUTPUT "/data/misc/perfetto-traces/perfgate.pftrace"
/* An optional field of a protobuf-c message. */
#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))
#define PID_FILE PHONE_FOLDER "/work/perfetto.pid"

#define KERNEL_IS_TRACING                                                                         \
    "cat /sys/kernel/tracing/tracing_on /sys/kernel/debug/tracing/tracing_on 2>/dev/null | grep " \
    "-q 1"

enum { WRITE_PERIOD_MS = 2500, POLL_MS = 100 };
enum { POLLS_FOR_OTHERS = 20, POLLS_FOR_START = 100, LEAST_STOPPING_S = 5 };
/* Before this level, Perfetto leaves the kernel's events to whoever switched them on first. */
enum { TAKES_OVER_API = 34 };
/* From this one it surely has --background-wait. */
enum { CAN_WAIT_API = 34 };

/* Up to API level 30 a user build has only sched_wakeup; the reader counts each wake-up once. */
static const char *const kernel_events[] = {
    "sched/sched_switch",       "sched/sched_waking",  "sched/sched_wakeup",
    "sched/sched_wakeup_new",   "task/task_newtask",   "task/task_rename",
    "sched/sched_process_exit", "power/cpu_frequency", "kmem/rss_stat",
};

static void add_packed(const Pc__Config *config, struct buffer *script)
{
    uint8_t *bytes = xmalloc(pc__config__get_packed_size(config));
    size_t size = pc__config__pack(config, bytes);
    buffer_add_text(script, "printf '");
    for (size_t i = 0; i < size; i++)
        buffer_printf(script, "\\%03o", bytes[i]);
    buffer_add_char(script, '\'');
    free(bytes);
}

/* In binary, since the text form is refused for any field that the phone's build lacks. */
static void add_config(const struct system_order *order, struct buffer *script)
{
    char *apps[] = {(char *)order->marking};
    Pc__Ftrace__Compact compact = PC__FTRACE__COMPACT__INIT;
    Pc__Ftrace ftrace = PC__FTRACE__INIT;
    SET(compact, enabled, true);
    SET(ftrace, buffer_size_kb, order->buffers.kernel_kb);
    SET(ftrace, throttle_rss_stat, true);
    ftrace.compact_sched = &compact;
    ftrace.ftrace_events = (char **)kernel_events;
    ftrace.n_ftrace_events = order->markers_only ? 0 : COUNT_OF(kernel_events);
    ftrace.atrace_apps = apps;
    ftrace.n_atrace_apps = apps[0] != NULL;

    Pc__ProcessStats processes = PC__PROCESS_STATS__INIT;
    SET(processes, scan_all_processes_on_start, true);
    SET(processes, record_thread_names, true);
    SET(processes, proc_stats_poll_ms, 10 * POLL_MS);

    static const char *const names[] = {"linux.ftrace", "linux.process_stats", "linux.system_info"};
    Pc__SourceConfig settings[COUNT_OF(names)];
    Pc__Config__Source sources[COUNT_OF(names)], *source_list[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pc__source_config__init(&settings[i]);
        pc__config__source__init(source_list[i] = &sources[i]);
        sources[i].config = &settings[i];
        settings[i].name = (char *)names[i];
        SET(settings[i], target_buffer, i > 0);
    }
    settings[0].ftrace_config = &ftrace;
    settings[1].process_stats_config = &processes;

    Pc__Config__Buffer events = PC__CONFIG__BUFFER__INIT, rest = PC__CONFIG__BUFFER__INIT,
                       *buffers[] = {&events, &rest};
    SET(events, size_kb, order->buffers.events_kb);
    SET(rest, size_kb, order->buffers.names_kb);
    Pc__Config config = PC__CONFIG__INIT;
    config.buffers = buffers;
    config.n_buffers = COUNT_OF(buffers);
    config.data_sources = source_list;
    config.n_data_sources = order->markers_only ? 1 : COUNT_OF(names);
    /* A backstop, for when nobody comes back to stop it. */
    SET(config, duration_ms, (uint32_t)MIN(3 * order->timeout_ns / NS_PER_MS + 30000, INT32_MAX));
    SET(config, write_into_file, true);
    SET(config, file_write_period_ms, WRITE_PERIOD_MS);
    SET(config, flush_period_ms, 2 * WRITE_PERIOD_MS);
    add_packed(&config, script);
}

/* Within one call's deadline, so that a Perfetto that hangs is not taken for the link. */
static long long stopping_s(const struct phone *phone)
{
    return MAX(2 * (phone->remote.link.timeout_ns / NS_PER_S) / 3, LEAST_STOPPING_S);
}

/*
 * Sets `hung` if it had to be killed. After a reboot the pid may be another process's. The shell
 * drops a command line's NULs; Android's tr would read that of an ended process for ever.
 */
static void add_ending(const struct phone *phone, struct buffer *script)
{
    buffer_printf(
        script,
        "hung= last=$((SECONDS + %lld))\n"
        "for pid in $(cat " PID_FILE "; pidof perfetto); do\n"
        " case $(cat /proc/$pid/cmdline) in perfetto*" OUTPUT "*) ;; *) continue;; esac\n"
        " kill -TERM $pid\n"
        " while read -r -d '' name </proc/$pid/cmdline && [ \"$name\" = perfetto ]; do\n"
        "  [ $SECONDS -le $last ] || { hung=1; kill -KILL $pid; break; }; sleep 0.05; done\n"
        "done 2>/dev/null\n",
        stopping_s(phone));
}

/* Only a 0 stops the services again, so it comes before the old value, which may be empty. */
static void add_enabling(struct buffer *script)
{
    buffer_add_text(script, "if [ \"$(getprop persist.traced.enable)\" != 1 ]; then\n");
    undo_add_property(script, "persist.traced.enable");
    undo_add(script, "4-traced", "setprop persist.traced.enable 0");
    buffer_add_text(script, "setprop persist.traced.enable 1; sleep 1; fi\n");
}

/* Perfetto would start all the same, and record nothing. A plain atrace stops its services. */
static void add_wait_for_others(const struct phone *phone, struct buffer *script)
{
    buffer_printf(script,
                  "polls=0; while [ \"$(getprop debug.atrace.user_initiated)\" = 1 ]%s; do\n"
                  " [ $((polls += 1)) -lt %d ] || { echo 'something else has switched tracing on; "
                  "end that recording, or if none is running: adb shell atrace --async_stop "
                  ">/dev/null'; exit 1; }; sleep 0.05; done\n",
                  phone_api(phone) < TAKES_OVER_API ? " || " KERNEL_IS_TRACING : "",
                  POLLS_FOR_OTHERS);
}

/* --background returns before anything is recorded, so an old build is watched until it is. */
static void add_start(const struct phone *phone, const struct system_order *order,
                      struct buffer *script)
{
    struct buffer undoing = {0};
    add_ending(phone, &undoing);
    buffer_add_text(&undoing, "rm -f " OUTPUT " " PID_FILE);
    undo_add(script, RECORDER_UNDO, undoing.data);
    buffer_release(&undoing);
    if (phone_api(phone) == PERFETTO_API)
        add_enabling(script);
    add_wait_for_others(phone, script);
    buffer_add_text(script, phone_api(phone) >= CAN_WAIT_API
                                ? "how=--background-wait\n"
                                : "case $(perfetto --help 2>&1) in *background-wait*) "
                                  "how=--background-wait;; *) how=--background;; esac\n");
    buffer_add_text(script, "mkdir -p " PHONE_FOLDER "/work; rm -f " OUTPUT "\npid=$(");
    add_config(order, script);
    buffer_printf(script,
                  " | perfetto -c - -o " OUTPUT " $how) || exit\necho $pid >" PID_FILE "\n"
                  "polls=0; until [ $how = --background-wait ] || " KERNEL_IS_TRACING "; do\n"
                  " [ $((polls += 1)) -lt %d ] && [ -d /proc/$pid ] || { echo 'Perfetto never "
                  "began to record; adb logcat may say why'; "
                  "exit 1; }; sleep 0.05; done\n",
                  POLLS_FOR_START);
}

static void add_stop(const struct phone *phone, struct buffer *script)
{
    add_ending(phone, script);
    buffer_printf(script,
                  "[ -z \"$hung\" ] || { echo 'Perfetto had not ended after %lld s; restart the "
                  "phone, or if it is just slow, raise call_timeout in the target'; exit 1; }\n",
                  stopping_s(phone));
}

const struct system_recorder perfetto_recorder = {
    .name = "perfetto",
    .output = OUTPUT,
    .dialect = &perfetto_dialect,
    .add_start = add_start,
    .add_stop = add_stop,
};
