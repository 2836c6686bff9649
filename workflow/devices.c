#include "workflow/devices.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/zip_writer.h"
#include "workflow/checkup.h"

#include <stdlib.h>

/* What a run would refuse is still worth checking, so it is allowed here and reported apart. */
bool devices_plan(const json_t *entry, struct config *config, struct plan *plan,
                  struct error *error)
{
    const struct target *target = target_of(entry);
    json_t *lenient = json_deep_copy(entry);
    target->diagnostics->allow_all(lenient);
    json_t *root = json_pack("{s:{s+:o},s:[o]}", "targets", target->noun, "s", lenient,
                             "benchmarks", checkup_benchmark());
    struct buffer text = {0};
    json_add_document(&text, root);
    bool planned =
        config_parse(config, (struct span){text.data, text.length}, "devices", NULL, NULL, error) &&
        plan_build(plan, config, error) && plan_spread(plan, error);
    buffer_release(&text);
    json_decref(root);
    return planned;
}

static json_t *list_one(const struct device *device)
{
    json_t *listed = json_object();
    json_set_text(listed, "serial", device->serial);
    json_set_text(listed, "id", device->label);
    struct error refusal = {0};
    bool is_usable =
        !device->problem && device->target->diagnostics->list(device, listed, &refusal);
    json_set_flag(listed, "usable", is_usable);
    if (!is_usable)
        json_set_text(listed, "problem", device->problem ? device->problem : refusal.message);
    return listed;
}

json_t *devices_list(const struct plan *plan)
{
    json_t *listing = json_object(), *listed = json_member_array(listing, "devices");
    const struct device *first = &plan->devices.items[0];
    if (!device_has_serial(first)) {
        json_set_text(listing, "problem", first->problem);
        return listing;
    }
    for (size_t i = 0; i < plan->devices.count; i++)
        json_array_append_new(listed, list_one(&plan->devices.items[i]));
    return listing;
}

struct round {
    const struct plan *plan;
    const char *folder;
    json_t *listed;
};

static void check_one(void *context, size_t index)
{
    const struct round *round = context;
    char *folder = xprintf("%s/%s-%zu", round->folder,
                           round->plan->devices.items[index].target->noun, index + 1);
    json_object_set_new(json_array_get(round->listed, index), "steps",
                        checkup_run(round->plan, &round->plan->cases.items[index], folder));
    free(folder);
}

/* The archive is made among the temporary files, since libzip would replace a link. */
static bool write_bundle(const char *scratch, const char *folder, const char *bundle,
                         struct error *error)
{
    char *archive = path_join(scratch, "bundle.zip"), *parent = path_parent(bundle);
    struct span content = {0};
    bool written = zip_write_folder(folder, archive, error) && file_map(archive, &content, error) &&
                   folder_create(parent, error) && file_write(bundle, content, error);
    file_unmap(&content);
    free(archive);
    free(parent);
    return written;
}

bool devices_check(const struct plan *plan, json_t *listing, const char *bundle,
                   struct error *error)
{
    interrupt_catch_signals();
    char *scratch = folder_create_temporary(error);
    if (!scratch)
        return false;
    char *folder = path_join(scratch, "checkup"), *path = path_join(folder, "checkup.json");
    if (folder_create(folder, error)) {
        parallel_for(plan->cases.count, check_one,
                     &(struct round){plan, folder, json_object_get(listing, "devices")});
        json_set_text(listing, "perfgate_version", PERFGATE_VERSION);
        if (json_write_file(path, listing, error) && write_bundle(scratch, folder, bundle, error))
            json_set_text(listing, "bundle", bundle);
    }
    folder_remove(scratch);
    free(path);
    free(folder);
    free(scratch);
    return !error->kind;
}
