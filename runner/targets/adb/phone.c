#include "runner/targets/adb/phone.h"

#include "base/clock.h"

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
    record_release(&conditions_record, &phone->surveyed);
    record_release(&conditions_record, &phone->latest);
    free(phone->top_khz.items);
    free(phone->usual_cap_khz.items);
    free(phone->probe);
    free(phone);
}
