/*
 * A kind of place where workloads run, and the devices of that kind. Other code asks a target what
 * it can do, and never which one it is.
 */
#ifndef PERFGATE_RUNNER_TARGETS_TARGET_H
#define PERFGATE_RUNNER_TARGETS_TARGET_H

#include "base/buffer.h"
#include "base/child.h"
#include "base/json.h"
#include "formats/option.h"
#include "records/samples.h"

struct config;
struct hardware;
struct launch;
struct probe_line;
struct recorder;
struct runtime;
struct sha256;
struct workload;

/* The host, or one remote machine, as one entry of `targets` sees it. */
struct device {
    const struct target *target;
    const char *target_name;
    const json_t *entry; /* NULL for the host of a config with no targets */
    char *label;         /* in the ids of its cases */
    char *serial;        /* "" for the host, and for what only says that no device was found */
    char *problem;       /* why it cannot be used, with the remedy; or NULL */
    bool needs_release;  /* `claim` was called, whether or not it succeeded */
    void *state;         /* the target's own; NULL for a device that it did not find */
};

typedef VECTOR(struct device) device_list;

/* Files that must lie in one folder. */
struct delivery {
    string_list paths;
    bool needs_plain_names; /* with no spaces or quotes, for a program that splits its arguments */
    bool keeps_layout;      /* files under the last one's folder keep their place below it */
};

/* A step of the checkup that only one target has, on a claimed device. */
struct own_step {
    const char *name;
    /* Append what was seen. False, with the remedy, if some kinds of case would suffer. */
    bool (*take)(struct device *device, struct buffer *seen, struct error *remedy);
};

/* The process whose marks the checkup records, and the section that it marks. */
#define CHECKUP_MARK "perfgate-checkup"

/* What `perfgate devices` needs of a target. Each is given only devices with no problem. */
struct diagnostics {
    const char *transcript_name; /* in the bundle */
    /* Optional. Change an entry of `targets` so that it refuses no device that can run at all. */
    void (*allow_all)(json_t *entry);
    /* Add the facts that users are shown. False if a run with no allowances would refuse it. */
    bool (*list)(const struct device *device, json_t *listed, struct error *refusal);
    /* Append what `list` added, as text that follows the serial. */
    void (*add_text)(struct buffer *out, const json_t *listed);
    /* All that is known of it, for a bug report. The caller releases it. */
    json_t *(*facts)(const struct device *device);
    bool (*records_memory)(const struct device *device);
    /* Append each call over the link to the buffer from now on; with NULL, stop. */
    void (*keep_transcript)(struct device *device, struct buffer *transcript);
    const struct own_step *own_steps; /* ends with {0} */
    const char *marking_script;       /* optional: marks CHECKUP_MARK as an app would */
};

/* A device with a problem is given only to `describe`, `platform` and `release`. */
struct target {
    const char *type;
    const char *noun;      /* for one of its devices in a message, such as "phone" */
    const char *names_key; /* of a remote one: the key that lists its devices by their serials */
    /* Its keys beyond type, shard and cpus. Targets that share a key give it the same type. */
    const struct option *options;
    /* Optional. Those keys that change what is measured, so that a kept case must match them. */
    const char *const *measured_keys;
    const struct recorder *recorder;
    bool is_remote;                /* its devices have serials, and work beside each other */
    bool runs_apps;                /* a side with `apk` or `package` */
    bool names_cpus;               /* `cpus` may be a word, such as big */
    bool needs_clock_marks;        /* the probe must mark its clock in the recorder's trace */
    bool has_agent;                /* which runs the probes; see runner/agent/agent.h */
    bool is_read_before_any_round; /* its conditions, also where heat cannot spoil the round */

    /* Append the devices that `seed` stands for: at least one, if only to carry a problem. */
    void (*discover)(struct device seed, device_list *devices);
    /* Add the facts that must match for stored timings to be comparable. */
    void (*describe)(const struct device *device, json_t *environment);
    /* The list of CPUs to pin to, or "". The caller frees it. NULL on failure. */
    char *(*pinned_cpus)(const struct device *device, struct error *error);
    /* Start a probe on the workload's device, which then waits for orders. */
    bool (*start_probe)(const struct workload *workload, struct probe_line *probe,
                        enum child_errors errors, struct error *error);

    /* A remote target has all of these, and the host none. */

    /* Where a launch may write a file to be fetched. */
    const char *(*work_folder)(const struct device *device);
    void (*free_state)(void *state);
    /* Take the device for ourselves, and set it up. */
    bool (*claim)(struct device *device, struct error *error);
    /* Put it back as it was. What this cannot undo, the next claim must. */
    bool (*release)(struct device *device, struct error *error);
    /* Copy files there, and append the path of each. */
    bool (*deliver)(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error);
    /* Move a file from there to the host. If there is none, succeed and write nothing. */
    bool (*fetch)(const struct device *device, const char *from, const char *to,
                  struct error *error);
    /* Of a file that is the device's own. Fails if there is none. */
    bool (*hash_file)(const struct device *device, const char *path, struct sha256 *digest,
                      struct error *error);
    /* Run the workload's arguments once, with no probe. A target with an agent has none. */
    bool (*run_program)(struct launch *launch, struct error *error);
    /* Under which name the store keeps runtimes' libraries for it; "" for the host's own. */
    const char *(*platform)(const struct device *device);
    /* Fail, with the remedy, if it cannot load a runtime's library. */
    bool (*check_library)(const struct device *device, const struct runtime *runtime,
                          const char *path, struct error *error);
    /* Say how to get a runtime that the store lacks, both for its platform and for the host. */
    void (*explain_missing_library)(const struct device *device, const struct runtime *runtime,
                                    const char *version, struct error *error);
    /* Note that a probe's replies stopped with no word of its end. */
    void (*blame_link)(struct device *device);
    /* After a failure: true if the link was to blame and is back, so that another try may work. */
    bool (*recover)(struct device *device, struct error *failure);

    /* These are optional. */

    /* Refuse an entry of `targets` that the table of options cannot. */
    bool (*check)(const struct config *config, const json_t *entry, struct error *error);
    /* Fill in heat, battery and clocks, or on failure nothing. With `waits`, once it is cool. */
    bool (*conditions)(struct device *device, bool waits, struct conditions *conditions,
                       struct error *error);
    /* With `conditions`: what to do if its latest trouble keeps coming back. */
    const char *(*throttling_remedy)(const struct device *device);
    /* With an agent, once a round's last order is sent: queue the reading that ends the round. */
    void (*read_ahead)(const struct device *device);
    /* Only for a Linux board; see runner/boards/hardware.h. */
    struct hardware *(*hardware)(const struct device *device);
    const struct diagnostics *diagnostics;
};

/* Ends with NULL. The first is the default. */
extern const struct target *const target_types[];

extern const struct target local_target;

/* The target that a config's entry names; with no entry, the local host. */
const struct target *target_of(const json_t *entry);

/* Append the devices of one entry of `targets`, with labels that differ from all in the list. */
void devices_discover(device_list *devices, const char *target_name, const json_t *entry);
void devices_release(device_list *devices);

static inline bool device_has_serial(const struct device *device)
{
    return *device->serial != '\0';
}

/* The probe that was built with this perfgate. The caller frees the path. */
char *own_probe_path(void);

#endif
