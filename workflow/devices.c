#include "workflow/devices.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/zip_writer.h"
#include "workflow/checkup_model.h"

#include <stdlib.h>

#define MODEL_FILE "checkup.tflite"

/* What a run would refuse is still worth checking, so it is allowed here and reported apart. */
bool devices_find(struct found_devices *found, const json_t *entry,
                  const struct checkup_options *options, struct error *error)
{
    *found = (struct found_devices){.options = options};
    if (options) {
        interrupt_catch_signals();
        found->scratch = folder_create_temporary(error);
        if (!found->scratch)
            return false;
    }
    const struct target *target = target_of(entry);
    json_t *lenient = json_deep_copy(entry);
    if (target->diagnostics->allow_all)
        target->diagnostics->allow_all(lenient);
    char *model = path_join(options ? found->scratch : ".", MODEL_FILE);
    json_t *root = json_pack("{s:{s+:o},s:o}", "targets", target->noun, "s", lenient, "benchmarks",
                             checkup_benchmarks(target, options, model, error));
    struct buffer text = {0};
    if (root)
        json_add_document(&text, root);
    bool planned = root && (!options || checkup_model_write(model, error)) &&
                   config_parse(&found->config, buffer_span(&text), "devices", NULL, NULL, error) &&
                   plan_build(&found->plan, &found->config, error) &&
                   plan_spread(&found->plan, error);
    buffer_release(&text);
    json_decref(root);
    free(model);
    return planned;
}

void found_devices_release(struct found_devices *found)
{
    plan_release(&found->plan);
    config_release(&found->config);
    if (found->scratch)
        folder_remove(found->scratch);
    free(found->scratch);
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

static void check_one(void *checkups, size_t index)
{
    checkup_run((const struct checkup *)checkups + index);
}

static void check_all(const struct found_devices *found, const char *folder, json_t *listed)
{
    const struct plan *plan = &found->plan;
    struct checkup *checkups = xcalloc(plan->devices.count, sizeof *checkups);
    for (size_t i = 0; i < plan->devices.count; i++) {
        checkups[i] = (struct checkup){
            .plan = plan,
            .cases = &plan->cases.items[i * plan->cases.count / plan->devices.count],
            .options = found->options,
            .folder = xprintf("%s/%s-%zu", folder, plan->devices.items[i].target->noun, i + 1),
            .steps = json_member_array(json_array_get(listed, i), "steps")};
        checkup_get_runtime(&checkups[i]);
    }
    parallel_for(plan->devices.count, check_one, checkups);
    for (size_t i = 0; i < plan->devices.count; i++)
        free(checkups[i].folder);
    free(checkups);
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

bool devices_check(const struct found_devices *found, json_t *listing, const char *bundle,
                   struct error *error)
{
    char *folder = path_join(found->scratch, "checkup"), *path = path_join(folder, "checkup.json");
    if (folder_create(folder, error)) {
        check_all(found, folder, json_object_get(listing, "devices"));
        json_set_text(listing, "perfgate_version", PERFGATE_VERSION);
        if (json_write_file(path, listing, error) &&
            write_bundle(found->scratch, folder, bundle, error))
            json_set_text(listing, "bundle", bundle);
    }
    free(path);
    free(folder);
    return !error->kind;
}
