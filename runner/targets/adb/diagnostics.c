/* What `perfgate devices` shows and checks of a phone. */
#include "runner/targets/adb/phone.h"

static void allow_all(json_t *entry)
{
    for (const struct option *option = adb_options; option->key; option++) {
        for (size_t i = 0; strcmp(option->key, "allow") == 0 && option->choices[i]; i++)
            json_array_append_new(json_member_array(entry, "allow"),
                                  json_string(option->choices[i]));
    }
}

static const char *evidence_of(const struct phone *phone)
{
    if (json_text_is(phone->remote.facts, "recorder", "perfetto"))
        return "perfetto: operators, scheduling and memory";
    if (json_text_is(phone->remote.facts, "recorder", "atrace"))
        return "atrace: operators and scheduling; memory only for models, not for apps or commands";
    return "nothing: the phone has neither perfetto nor atrace";
}

static json_t *facts(const struct device *device)
{
    json_t *all = record_to_json(&conditions_record, &phone_of(device)->surveyed);
    json_object_del(all, "at_ns");
    json_object_update(all, phone_of(device)->remote.facts);
    return all;
}

static bool list(const struct device *device, json_t *listed, struct error *refusal)
{
    static const char *const shown[] = {
        "model",          "api",      "abis",   "clusters",      "battery_percent", "celsius",
        "thermal_status", "recorder", "screen", "thermal_source"};
    const struct phone *phone = phone_of(device),
                       with_no_allowance = {.remote.facts = phone->remote.facts};
    json_t *all = facts(device);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_copy_member(listed, all, shown[i]);
    json_decref(all);
    json_set_text(listed, "records", evidence_of(phone));
    return phone_check_fitness(&with_no_allowance, &phone->surveyed, refusal);
}

static void add_text(struct buffer *out, const json_t *listed)
{
    buffer_printf(out, "  %s, API level %.0f, %s", json_text(listed, "model"),
                  json_number(listed, "api"), json_text_at(json_object_get(listed, "abis"), 0));
    cores_add_text(out, listed);
    if (json_has(listed, "battery_percent"))
        buffer_printf(out, "\n  battery    %.0f%%", json_number(listed, "battery_percent"));
    if (json_has(listed, "celsius"))
        buffer_printf(out, "\n  heat       %.0f C%s", json_number(listed, "celsius"),
                      json_number(listed, "thermal_status") > 0 ? ", throttled" : "");
    buffer_printf(out, "\n  throttling %s%s",
                  *json_text(listed, "thermal_source") ? "seen by " : "",
                  *json_text(listed, "thermal_source") ? json_text(listed, "thermal_source")
                                                       : "cannot be seen");
    if (*json_text(listed, "screen"))
        buffer_printf(out, "\n  screen     %s", json_text(listed, "screen"));
    buffer_printf(out, "\n  records    %s", json_text(listed, "records"));
}

static bool records_memory(const struct device *device)
{
    return phone_api(phone_of(device)) >= PERFETTO_API;
}

static bool see_throttling(struct device *device, struct buffer *seen, struct error *remedy)
{
    const struct phone *phone = phone_of(device);
    const char *source = json_text(phone->remote.facts, "thermal_source");
    if (!*source)
        return fail_system(
            remedy, "the phone reports neither its thermal status nor the caps on its clocks, so "
                    "perfgate cannot discard throttled measurements; keep the phone cool, and "
                    "measure both versions in one run (--against), not against a stored baseline");
    buffer_printf(seen, "by %s", source);
    if (!json_text_is(phone->remote.facts, "thermal_source", "thermal service"))
        buffer_add_text(seen, ", since no thermal service reports; start runs on a cool phone");
    return true;
}

static bool wake_screen(struct device *device, struct buffer *seen, struct error *remedy)
{
    (void)seen;
    if (!*json_text(phone_of(device)->remote.facts, "screen"))
        return fail_system(remedy, "the phone does not report whether its screen is on; to time an "
                                   "app, keep the screen on and unlocked yourself");
    return phone_wake(phone_of(device), remedy) ||
           error_add_place(remedy, "this matters only for apps");
}

/* As Android's own library does it: only if the recorder has listed the process. */
static const char marking_script[] =
    "getprop | grep -q 'debug.atrace.app_.*" CHECKUP_MARK "' || { echo 'the recorder did not "
    "switch markers on; time apps by timing.pattern'; exit 1; }\n"
    "for marker in /sys/kernel/tracing/trace_marker /sys/kernel/debug/tracing/trace_marker; do\n"
    " [ -w $marker ] || continue\n"
    " echo \"B|$$|" CHECKUP_MARK "\" >>$marker; sleep 0.05; echo \"E|$$\" >>$marker; exit; done\n"
    "echo 'the adb shell may not write trace_marker; time apps by timing.pattern'; exit 1";

const struct diagnostics adb_diagnostics = {
    .transcript_name = "adb.log",
    .allow_all = allow_all,
    .list = list,
    .add_text = add_text,
    .facts = facts,
    .records_memory = records_memory,
    .keep_transcript = remote_keep_transcript,
    .own_steps = (const struct own_step[]){{"see throttling", see_throttling},
                                           {"wake the screen", wake_screen},
                                           {0}},
    .marking_script = marking_script,
};
