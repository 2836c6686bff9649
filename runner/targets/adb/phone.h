/* One Android phone: what it is, and what this run has done to it. */
#ifndef PERFGATE_RUNNER_TARGETS_ADB_PHONE_H
#define PERFGATE_RUNNER_TARGETS_ADB_PHONE_H

#include "runner/remote/remote.h"

/* All that perfgate puts on a phone lies here, but for Perfetto's output. */
#define PHONE_FOLDER "/data/local/tmp/perfgate"

enum { OLDEST_API = 24, PERFETTO_API = 29, FIXED_PERFORMANCE_API = 30 };

struct screen {
    bool is_held, sets_stay_on; /* by us, until the phone is put back */
    bool is_watched;            /* it was lit for an app, since the last reading of conditions */
    const char *lapse;          /* what it was found to be meanwhile, if not lit; else NULL */
};

struct phone {
    /*
     * Its facts, from survey.c: model, api, fingerprint, machine, abis [], loaders [], recorder,
     * is_emulator, and is_eng_build. Also page_bytes, and these, which are "" if it does not tell:
     * screen ("lit", "locked" or "dark"), thermal_source ("thermal service" or "clock caps"), and
     * identity.
     */
    struct remote remote;
    json_t *installed; /* from a package to the path of the APK that we installed last */
    struct conditions surveyed, latest;
    int64_t latest_ns;          /* when those were read; 0 if never */
    series usual_cap_khz;       /* by core; 0 where unknown */
    enum tristate holds_clocks; /* stated once fixed performance has been asked for */
    struct screen screen;
    bool refuses_grants;
};

/* kind.c. Borrows the serial and the entry, which may be NULL. */
struct phone *phone_new(const char *serial, const json_t *entry);
void phone_free(void *state);

/* One of adb's own commands, ending in NULL. Release the call's output even on failure. */
bool adb_command(struct link *link, const char *const *words, struct link_call *call,
                 struct error *error);

/* NULL for a device that adb did not list. */
static inline struct phone *phone_of(const struct device *device)
{
    return device->state;
}

static inline int phone_api(const struct phone *phone)
{
    return json_int_or(phone->remote.facts, "api", 0);
}

static inline bool phone_allows(const struct phone *phone, const char *what)
{
    return json_lists(json_object_get(phone->remote.entry, "allow"), what);
}

extern const struct option adb_options[];
extern const struct diagnostics adb_diagnostics;

/* discover.c. What adb lists, or with a seed's entry what it selects, each surveyed. */
void phones_discover(struct device seed, device_list *devices);

/* survey.c */
bool phone_survey(struct phone *phone, struct error *error);

/* screen.c */
extern const char screen_script[];
/* "lit", "locked" or "dark"; NULL if the phone does not tell. */
const char *screen_parse(struct span output);
/* Wake and unlock a claimed phone, and keep it so. Fails, with the remedy, if that did not work. */
bool phone_wake(struct phone *phone, struct error *error);

/* performance.c. If the entry asks for fixed performance, request it and see whether it holds. */
bool phone_fix_clocks(struct phone *phone, struct error *error);

/* install.c. Give a workload's description is_debuggable, by the app that is installed now. */
bool phone_note_debuggable(struct phone *phone, const char *package, json_t *description,
                           struct error *error);

/* fitness.c. Fails, with the remedy, if its timings would mislead and the entry does not allow it.
 */
bool phone_check_fitness(const struct phone *phone, const struct conditions *conditions,
                         struct error *error);

/* conditions.c. What the phone does not tell stays unset. */
extern const char conditions_script[];
/* Replace `conditions` with what the script printed. */
void conditions_parse(struct span output, struct conditions *conditions);
bool phone_conditions(struct phone *phone, bool waits, struct conditions *conditions,
                      struct error *error);
/* Whether any core's is, of those known in both. */
bool caps_are_below(const series *cap_khz, const series *usual_khz);
/* From now on, only caps below these are a sign of throttling. */
void phone_expect_caps(struct phone *phone, const series *cap_khz);

/*
 * undo.c. Before each change, a script that undoes it is left on the phone, so that any later run
 * can put it back. Scripts run in the order of their names, and the first under a name stays.
 */
void undo_add(struct buffer *script, const char *name, const char *undoing);
/* The same for a property's present value. */
void undo_add_property(struct buffer *script, const char *property);
/* Run one now, or for "*" all. */
void undo_run(struct buffer *script, const char *name);

/* binaries.c. Fails for an ELF file that the phone cannot load, and says what to use instead. */
bool phone_check_binary(const struct phone *phone, const char *path, struct error *error);
bool phone_check_library(const struct device *device, const struct runtime *runtime,
                         const char *path, struct error *error);
void phone_explain_missing_library(const struct device *device, const struct runtime *runtime,
                                   const char *version, struct error *error);

/* programs.c */
bool phone_run_program(struct launch *launch, struct error *error);
/* Put before its program: the workload's variables, with all of Android's search paths. */
void script_add_android_environment(struct buffer *script, const struct workload *workload);
/* Put before a program, so that the phone ends it and its slowness is not taken for the link's. */
void script_add_timeout(struct buffer *script, int64_t timeout_ns);
bool script_timed_out(int status);

/* probe.c */
bool phone_start_probe(const struct workload *workload, struct probe_line *probe,
                       enum child_errors errors, struct error *error);
/* False for a Linux board, which gets the host's probe and runtimes. */
bool phone_has_bionic(const struct phone *phone);
/* The first of its ABIs for which the entry names a probe, or else its first. */
const char *phone_abi(const struct phone *phone);

#endif
