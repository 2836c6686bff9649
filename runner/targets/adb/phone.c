/* The adb target: its operations, each of which has a file beside this one. */
#include "runner/targets/adb/phone.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "base/progress.h"
#include "runner/recorders/recorder.h"

#include <stdlib.h>

#define DEFAULT_CALL_TIMEOUT_NS (30 * NS_PER_S)

struct phone *phone_new(const char *serial, const json_t *entry)
{
    struct phone *phone = xcalloc(1, sizeof *phone);
    phone->link = (struct adb_link){
        .program = json_has(entry, "adb") ? json_text(entry, "adb") : "adb",
        .serial = serial,
        .timeout_ns = (int64_t)json_number_or(entry, "call_timeout", DEFAULT_CALL_TIMEOUT_NS)};
    phone->entry = entry;
    phone->facts = json_object();
    phone->installed = json_object();
    return phone;
}

void phone_free(struct phone *phone)
{
    if (!phone)
        return;
    for (size_t i = 0; i < phone->delivered.count; i++) {
        free(phone->delivered.items[i].folder);
        strings_release(&phone->delivered.items[i].files.paths);
    }
    free(phone->delivered.items);
    json_decref(phone->facts);
    json_decref(phone->installed);
    json_decref(phone->last_reading);
    free(phone->probe);
    free(phone);
}

static char *pinned_cpus(const struct device *device, struct error *error)
{
    return phone_pinned_cpus(device->phone, error);
}

/* A probe corrects the CPUs with what it observes. */
static void describe(const struct device *device, json_t *environment)
{
    if (!device->phone)
        return;
    const json_t *facts = device->phone->facts;
    json_set_text(environment, "device", json_text(facts, "model"));
    json_set_text(environment, "serial", device->serial);
    json_set_text(environment, "system", json_text(facts, "fingerprint"));
    json_copy_member(environment, facts, "api");
    if (json_flag(device->entry, "fixed_performance"))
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
    return (phone_check_fitness(device->phone, device->phone->facts, &failure) &&
            phone_claim(device->phone, &failure)) ||
           phone_recover(device->phone, &failure) || fail_system(error, "%s", failure.message);
}

static void release(struct device *device)
{
    struct error error = {0};
    if (!phone_release(device->phone, &error))
        progress_note("%s could not be put back as it was, so the next run there will do it: %s",
                      device->label, error.message);
}

static bool deliver(struct device *device, const struct delivery *delivery, string_list *paths,
                    struct error *error)
{
    return phone_deliver(device->phone, delivery, paths, error);
}

static json_t *conditions(struct device *device, bool waits, struct error *error)
{
    return phone_check_lock(device->phone, error) ? phone_conditions(device->phone, waits, error)
                                                  : NULL;
}

static void blame_link(struct device *device)
{
    device->phone->link.broken = true;
}

static bool recover(struct device *device, struct error *failure)
{
    /* A workload that hung would spoil the next case. This also finds a link that hung. */
    if (!device->phone->link.broken)
        adb_do(&device->phone->link, "end the workload", end_workloads_script, NULL,
               &(struct error){0});
    if (phone_recover(device->phone, failure))
        return true;
    if (device->phone->link.broken && !device->problem)
        device->problem = xstrdup(failure->message);
    return false;
}

const struct target adb_target = {
    .type = "adb",
    .recorder = &phone_recorder,
    .discover = phones_discover,
    .describe = describe,
    .pinned_cpus = pinned_cpus,
    .start_probe = phone_start_probe,
    .claim = claim,
    .release = release,
    .deliver = deliver,
    .run_program = phone_run_program,
    .conditions = conditions,
    .blame_link = blame_link,
    .recover = recover,
};
