/*
 * A phone from its survey through the readings of a run. Each part of the input answers one script.
 * The linker puts the functions here in the place of the link's, so no program is started.
 */
#include "runner/targets/adb/logcat.h"
#include "runner/targets/adb/phone.h"
#include "tests/fuzz/target.h"

enum { READINGS = 3 };

static struct span answers, latest_answer;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(link_do) __wrap_link_do;
__typeof__(link_command) __wrap_link_command;

bool __wrap_link_do(struct link *link, const char *what, struct buffer *output, struct error *error,
                    const char *script, ...)
{
    (void)link, (void)what, (void)script, (void)error;
    span_take_field(&answers, PART_SEPARATOR, &latest_answer);
    if (output)
        buffer_add(output, latest_answer.data, latest_answer.length);
    return true;
}

bool __wrap_link_command(struct link *link, const char *verb, const string_list *arguments,
                         struct link_call *call, struct error *error)
{
    (void)link, (void)verb, (void)arguments, (void)error;
    buffer_add_text(&call->output, "List of devices attached\none\tdevice\n");
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void show(const struct device *device)
{
    struct buffer text = {0};
    json_t *listed = json_object(), *environment = json_object();
    adb_diagnostics.list(device, listed, &(struct error){0});
    adb_diagnostics.add_text(&text, listed);
    json_add_document(&text, listed);
    device->target->describe(device, environment);
    json_add_document(&text, environment);
    free(remote_pinned_cpus(device, &(struct error){0}));
    json_decref(listed);
    json_decref(environment);
    buffer_release(&text);
}

static void take_readings(struct phone *phone)
{
    for (int i = 0; i < READINGS; i++) {
        struct conditions now = {0};
        struct error error = {0};
        phone->latest_ns = 0;
        phone->screen.is_watched = i == 1;
        require(phone_conditions(phone, i > 0, &now, &error) || *error.message);
        require_storable(&conditions_record, &now, &(struct conditions){0});
        record_release(&conditions_record, &now);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    answers = (struct span){(const char *)bytes, length};
    latest_answer = span_of("");
    struct buffer log = {0};
    logcat_unfold(answers, "app", &log);
    buffer_release(&log);

    json_t *entry = json_pack("{s:s,s:s,s:s,s:i}", "type", "adb", "adb", "/nonexistent", "cpus",
                              length % 2 ? "big" : "little", "cool_down", 0);
    device_list devices = {0};
    devices_discover(&devices, "phones", entry);
    require(devices.count == 1);
    if (!devices.items[0].problem) {
        show(&devices.items[0]);
        take_readings(phone_of(&devices.items[0]));
    }
    devices_release(&devices);
    json_decref(entry);
    return 0;
}
