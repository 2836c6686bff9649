/* Taking a device, getting it back after the link drops, and leaving it as it was found. */
#include "runner/remote/remote.h"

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
#define KEPT "perfgate-files-are-kept"

enum { DEFAULT_RECONNECTS = 3, TRIES_TO_RELEASE = 3 };
/* As many as a run of one case takes. OpenSSH's server allows ten at a time. */
enum { FIRST_CALLS = 8 };

/* The shell reads for itself, since Android's tr never gives up on a file that it cannot read. */
#define END_MARKED(marks, unless)                                                          \
    "for process in /proc/[0-9]*; do line=; [ -O $process ] && while IFS= read -r line ||" \
    " [ -n \"$line\" ]; do case $line in " marks ") " unless                               \
    "kill -KILL ${process#/proc/}; break;;"                                                \
    " esac; line=; done <$process/environ; done 2>/dev/null; true\n"

const char end_workloads_script[] = END_MARKED("*" WORKLOAD_MARK "*", "");

/*
 * Also scripts that outlived their link, so it must not be marked itself. Perfetto has an undo step
 * of its own, which lets it end its session. Our spare calls are still needed.
 */
static const char end_everything_script[] =
    END_MARKED("*" WORKLOAD_MARK "*|*" SCRIPT_MARK "*",
               "grep -qx perfetto $process/comm || { [ -n \"$" SPARES_VARIABLE "\" ] &&"
               " grep -q \"$" SPARES_VARIABLE "\" $process/cmdline; } || ");

/*
 * The lock is a shell on the device, so it holds against other hosts and users too, and ends with
 * its link. Each contender signs in before it looks for others, so two can both lose, but never
 * both win. The device may not have noticed that our last link is dead, so we end our own holder.
 */
static const char lock_script[] =
    "folder=%w owner=%w; (umask 0; mkdir -p $folder/locks) 2>/dev/null; rm -f $folder/locks/$$\n"
    "(set -C; true >$folder/locks/$$) 2>/dev/null || { echo refused; exit; }\n"
    "state=held; for lock in $folder/locks/[0-9]*; do holder=${lock##*/}\n"
    " if [ \"$holder\" = $$ ] || [ -s \"$lock\" ]; then continue; fi\n"
    " case $(cat \"/proc/$holder/cmdline\") in *$owner*) kill -KILL $holder; rm -f \"$lock\";;\n"
    " *folder/locks*) state=busy;; *) rm -f \"$lock\";; esac\n"
    "done 2>/dev/null\n"
    "[ $state = held ] || rm -f $folder/locks/$$; echo $state; [ $state = held ] || exit\n"
    "read line; rm -f $folder/locks/$$; rmdir $folder/locks $folder 2>/dev/null; echo free";

static bool take_lock(struct remote *remote, double limit_ns, struct error *error)
{
    int64_t end_ns = clock_now_ns() + (int64_t)limit_ns;
    for (struct buffer state = {0};;) {
        bool answered = link_start(&remote->link, &remote->lock, &state, error, lock_script,
                                   remote->kind->lock_folder, remote->owner);
        bool held = answered && span_starts_with(span_of(buffer_text(&state)), "held"),
             busy = span_starts_with(span_of(buffer_text(&state)), "busy");
        buffer_release(&state);
        remote->is_claimed |= held;
        if (held)
            return true;
        /* Another holder would end them. */
        link_drop_spares(&remote->link);
        child_stop(&remote->lock, PAUSE_NS);
        if (!answered || !busy)
            return fail_system(error,
                               "cannot write the lock folder %s on the device; free some space "
                               "there, or remove the folder if another user made it",
                               remote->kind->lock_folder);
        if (clock_now_ns() >= end_ns)
            return fail_system(
                error,
                "another perfgate has been using this device for %s; wait for that run to end, or "
                "raise the target's lock_timeout",
                format_duration(limit_ns).text);
        progress_status("%s is in use by another perfgate: waiting", remote->link.serial);
        /* Uneven, so that two who collided do not again. */
        interruptible_sleep_ns(PAUSE_NS + clock_now_ns() % PAUSE_NS);
    }
}

/* Its holder says no more until it has let go. */
static bool holds_lock_for(const struct remote *remote, int64_t duration_ns)
{
    struct pollfd session = {.fd = remote->lock.output, .events = POLLIN};
    return remote->lock.pid > 0 &&
           poll(&session, 1, (int)MIN(duration_ns / NS_PER_MS, INT32_MAX)) <= 0;
}

bool remote_check_lock(struct remote *remote, struct error *error)
{
    return holds_lock_for(remote, 0) || link_fail(&remote->link, error, "the connection dropped");
}

static bool relock(struct remote *remote, double limit_ns, struct error *error)
{
    if (holds_lock_for(remote, 0))
        return true;
    child_stop(&remote->lock, 0);
    return take_lock(remote, limit_ns, error);
}

bool remote_tidy(struct remote *remote, const char *undoing, int64_t extra_ns, bool with_files,
                 struct error *error)
{
    remote->link.marks_scripts = false;
    agent_close(&remote->link.agent);
    /* Another run may have removed them while we did not hold the lock. */
    for (size_t i = 0; i < remote->delivered.count; i++)
        remote->delivered.items[i].is_there = false;
    struct link_call call = {.extra_ns = extra_ns};
    bool ended = link_script(
        &remote->link, &call, error,
        "%s%scd %w && rm -rf undo next apps work incoming %s && [ -d files ] && echo " KEPT
        "; rmdir %w 2>/dev/null",
        end_everything_script, undoing, remote->folder, with_files ? "files" : "", remote->folder);
    remote->knows_all_files = ended && !strstr(buffer_text(&call.output), KEPT);
    for (struct span rest = span_of(buffer_text(&call.output)), line;
         span_take_through(&rest, UNDO_FAILED) && span_take_line(&rest, &line);)
        progress_note("%s: %.*s", remote->link.serial, SPAN_ARGS(line));
    buffer_release(&call.output);
    return ended;
}

/* It also undoes what a killed run left. */
static bool take(struct remote *remote, struct error *error)
{
    if (!(holds_lock_for(remote, 0) || link_add_spares(&remote->link, FIRST_CALLS, error)) ||
        !relock(remote, json_number_or(remote->entry, "lock_timeout", DEFAULT_LOCK_TIMEOUT_NS),
                error) ||
        !remote->kind->put_back(remote, false, error))
        return false;
    remote->link.marks_scripts = true;
    return remote->kind->set_up(remote, error) && remote_redeliver(remote, error);
}

/* `refusal` is set if waiting cannot help. */
static bool comes_back(struct remote *remote, int64_t patience_ns, struct error *refusal)
{
    int64_t end_ns = clock_now_ns() + patience_ns;
    agent_close(&remote->link.agent);
    for (struct error why = {0}; !link_do(&remote->link, "answer", NULL, &why, "true");
         why = (struct error){0}) {
        if (remote->link.is_refused)
            return fail_system(refusal, "%s", why.message);
        if (remote->kind->reconnect)
            remote->kind->reconnect(remote);
        if (interrupted() || clock_now_ns() >= end_ns)
            return false;
        progress_status("%s disconnected: waiting for it to come back", remote->link.serial);
        interruptible_sleep_ns(PAUSE_NS);
    }
    remote->link.broken = false;
    return true;
}

static int64_t reconnect_timeout_ns(const struct remote *remote)
{
    return (int64_t)json_number_or(remote->entry, "reconnect_timeout",
                                   DEFAULT_RECONNECT_TIMEOUT_NS);
}

static bool get_back(struct remote *remote, struct error *failure)
{
    int most = json_int_or(remote->entry, "reconnects", DEFAULT_RECONNECTS);
    while (remote->link.broken && !interrupted()) {
        struct error cause = *failure;
        *failure = (struct error){0};
        if (remote->reconnections++ >= most)
            return fail_system(failure,
                               "the %s disconnected more than %d times: %s\n%s, then run the same "
                               "command with --resume",
                               remote->kind->noun, most, cause.message,
                               remote->kind->steadier_link);
        progress_note("%s: %s; reconnecting", remote->link.serial, cause.message);
        remote->is_gone = !comes_back(remote, reconnect_timeout_ns(remote), failure);
        if (remote->is_gone)
            return fail_system(failure,
                               "the %s disconnected, and was not back within %s: %s\nreconnect it, "
                               "then run the same command with --resume",
                               remote->kind->noun,
                               format_duration((double)reconnect_timeout_ns(remote)).text,
                               cause.message);
        if (take(remote, failure))
            return true;
    }
    return false;
}

bool remote_claim(struct device *device, struct error *error)
{
    struct error failure = {0};
    return take(remote_of(device), &failure) || get_back(remote_of(device), &failure) ||
           fail_system(error, "%s", failure.message);
}

bool remote_recover(struct device *device, struct error *failure)
{
    struct remote *remote = remote_of(device);
    /* A workload that hung would spoil the next case. This also finds a link that hung. */
    if (!remote->link.broken)
        link_do(&remote->link, "stop the benchmark", NULL, &(struct error){0}, "%s",
                end_workloads_script);
    if (get_back(remote, failure))
        return true;
    if (remote->link.broken && !device->problem)
        device->problem = xstrdup(failure->message);
    return false;
}

/* Behind a link that has hung, the holder would keep every other run out. */
static bool unlock(struct remote *remote, struct error *error)
{
    struct buffer answer = {0};
    link_drop_spares(&remote->link);
    child_give_input(&remote->lock, (struct span){0});
    holds_lock_for(remote, remote->link.timeout_ns);
    child_read_some(remote->lock.output, &answer);
    bool is_free = strstr(buffer_text(&answer), "free") != NULL;
    /* Else the holder could still be on the device when perfgate has exited. */
    child_stop(&remote->lock, is_free ? NS_PER_S : 0);
    buffer_release(&answer);
    return is_free || link_fail(&remote->link, error, "the connection dropped");
}

bool remote_release(struct device *device, struct error *error)
{
    struct remote *remote = remote_of(device);
    if (!remote->is_claimed)
        return true;
    remote->link.ignores_interrupts = true;
    bool released = false;
    for (int i = 0; i < TRIES_TO_RELEASE && !released; i++) {
        *error = (struct error){0};
        if (remote->link.broken &&
            !comes_back(remote, remote->is_gone ? 0 : reconnect_timeout_ns(remote), error)) {
            fail_system(error, "the device does not answer");
            break;
        }
        released = relock(remote, 2 * PAUSE_NS, error) &&
                   remote->kind->put_back(remote, !json_flag(remote->entry, "keep_files"), error) &&
                   remote_check_lock(remote, error) && unlock(remote, error);
    }
    child_stop(&remote->lock, 0);
    link_drop_spares(&remote->link);
    remote->is_claimed = false;
    remote->link.ignores_interrupts = false;
    return released;
}
