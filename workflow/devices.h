/* Lists the devices of a target that has diagnostics, and checks them for a bug report. */
#ifndef PERFGATE_WORKFLOW_DEVICES_H
#define PERFGATE_WORKFLOW_DEVICES_H

#include "workflow/checkup.h"

struct found_devices {
    struct config config;
    struct plan plan;
    const struct checkup_options *options;
    char *scratch; /* a temporary folder, if they are to be checked */
};

/*
 * Find the devices that an entry of `targets` selects. `options` is NULL if they are only to be
 * listed. Release them even on failure.
 */
bool devices_find(struct found_devices *found, const json_t *entry,
                  const struct checkup_options *options, struct error *error);
void found_devices_release(struct found_devices *found);

/*
 * Gives {devices [] {serial, id, usable, problem, and the target's own facts}}, and a `problem` of
 * its own if no device was found.
 */
json_t *devices_list(const struct plan *plan);

/* Give each device of the listing the `steps` of its checkup, and write all to a zip file. */
bool devices_check(const struct found_devices *found, json_t *listing, const char *bundle,
                   struct error *error);

#endif
