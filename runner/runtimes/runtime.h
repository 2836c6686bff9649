/*
 * What the runner and the config need to know of a runtime. One that stays loaded is run by the
 * probe's back end of the same name; any other gives its workload the arguments of a program.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_RUNTIME_H
#define PERFGATE_RUNNER_RUNTIMES_RUNTIME_H

#include "base/strings.h"
#include "runner/config/config.h"

struct android_package;
struct launch;
struct workload;

/* How the maker ships the runtime, for fetching and adding it. */
struct runtime_package {
    const char *name;            /* in the Python package index */
    const char *oldest, *newest; /* the versions known to work */
    const char *library;         /* that the probe loads */
    /* These are patterns for names of files. The companions end with NULL. */
    const char *in_wheel;          /* the runtime's main library */
    const char *const *companions; /* what it loads from its own folder */
    bool has_builds;               /* the wheel NAME-BUILD is added as the version VERSION+BUILD */
    const char *tested_build;      /* such a version, which is fetched for its delegate; or NULL */
    const char *on_android;        /* what to do where a phone cannot load the wheel's */
    const struct android_package *android; /* see android_store.h; NULL if it cannot be fetched */
    /* It has no wheel, and so no patterns: users bring a folder or an archive (llama_build.h). */
    bool comes_as_build;
};

struct runtime {
    const char *name;
    const char *required_key; /* any but `model` also implies the runtime */
    /* These three are words parted by spaces, or NULL. */
    const char *model_suffixes;   /* of the files that imply it */
    const char *keys;             /* that it takes, of the options that are OPTION_FOR_SOME */
    const char *delegates;        /* with NULL, or if it runs nothing, it accepts any runtime's */
    const char *default_delegate; /* "" for none */
    int default_threads;          /* 0 for none */
    bool stays_loaded;            /* one process serves many runs; otherwise each run is a launch */
    bool shows_operators;         /* it runs a model, whose operators a traced launch can show */
    bool runs_language_models;    /* its back end has phases, and it takes LANGUAGE_KEYS */
    bool runs_nothing;            /* the model is judged by its file */
    bool uses_device_files;       /* see runner/sources/device_files.h */
    const struct runtime_package *package; /* NULL if perfgate keeps no library for it */
    const struct runtime *given_program;   /* what it becomes with the key `program`, or NULL */

    /* Optional. Rules on a side's keys beyond those above and in the options. Touches no file. */
    bool (*check)(const struct config *config, const json_t *side, struct error *error);
    /* Append the runtime's own `set` orders, and add what it observes to the description. */
    bool (*configure)(struct workload *workload, struct error *error);
    /* Optional. Take a launch's times and memory from what it printed. */
    bool (*read_output)(struct launch *launch, struct span output, struct error *error);
};

/* Ends with NULL. The first is the default. */
extern const struct runtime *const runtimes[];

extern const struct runtime litert_runtime, executorch_runtime, onnxruntime_runtime, static_runtime;

/* NULL if there is none of that name. */
const struct runtime *runtime_named(const char *name);

/* The runtime that a benchmark names, or implies by its keys. */
const struct runtime *runtime_of(const json_t *benchmark);

/* The runtime that a model's suffix implies, or else the default. */
const struct runtime *runtime_for_file(const char *name);

/* The same, or the other runtime for its models where only that can use what the keys choose. */
const struct runtime *runtime_for_library(const struct runtime *usual, const json_t *keys);

/* Whether its `keys`, or its `delegates`, hold the word. */
bool runtime_takes(const struct runtime *runtime, const char *key);
bool runtime_has_delegate(const struct runtime *runtime, const char *delegate);

/* Any other may hand work to an accelerator, which does not stop when its process does. */
static inline bool delegate_stays_on_cpu(const char *delegate)
{
    return !*delegate || strcmp(delegate, "none") == 0 || strcmp(delegate, "xnnpack") == 0;
}

/* Append the name of each runtime, or of each delegate that any has. */
void runtimes_list_names(string_list *names);
void runtimes_list_delegates(string_list *names);

#endif
