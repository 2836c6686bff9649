/* Taking a phone, getting it back after the link drops, and leaving it as it was found. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/units.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_LOCK_TIMEOUT_NS (600 * NS_PER_S)
#define DEFAULT_RECONNECT_TIMEOUT_NS (30 * NS_PER_S)
#define PAUSE_NS (200 * NS_PER_MS)
/* Reinstalling the user's own app is the slowest step. */
#define UNDOING_NS (120 * NS_PER_S)

enum { DEFAULT_RECONNECTS = 3, TRIES_TO_RELEASE = 3 };

/*
 * The lock is a shell on the phone, so it holds against other hosts too, and ends with its link.
 * Each contender signs in before it looks for others, so two can both lose, but never both win.
 * No tr reads /proc here, since Android's goes on for ever once the process has gone.
 */
static const char lock_script[] =
    "folder=" PHONE_FOLDER
    "; mkdir -p $folder/locks && : >$folder/locks/$$ || { echo refused; exit; }\n"
    "state=held; for lock in $folder/locks/*; do holder=${lock##*/}; [ $holder = $$ ] && continue\n"
    " case $(cat /proc/$holder/cmdline) in *folder/locks*) state=busy;; *) rm -f $lock;; esac\n"
    "done 2>/dev/null\n"
    "[ $state = held ] || rm -f $folder/locks/$$; echo $state; [ $state = held ] || exit\n"
    "read line; rm -f $folder/locks/$$; rmdir $folder/locks $folder 2>/dev/null";

static bool take_lock(struct phone *phone, double limit_ns, struct error *error)
{
    int64_t end_ns = clock_now_ns() + (int64_t)limit_ns;
    for (struct buffer state = {0};;) {
        bool answered = adb_start(&phone->link, lock_script, &phone->lock, &state, error);
        bool held = span_starts_with(span_of(buffer_text(&state)), "held"),
             busy = span_starts_with(span_of(buffer_text(&state)), "busy");
        buffer_release(&state);
        phone->is_claimed |= held;
        if (held)
            return true;
        child_stop(&phone->lock, phone->link.timeout_ns);
        if (!answered || !busy)
            return fail_system(error, "cannot write " PHONE_FOLDER
                                      "; free some space, or remove it if another user made it");
        if (clock_now_ns() >= end_ns)
            return fail_system(error,
                               "another perfgate has been using it for %s; wait for that one, or "
                               "raise the target's lock_timeout",
                               format_duration(limit_ns).text);
        progress_status("%s is in use by another perfgate: waiting", phone->link.serial);
        /* Uneven, so that two who collided do not again. */
        interruptible_sleep_ns(PAUSE_NS + clock_now_ns() % PAUSE_NS);
    }
}

static bool holds_lock(const struct phone *phone)
{
    struct pollfd session = {.fd = phone->lock.output, .events = POLLIN};
    return phone->lock.pid > 0 && poll(&session, 1, 0) <= 0;
}

bool phone_check_lock(struct phone *phone, struct error *error)
{
    return holds_lock(phone) || adb_fail(&phone->link, error, "the link dropped");
}

static bool relock(struct phone *phone, double limit_ns, struct error *error)
{
    if (holds_lock(phone))
        return true;
    child_stop(&phone->lock, 0);
    return take_lock(phone, limit_ns, error);
}

static bool put_back(struct phone *phone, bool with_files, struct error *error)
{
    struct buffer script = {0};
    phone->link.marks_scripts = false;
    phone->screen = (struct screen){0};
    buffer_add_text(&script, end_everything_script);
    undo_run(&script, "*");
    script_add(&script, "cd " PHONE_FOLDER " && rm -rf undo next apps work incoming %s",
               with_files ? "files" : "");
    struct adb_call call = {.extra_ns = json_object_size(phone->installed) > 0 ? UNDOING_NS : 0};
    bool ended = adb_script(&phone->link, script.data, &call, error);
    if (ended)
        json_object_clear(phone->installed);
    for (struct span rest = span_of(buffer_text(&call.output)), line;
         span_take_through(&rest, UNDO_FAILED) && span_take_line(&rest, &line);)
        progress_note("%s: %.*s", phone->link.serial, SPAN_ARGS(line));
    buffer_release(&call.output);
    buffer_release(&script);
    return ended;
}

/* TFLite's own tracing, if someone left it on, would slow every timed launch. */
static bool set_modes(struct phone *phone, struct error *error)
{
    struct buffer script = {0};
    phone->link.marks_scripts = true;
    undo_add_property(&script, "debug.tflite.trace");
    buffer_add_text(&script,
                    "[ \"$(getprop debug.tflite.trace)\" != 1 ] || setprop debug.tflite.trace 0\n");
    bool set = adb_do(&phone->link, "set its modes", script.data, NULL, error);
    buffer_release(&script);
    return set;
}

bool phone_claim(struct phone *phone, struct error *error)
{
    return relock(phone, json_number_or(phone->entry, "lock_timeout", DEFAULT_LOCK_TIMEOUT_NS),
                  error) &&
           put_back(phone, false, error) && set_modes(phone, error) &&
           phone_fix_clocks(phone, error) && phone_redeliver(phone, error);
}

static bool answers(struct phone *phone)
{
    struct error ignored = {0};
    if (adb_do(&phone->link, "answer", "true", NULL, &ignored))
        return true;
    /* The server looks for USB phones by itself, but may forget one on the network. */
    struct adb_link server = phone->link;
    struct adb_call call = {0};
    server.serial = NULL;
    if (strchr(phone->link.serial, ':'))
        adb_command(&server, (const char *const[]){"connect", phone->link.serial, NULL}, &call,
                    &ignored);
    buffer_release(&call.output);
    return false;
}

static bool comes_back(struct phone *phone, int64_t patience_ns)
{
    int64_t end_ns = clock_now_ns() + patience_ns;
    while (!answers(phone)) {
        if (interrupted() || clock_now_ns() >= end_ns)
            return false;
        progress_status("%s dropped: waiting for it", phone->link.serial);
        interruptible_sleep_ns(PAUSE_NS);
    }
    phone->link.broken = false;
    return true;
}

static int64_t reconnect_timeout_ns(const struct phone *phone)
{
    return (int64_t)json_number_or(phone->entry, "reconnect_timeout", DEFAULT_RECONNECT_TIMEOUT_NS);
}

bool phone_recover(struct phone *phone, struct error *failure)
{
    int most = json_int_or(phone->entry, "reconnects", DEFAULT_RECONNECTS);
    while (phone->link.broken && !interrupted()) {
        struct error cause = *failure;
        *failure = (struct error){0};
        if (phone->reconnections++ >= most)
            return fail_system(failure,
                               "the phone dropped more than %d times: %s\nchange its cable or "
                               "port, and finish with --resume",
                               most, cause.message);
        progress_note("%s: %s; reconnecting", phone->link.serial, cause.message);
        phone->is_gone = !comes_back(phone, reconnect_timeout_ns(phone));
        if (phone->is_gone)
            return fail_system(failure,
                               "the phone dropped, and was not back within %s: %s\nreconnect it, "
                               "and finish with --resume",
                               format_duration((double)reconnect_timeout_ns(phone)).text,
                               cause.message);
        if (phone_claim(phone, failure))
            return true;
    }
    return false;
}

bool phone_release(struct phone *phone, struct error *error)
{
    if (!phone->is_claimed)
        return true;
    phone->link.ignores_interrupts = true;
    bool released = false;
    for (int i = 0; i < TRIES_TO_RELEASE && !released; i++) {
        *error = (struct error){0};
        if (phone->link.broken &&
            !comes_back(phone, phone->is_gone ? 0 : reconnect_timeout_ns(phone))) {
            fail_system(error, "it does not answer");
            break;
        }
        released = relock(phone, 2 * PAUSE_NS, error) &&
                   put_back(phone, !json_flag(phone->entry, "keep_files"), error) &&
                   phone_check_lock(phone, error);
    }
    /* The holder removes its lock as it leaves. */
    child_stop(&phone->lock, released ? phone->link.timeout_ns : 0);
    phone->is_claimed = false;
    phone->link.ignores_interrupts = false;
    return released;
}
