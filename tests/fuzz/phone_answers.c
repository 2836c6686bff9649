/* What adb and a phone say of themselves. A script in the place of adb gives the input as both. */
#include "runner/targets/adb/apk.h"
#include "runner/targets/adb/phone.h"
#include "tests/fuzz/target.h"

#include <sys/stat.h>

static const char adb[] = "#!/bin/sh\n"
                          "[ \"$1\" = devices ] && exec head -n 3 answer\n"
                          "exec cat answer\n";

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    enter_scratch_folder();
    if (!file_exists("adb"))
        require(file_write("adb", span_of(adb), &(struct error){0}) && chmod("adb", 0700) == 0);
    write_input("answer", bytes, length);
    struct apk_manifest manifest = apk_manifest_parse((struct span){(const char *)bytes, length});
    apk_manifest_release(&manifest);

    json_t *entry = json_pack("{s:s,s:s,s:s}", "type", "adb", "adb", "./adb", "cpus", "big");
    device_list devices = {0};
    devices_discover(&devices, "phones", entry);
    require(devices.count > 0);
    for (size_t i = 0; i < devices.count; i++) {
        const struct phone *phone = phone_of(&devices.items[i]);
        if (devices.items[i].problem)
            continue;
        phone_check_fitness(phone, &phone->surveyed, &(struct error){0});
        phone_check_binary(phone, "answer", &(struct error){0});
        free(remote_pinned_cpus(&devices.items[i], &(struct error){0}));
    }
    devices_release(&devices);
    json_decref(entry);
    return 0;
}
