/* atrace on a phone, below API level 29. */
#include "runner/recorders/android.h"

#define OUTPUT PHONE_FOLDER "/work/atrace.txt"
/* Holds the flags of its buffer, which an old atrace sets anew even when it is asked to stop. */
#define RUNNING PHONE_FOLDER "/work/atrace.running"

/* One category that the phone lacks would abort it, and a start that failed still exits 0. */
static void add_start(const struct phone *phone, const struct system_order *order,
                      struct buffer *script)
{
    (void)phone;
    undo_add(script, RECORDER_UNDO,
             "[ ! -e " RUNNING " ] || atrace --async_stop >/dev/null; rm -f " RUNNING " " OUTPUT);
    buffer_printf(script,
                  "mkdir -p " PHONE_FOLDER "/work; echo -c -b %u >" RUNNING
                  "; known=$(atrace --list_categories); wanted=\n"
                  "for category in %s; do case $known in *\" $category - \"*) wanted=\"$wanted "
                  "$category\";; esac; done\n"
                  "said=$(atrace --async_start $(cat " RUNNING ")",
                  order->buffers.kernel_kb, order->markers_only ? "''" : "sched freq");
    if (order->marking)
        script_add(script, " -a %w", order->marking);
    buffer_add_text(script,
                    " $wanted 2>&1); status=$?\n"
                    "case $status$said in [1-9]*|*unable*) echo \"$said\"; exit 1;; esac\n");
}

/* An old one also creates its output with no mode. */
static void add_stop(const struct phone *phone, struct buffer *script)
{
    (void)phone;
    buffer_add_text(script, ": >" OUTPUT "; atrace --async_stop $(cat " RUNNING ") -o " OUTPUT
                            " >/dev/null; rm -f " RUNNING "\n");
}

const struct system_recorder atrace_recorder = {
    .name = "atrace",
    .output = OUTPUT,
    .dialect = &text_dialect,
    .add_start = add_start,
    .add_stop = add_stop,
};
