/* The adb target: its operations, each of which has a file beside this one. */
#include "runner/targets/adb/phone.h"

#include "base/cpus.h"
#include "runner/recorders/recorder.h"

#include <stdlib.h>

static void free_state(void *state)
{
    phone_free(state);
}

static const char *platform(const struct device *device)
{
    return phone_of(device) ? phone_abi(phone_of(device)) : "";
}

static char *pinned_cpus(const struct device *device, struct error *error)
{
    return phone_pinned_cpus(phone_of(device), error);
}

/* A probe corrects the CPUs with what it observes. */
static void describe(const struct device *device, json_t *environment)
{
    if (device_has_serial(device))
        json_set_text(environment, "serial", device->serial);
    if (!phone_of(device))
        return;
    const json_t *facts = phone_of(device)->facts;
    json_set_text(environment, "device", json_text(facts, "model"));
    json_set_text(environment, "system", json_text(facts, "fingerprint"));
    json_copy_member(environment, facts, "api");
    if (phone_of(device)->holds_clocks == STATED_TRUE)
        json_set_text(environment, "mode", "fixed performance");
    struct error ignored = {0};
    cpu_set_t cpus;
    char *pinned = pinned_cpus(device, &ignored);
    const char *list = pinned && *pinned ? pinned : json_text(facts, "cpus");
    if (cpus_parse(list, &cpus, &ignored)) {
        json_set_text(environment, "cpus", list);
        json_set_real(environment, "usable_cpus", CPU_COUNT(&cpus));
    }
    free(pinned);
}

static bool claim(struct device *device, struct error *error)
{
    /* Recovering claims it too. */
    struct error failure = {0};
    return (phone_check_fitness(phone_of(device), &phone_of(device)->surveyed, &failure) &&
            phone_claim(phone_of(device), &failure)) ||
           phone_recover(phone_of(device), &failure) || fail_system(error, "%s", failure.message);
}

static bool release(struct device *device, struct error *error)
{
    return phone_release(phone_of(device), error);
}

static bool deliver(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error)
{
    return phone_deliver(phone_of(device), delivery, paths, error);
}

static bool read_conditions(struct device *device, bool waits, struct conditions *conditions,
                            struct error *error)
{
    return phone_check_lock(phone_of(device), error) &&
           phone_conditions(phone_of(device), waits, conditions, error);
}

/* Android's probe cannot load a library for glibc, even on a device that has both. */
static bool check_library(const struct device *device, const struct runtime *runtime,
                          const char *path, struct error *error)
{
    struct phone as_the_probe_sees_it = {.facts = json_deep_copy(phone_of(device)->facts)};
    if (phone_has_bionic(phone_of(device)))
        json_object_del(as_the_probe_sees_it.facts, "loaders");
    const struct device same = {.target = device->target, .state = &as_the_probe_sees_it};
    bool loads = phone_check_library(&same, runtime, path, error);
    json_decref(as_the_probe_sees_it.facts);
    return loads;
}

static void blame_link(struct device *device)
{
    phone_of(device)->link.broken = true;
}

static bool recover(struct device *device, struct error *failure)
{
    /* A workload that hung would spoil the next case. This also finds a link that hung. */
    if (!phone_of(device)->link.broken)
        adb_do(&phone_of(device)->link, "end the workload", end_workloads_script, NULL,
               &(struct error){0});
    if (phone_recover(phone_of(device), failure))
        return true;
    if (phone_of(device)->link.broken && !device->problem)
        device->problem = xstrdup(failure->message);
    return false;
}

const struct target adb_target = {
    .type = "adb",
    .noun = "phone",
    .options = adb_options,
    .measured_keys = CHOICES("fixed_performance", "probe"),
    .recorder = &phone_recorder,
    .is_remote = true,
    .runs_apps = true,
    .names_cpus = true,
    .needs_clock_marks = true,
    .discover = phones_discover,
    .describe = describe,
    .pinned_cpus = pinned_cpus,
    .start_probe = phone_start_probe,
    .work_folder = PHONE_FOLDER "/work",
    .free_state = free_state,
    .claim = claim,
    .release = release,
    .deliver = deliver,
    .fetch = phone_fetch,
    .run_program = phone_run_program,
    .platform = platform,
    .check_library = check_library,
    .explain_missing_library = phone_explain_missing_library,
    .blame_link = blame_link,
    .recover = recover,
    .conditions = read_conditions,
    .diagnostics = &adb_diagnostics,
};
