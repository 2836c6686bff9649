/*
 * A machine that is reached by a shell over a link: all that a phone and a board have in common.
 * Its scripts need only a POSIX shell and the tools of toybox or busybox.
 */
#ifndef PERFGATE_RUNNER_REMOTE_REMOTE_H
#define PERFGATE_RUNNER_REMOTE_REMOTE_H

#include "runner/remote/link.h"
#include "runner/targets/target.h"

/* Whatever has this in its environment is ours to end. */
#define WORKLOAD_MARK "PERFGATE_WORKLOAD=1"
/* A script that puts a device back prints this, and then what the user must do in its place. */
#define UNDO_FAILED "perfgate-not-undone: "

/* For a push or a pull: it allows for a link as slow as 1 MB a second. */
enum { NS_FOR_EACH_BYTE = 1000 };

/* Every list by core is in the order of this pattern. */
#define EACH_CORE "/sys/devices/system/cpu/cpu[0-9]*"

/* Rows for a remote target's options. */
/* clang-format off */
#define REMOTE_OPTIONS \
    {.key = "probe", .type = OPTION_PATH, .flags = OPTION_NAMED, \
     .help = "Your own build of the probe (the program that runs benchmarks on the device), for a phone's ABI such as armeabi-v7a or a board's processor such as armv7l. perfgate has probes for arm64 and x86-64."}, \
    {.key = "cool_down", .type = OPTION_DURATION, .fallback = "5min", \
     .help = "How long to wait for a throttled device to cool before each measurement."}, \
    {.key = "keep_files", .type = OPTION_BOOLEAN, .fallback = "false", \
     .help = "Leave pushed files on the device, so that the next run need not push them."}, \
    {.key = "lock_timeout", .type = OPTION_DURATION, .fallback = "10min", \
     .help = "How long to wait for a device that another perfgate is using."}, \
    {.key = "reconnects", .type = OPTION_INTEGER, .most = 1000, .fallback = "3", \
     .help = "How many times in one run perfgate reconnects to a device that has disconnected."}, \
    {.key = "reconnect_timeout", .type = OPTION_DURATION, .fallback = "30s", \
     .help = "How long to wait for a disconnected device to come back."}, \
    {.key = "call_timeout", .type = OPTION_DURATION, .least = 1e8, .fallback = "30s", \
     .help = "How long one call to adb or ssh may take, beyond the time that its work should need."}
/* clang-format on */

struct remote;

struct remote_kind {
    const char *noun;
    const struct link_kind *link;
    const char *lock_folder;   /* the same for all its users */
    const char *steadier_link; /* the remedy for one that keeps dropping */
    /* Fail for a file that the device cannot use, before it is pushed. Optional. */
    bool (*check_file)(const struct remote *remote, const char *path, struct error *error);
    /* Copy one file of that size, and make its folder. If `check` is a script, and then fails,
     * remote_fail_as_cut(). */
    bool (*push)(struct remote *remote, const char *from, const char *to, int64_t size,
                 const char *check, struct error *error);
    bool (*pull)(struct remote *remote, const char *from, const char *to, int64_t size,
                 struct error *error);
    /* Once it is locked and put back, and again after each reconnection. */
    bool (*set_up)(struct remote *remote, struct error *error);
    /* Run remote_tidy() with whatever else undoes our changes. */
    bool (*put_back)(struct remote *remote, bool with_files, struct error *error);
    /* Optional. It did not answer, so have the link look for it anew. */
    void (*reconnect)(struct remote *remote);
};

struct delivered {
    char *folder;
    struct delivery files;
    bool is_there; /* as far as we know */
};

/* The first member of a device's state. */
struct remote {
    const struct remote_kind *kind;
    struct link link;
    const json_t *entry;
    json_t *facts;  /* with cpus, and clusters [] {cpus, max_khz, capacity} from the slowest */
    series top_khz; /* by core; 0 where unknown */
    char *folder,
        *work_folder; /* all that we put there lies in the first, and so does the second */
    char *owner;      /* tells our lock from any other */
    struct child lock;
    bool is_claimed; /* so that it may need putting back */
    bool is_gone;    /* it did not come back when waited for */
    VECTOR(struct delivered) delivered;
    bool knows_all_files; /* so that it need not be asked whether it has a set */
    char *probe;          /* its path there, once delivered */
    int reconnections;
};

/* NULL for a device that was not found. */
static inline struct remote *remote_of(const struct device *device)
{
    return device->state;
}

/* state.c. Borrows the serial and the entry, which may be NULL. */
void remote_init(struct remote *remote, const struct remote_kind *kind, const char *serial,
                 const json_t *entry);
void remote_set_folder(struct remote *remote, const char *folder);
void remote_free_members(struct remote *remote);
/* From each KEY of a script's lines KEY=VALUE to the list of its values; and the first of those. */
json_t *answers_parse(struct span output);
const char *answer_to(const json_t *answers, const char *key);
/* A line that enters the folder where it runs. */
void script_add_workload_folder(struct buffer *script, const struct workload *workload);
/* Put before its program, since a linker reads its variables only as a process starts. */
void script_add_workload_environment(struct buffer *script, const struct workload *workload);
/* After that: put its folders before `usual`, or before what its `env` gives the variable. */
void script_add_search_path(struct buffer *script, const struct workload *workload,
                            const char *variable, const char *separator, const char *usual);

/* cores.c */
extern const char cores_script[];
void cores_parse(struct span output, struct remote *remote);
/* The lines "cores ..." of `perfgate devices`, from an object with the clusters. */
void cores_add_text(struct buffer *out, const json_t *facts);
/* Add the serial and the CPUs, which a probe corrects with what it observes. */
void remote_describe(const struct device *device, json_t *environment);

/* claim.c */
/* Fails as the link's fault if the session that holds the lock has ended. */
bool remote_check_lock(struct remote *remote, struct error *error);
/* End all that we started there, run `undoing`, and remove our files. */
bool remote_tidy(struct remote *remote, const char *undoing, int64_t extra_ns, bool with_files,
                 struct error *error);
extern const char end_workloads_script[];

/* files.c */
/* Sets the member `probe`. It takes the host's path, which is NULL after a failure. */
bool remote_deliver_probe(struct remote *remote, char *path, struct error *error);
bool remote_fail_as_cut(struct remote *remote, struct error *error);
/* Push again whatever is gone since remote_tidy(). */
bool remote_redeliver(struct remote *remote, struct error *error);
bool remote_pull(struct remote *remote, const char *from, int64_t size, const char *to,
                 struct error *error);

/* Operations of struct target and struct diagnostics. */
char *remote_pinned_cpus(const struct device *device, struct error *error);
const char *remote_work_folder(const struct device *device);
bool remote_claim(struct device *device, struct error *error);
bool remote_release(struct device *device, struct error *error);
bool remote_deliver(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error);
bool remote_fetch(const struct device *device, const char *from, const char *to,
                  struct error *error);
bool remote_hash_file(const struct device *device, const char *path, struct sha256 *digest,
                      struct error *error);
void remote_blame_link(struct device *device);
bool remote_recover(struct device *device, struct error *failure);
void remote_keep_transcript(struct device *device, struct buffer *transcript);

#endif
