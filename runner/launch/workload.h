/* One side of a case, ready to launch: its files found, and the probe's settings written. */
#ifndef PERFGATE_RUNNER_LAUNCH_WORKLOAD_H
#define PERFGATE_RUNNER_LAUNCH_WORKLOAD_H

#include "base/pattern.h"
#include "base/sha256.h"
#include "runner/config/plan.h"
#include "runner/launch/printed_values.h"
#include "runner/runtimes/own_profile.h"
#include "runner/runtimes/runtime.h"

/* So many words of a command are taken for files if they can be: a program, and its script. */
enum { PROGRAM_WORDS = 2 };

struct workload {
    const json_t *side; /* borrowed from the plan */
    const struct runtime *runtime;
    struct device *device;
    const char *folder;          /* where a command runs */
    char *model;                 /* a local path, or NULL */
    char *model_there;           /* its path on the device */
    char *files_folder;          /* where the side's `files` lie on a phone, or NULL */
    string_list library_folders; /* where its runtime's libraries lie on the device */
    int64_t timeout_ns;
    int64_t period_ns;       /* between the starts of paced inferences, or 0 */
    bool takes_turns;        /* beside another side, while it stays loaded */
    struct buffer orders;    /* `set` lines */
    struct buffer identity;  /* whatever, if changed, makes this another workload */
    json_t *description;     /* for the run folder */
    value_patterns patterns; /* for its output: that of its times, if any, and then its metrics' */
    struct pattern *timing;  /* the first of those if it finds inferences, or NULL */
    bool *may_be_unprinted;  /* for each pattern, until a run shows whether it matches */
    double values_per_unit;  /* of the output that is counted, or 0 */
    /* A second delegate takes what the first leaves, and does not say which nodes those are. */
    bool hides_stranded_nodes;
    struct own_profile profile;

    /* The rest is for workloads that are programs or apps. */
    string_list arguments;
    const char *profiling_argument; /* makes it print its operators' times, or NULL */
    char *apk, *test_apk;           /* on the phone */
    const char *marking_process;    /* whose own marks a phone's recorder must take, or NULL */
    bool reads_logcat;              /* that is its output */
    bool is_timed_by_marks;
    /* Optional. Untimed and unrecorded work before each launch. */
    bool (*make_ready)(const struct workload *workload, struct error *error);
    /* Run it once. If NULL, the probe runs its arguments. */
    bool (*run_without_probe)(struct launch *launch, struct error *error);
};

/* Find the mistakes that need no launch to see, such as a missing file. */
bool workload_check_files(const struct config *config, const json_t *side, struct error *error);
bool workload_check_runtime(const struct config *config, const struct plan_case *planned,
                            enum side side, struct error *error);

/* May download the model, and copies files to the device. Release the workload even on failure. */
bool workload_prepare(struct workload *workload, const struct plan_case *planned, enum side side,
                      struct error *error);
void workload_release(struct workload *workload);

/* The device's paths for local files, whose content joins the identity. The caller frees them. */
bool workload_deliver(struct workload *workload, const string_list *files, string_list *paths,
                      struct error *error);
char *workload_deliver_one(struct workload *workload, const char *path, struct error *error);

/* The same where the first file's digest is known, so that it need not be read for that again. */
bool workload_deliver_hashed(struct workload *workload, const string_list *files,
                             const struct sha256 *first, string_list *paths, struct error *error);

/* The same for weights and, last, their model, which finds them by their places beside it. */
bool workload_deliver_model(struct workload *workload, const string_list *files, string_list *paths,
                            struct error *error);

/* The text with {model} and {threads} filled in. The caller frees it. */
char *workload_fill_placeholders(const struct workload *workload, const char *written);

/* Add a `set` order. */
void workload_set(struct workload *workload, const char *key, const char *value);
void workload_set_number(struct workload *workload, const char *key, double value);
void workload_set_named(struct workload *workload, const char *key, const char *name,
                        const char *value);

#endif
