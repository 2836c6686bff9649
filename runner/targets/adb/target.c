/* The adb target: its operations, each of which has a file beside this one. */
#include "runner/targets/adb/phone.h"

#include "runner/recorders/recorder.h"

static const char *platform(const struct device *device)
{
    return phone_of(device) ? phone_abi(phone_of(device)) : "";
}

static void describe(const struct device *device, json_t *environment)
{
    remote_describe(device, environment);
    if (!phone_of(device))
        return;
    const json_t *facts = phone_of(device)->remote.facts;
    json_set_text(environment, "device", json_text(facts, "model"));
    json_set_text(environment, "system", json_text(facts, "fingerprint"));
    json_copy_member(environment, facts, "api");
    if (phone_of(device)->holds_clocks == STATED_TRUE)
        json_set_text(environment, "mode", "fixed performance");
}

static bool claim(struct device *device, struct error *error)
{
    return phone_check_fitness(phone_of(device), &phone_of(device)->surveyed, error) &&
           remote_claim(device, error);
}

static bool read_conditions(struct device *device, bool waits, struct conditions *conditions,
                            struct error *error)
{
    return remote_check_lock(remote_of(device), error) &&
           phone_conditions(phone_of(device), waits, conditions, error);
}

static const char *throttling_remedy(const struct device *device)
{
    (void)device;
    return "cool the phone better, slow the benchmark down with "
           "rate:, or measure anyway with the target's max_thermal_status or allow: "
           "[capped_clocks]";
}

const struct target adb_target = {
    .type = "adb",
    .noun = "phone",
    .names_key = "serial",
    .options = adb_options,
    .measured_keys = CHOICES("fixed_performance", "probe"),
    .recorder = &phone_recorder,
    .is_remote = true,
    .runs_apps = true,
    .names_cpus = true,
    .needs_clock_marks = true,
    .is_read_before_any_round = true,
    .discover = phones_discover,
    .describe = describe,
    .pinned_cpus = remote_pinned_cpus,
    .start_probe = phone_start_probe,
    .work_folder = remote_work_folder,
    .free_state = phone_free,
    .claim = claim,
    .release = remote_release,
    .deliver = remote_deliver,
    .fetch = remote_fetch,
    .hash_file = remote_hash_file,
    .run_program = phone_run_program,
    .platform = platform,
    .check_library = phone_check_library,
    .explain_missing_library = phone_explain_missing_library,
    .blame_link = remote_blame_link,
    .recover = remote_recover,
    .conditions = read_conditions,
    .throttling_remedy = throttling_remedy,
    .diagnostics = &adb_diagnostics,
};
