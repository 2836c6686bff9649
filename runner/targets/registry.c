#include "runner/targets/target.h"

#include <stdlib.h>

extern const struct target adb_target, ssh_target;

const struct target *const target_types[] = {&local_target, &adb_target, &ssh_target, NULL};

const struct target *target_of(const json_t *entry)
{
    for (size_t i = 0; target_types[i]; i++) {
        if (json_text_is(entry, "type", target_types[i]->type))
            return target_types[i];
    }
    return target_types[0];
}

static void extend_label(struct device *device, const char *more)
{
    char *label = xprintf("%s-%s", device->label, more);
    free(device->label);
    device->label = label;
}

void devices_discover(device_list *devices, const char *target_name, const json_t *entry)
{
    size_t first = devices->count;
    const struct target *target = target_of(entry);
    target->discover((struct device){.target = target, .target_name = target_name, .entry = entry},
                     devices);
    /* One device may serve two targets, such as its big and its little cores. */
    for (size_t i = first; i < devices->count; i++) {
        for (size_t earlier = 0; earlier < first; earlier++) {
            if (strcmp(devices->items[i].label, devices->items[earlier].label) == 0)
                extend_label(&devices->items[i], target_name);
        }
    }
}

void devices_release(device_list *devices)
{
    for (size_t i = 0; i < devices->count; i++) {
        free(devices->items[i].label);
        free(devices->items[i].serial);
        free(devices->items[i].problem);
        if (devices->items[i].state)
            devices->items[i].target->free_state(devices->items[i].state);
    }
    free(devices->items);
    *devices = (device_list){0};
}
