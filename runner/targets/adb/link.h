/*
 * Calls to the user's own adb. Each has a deadline. A shell's script ends in a sentinel, since adb
 * can exit 0 when the link drops. Whatever is the link's fault, and not the script's, sets
 * `broken`.
 */
#ifndef PERFGATE_RUNNER_TARGETS_ADB_LINK_H
#define PERFGATE_RUNNER_TARGETS_ADB_LINK_H

#include "base/buffer.h"
#include "base/child.h"
#include "base/span.h"

/* A script may go on after its link has dropped. This in its environment lets it be found. */
#define SCRIPT_MARK "PERFGATE_SCRIPT=1"

struct adb_link {
    const char *program;
    const char *serial; /* NULL for a call about no phone */
    int64_t timeout_ns;
    bool broken;
    bool marks_scripts;        /* while we hold the phone */
    bool ignores_interrupts;   /* while putting a phone back */
    struct buffer *transcript; /* of every call, or NULL */
};

#define ADB_OUTPUT_LIMIT "16 MiB from a phone"

struct adb_call {
    int64_t extra_ns; /* beyond the link's timeout */
    /* Optional. Shown the output whenever there may be more; true ends the call as a success. */
    bool (*has_enough)(void *context, struct span output);
    void *context;
    struct buffer output; /* its first 16 MiB */
    bool was_cut;
    int status; /* of a script */
};

/* One of adb's own commands, ending in NULL. Release the call's output even on failure. */
bool adb_command(struct adb_link *link, const char *const *arguments, struct adb_call *call,
                 struct error *error);

/* Run a script with both its outputs captured. True if it ended, with any status. */
bool adb_script(struct adb_link *link, const char *script, struct adb_call *call,
                struct error *error);

/* The same, but a status other than 0 fails too, as "could not WHAT". `output` may be NULL. */
bool adb_do(struct adb_link *link, const char *what, const char *script, struct buffer *output,
            struct error *error);

/* Start a script with its streams left open, and take what it has said once a line has come. */
bool adb_start(struct adb_link *link, const char *script, struct child *child,
               struct buffer *first_line, struct error *error);

/* Fail as the link's fault. Returns false. */
bool adb_fail(struct adb_link *link, struct error *error, const char *format, ...) PRINTF_LIKE(3);

/* Append a script's text, in which each %w stands for an argument as one quoted word, and %s for
 * one as it is. */
void script_add(struct buffer *script, const char *text, ...);

/* Put before a program, so that the phone ends it and its slowness is not taken for the link's. */
void script_add_timeout(struct buffer *script, int64_t timeout_ns);
bool script_timed_out(int status);

#endif
