/*
 * Calls to the user's own adb or ssh. Each has a deadline. A shell's script ends in a sentinel,
 * since the program can exit 0 when the link drops. Whatever is the link's fault, and not the
 * script's, sets `broken`.
 */
#ifndef PERFGATE_RUNNER_REMOTE_LINK_H
#define PERFGATE_RUNNER_REMOTE_LINK_H

#include "base/strings.h"
#include "runner/agent/channel.h"

/* A script may go on after its link has dropped. This in its environment lets it be found. */
#define SCRIPT_VARIABLE "PERFGATE_SCRIPT"
#define SCRIPT_MARK SCRIPT_VARIABLE "=1"
/* A script finds here a word that only the command lines of its own link's spares hold. */
#define SPARES_VARIABLE "PERFGATE_SPARES"

struct link;

struct link_kind {
    const char *name;   /* of its program */
    const char *remedy; /* if that cannot be started */
    /*
     * A login may print anything first, and leave a job that keeps its output open. Every call has
     * the same arguments, so it can log in before its script is known.
     */
    bool has_logins;
    /* Give the program's arguments for a script, and what it must be given on its input first. */
    bool (*call_shell)(struct link *link, const char *script, string_list *arguments,
                       struct buffer *input, struct error *error);
};

struct link {
    const struct link_kind *kind;
    const char *program;
    const char *serial; /* NULL for a call about no device */
    int64_t timeout_ns;
    bool broken;
    bool is_refused;             /* for a reason that no second try can mend */
    bool marks_scripts;          /* while we hold the device */
    bool ignores_interrupts;     /* while putting it back */
    struct buffer *transcript;   /* of every call, or NULL */
    struct agent agent;          /* while it runs, scripts go through it */
    VECTOR(struct child) spares; /* calls that have logged in, and wait for their scripts */
};

#define LINK_OUTPUT_LIMIT "16 MiB from a phone"

struct link_call {
    int64_t extra_ns;   /* beyond the link's timeout */
    size_t extra_bytes; /* of output, beyond 16 MiB */
    struct span input;  /* optional, for a script; the deadline runs from its last byte taken */
    /* Optional. Shown the output whenever there may be more; true ends the call as a success. */
    bool (*has_enough)(void *context, struct span output);
    void *context;
    struct buffer output; /* as much as is kept */
    bool was_cut;
    int status; /* of a script */
};

/* Start the program with these arguments, and leave it running. */
bool link_spawn(const struct link *link, const string_list *arguments, struct child *child,
                struct error *error);

/*
 * Where there are logins, make that many more at once, so that each of the next scripts costs one
 * round trip. No script may end meanwhile: Dropbear 2022.82 then closes those that are logging in.
 */
bool link_add_spares(struct link *link, size_t count, struct error *error);
void link_drop_spares(struct link *link);

/* One of the program's own commands, called `verb`. Release the call's output even on failure. */
bool link_command(struct link *link, const char *verb, const string_list *arguments,
                  struct link_call *call, struct error *error);

/*
 * Run a script with both its outputs captured. True if it ended, with any status. Here and below,
 * `script` and what follows it are as for script_add().
 */
bool link_script(struct link *link, struct link_call *call, struct error *error, const char *script,
                 ...);

/*
 * Let the agent start a script that is static, and changes nothing. If nothing else has been
 * started by then, the next link_script() of it only collects its output.
 */
void link_script_ahead(struct link *link, const char *script);

/* Several of them side by side, each with a call of its own. */
bool link_scripts(struct link *link, const char *const *scripts, struct link_call *calls,
                  size_t count, struct error *error);

/* As link_script(), but any status but 0 fails as "could not WHAT". `output` may be NULL. */
bool link_do(struct link *link, const char *what, struct buffer *output, struct error *error,
             const char *script, ...);

/* Start a script with its streams left open, and take what it has said once a line has come. */
bool link_start(struct link *link, struct child *child, struct buffer *first_line,
                struct error *error, const char *script, ...);

/* Fail as the link's fault. Returns false. */
bool link_fail(struct link *link, struct error *error, const char *format, ...) PRINTF_LIKE(3);

/* The end of what a program said, for a message. */
struct span link_last_words(const struct buffer *text);

/* Append a script's text, in which each %w stands for an argument as one quoted word, and %s for
 * one as it is. */
void script_add(struct buffer *script, const char *text, ...);
char *script_of(const char *text, ...); /* the same as a string, which the caller frees */

#endif
