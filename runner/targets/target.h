/* A kind of place where workloads run, and the devices of that kind. */
#ifndef PERFGATE_RUNNER_TARGETS_TARGET_H
#define PERFGATE_RUNNER_TARGETS_TARGET_H

#include "base/child.h"
#include "base/json.h"
#include "base/strings.h"

struct launch;
struct phone;
struct recorder;

/* The host, or one phone, as one entry of `targets` sees it. */
struct device {
    const struct target *target;
    const char *target_name;
    const json_t *entry; /* NULL for the host of a config with no targets */
    char *label;         /* in the ids of its cases */
    char *serial;        /* "" for the host */
    char *problem;       /* why it cannot be used, with the remedy; or NULL */
    struct phone *phone; /* NULL unless it is one */
};

typedef VECTOR(struct device) device_list;

/* Files that must lie in one folder. */
struct delivery {
    string_list paths;
    bool needs_plain_names; /* with no spaces or quotes, for a program that splits its arguments */
    bool keeps_layout;      /* files under the last one's folder keep their place below it */
};

struct target {
    const char *type;
    const struct recorder *recorder;
    /* Append the devices that `seed` stands for: at least one, if only to carry a problem. */
    void (*discover)(struct device seed, device_list *devices);
    /* Add the facts that must match for stored timings to be comparable. */
    void (*describe)(const struct device *device, json_t *environment);
    /* The list of CPUs to pin to, or "". The caller frees it. NULL on failure. */
    char *(*pinned_cpus)(const struct device *device, struct error *error);
    /* Start a probe, which then waits for orders. */
    bool (*start_probe)(struct device *device, struct child *probe, enum child_errors errors,
                        struct error *error);

    /* The rest is for devices that are reached over a link, and NULL for the host. */

    /* Take the device for ourselves, and set it up. Release it even on failure. */
    bool (*claim)(struct device *device, struct error *error);
    void (*release)(struct device *device);
    /* Copy files there, and append the path of each. */
    bool (*deliver)(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error);
    /* Run the workload's arguments once, with no probe. */
    bool (*run_program)(struct launch *launch, struct error *error);
    /* Heat, battery and clocks: {throttled, ...}. With `waits`, once it is fit to run. NULL on
     * failure. */
    json_t *(*conditions)(struct device *device, bool waits, struct error *error);
    /* Note that a probe's replies stopped with no word of its end. */
    void (*blame_link)(struct device *device);
    /* After a failure: whether the link was to blame, and is back, so that another try makes sense.
     */
    bool (*recover)(struct device *device, struct error *failure);
};

extern const struct target local_target, adb_target;

/* The target that a config's entry names; with no entry, the local host. */
const struct target *target_of(const json_t *entry);

/* Append the devices of one entry of `targets`, with labels that differ from all in the list. */
void devices_discover(device_list *devices, const char *target_name, const json_t *entry);
void devices_release(device_list *devices);

/* The probe that was built with this perfgate. The caller frees the path. */
char *own_probe_path(void);

#endif
