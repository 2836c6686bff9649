#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/zip_writer.h"
#include "cli/checkup.h"
#include "cli/command.h"
#include "cli/own_output.h"
#include "runner/targets/adb/phone.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_BUNDLE "perfgate-checkup.zip"

/* What a run would refuse is still worth checking, so it is allowed here and reported apart. */
static bool plan_checkup(const struct arguments *arguments, struct config *config,
                         struct plan *plan, struct error *error)
{
    json_t *root =
        json_pack("{s:{s:{s:s,s:[sss]}},s:[o]}", "targets", "phones", "type", "adb", "allow",
                  "emulator", "eng_build", "low_battery", "benchmarks", checkup_benchmark());
    json_t *target = json_at(root, "targets.phones");
    for (size_t i = 0; i < arguments->words.count; i++)
        json_array_append_new(json_member_array(target, "serial"),
                              json_printable(span_of(arguments->words.items[i])));
    if (arguments_flag(arguments, "adb"))
        json_set_text(target, "adb", arguments_flag(arguments, "adb"));
    struct buffer text = {0};
    json_add_document(&text, root);
    bool planned =
        config_parse(config, (struct span){text.data, text.length}, "devices", NULL, NULL, error) &&
        plan_build(plan, config, error) && plan_spread(plan, error);
    buffer_release(&text);
    json_decref(root);
    return planned;
}

static const char *evidence_of(const struct phone *phone)
{
    if (json_text_is(phone->facts, "recorder", "perfetto"))
        return "perfetto: operators, scheduling and memory";
    if (json_text_is(phone->facts, "recorder", "atrace"))
        return "atrace: operators and scheduling; memory only with the probe";
    return "nothing: it has neither perfetto nor atrace";
}

static json_t *describe(const struct device *device)
{
    static const char *const shown[] = {"model",           "api",     "abis",           "clusters",
                                        "battery_percent", "celsius", "thermal_status", "recorder"};
    json_t *entry = json_object();
    json_set_text(entry, "serial", device->serial);
    json_set_text(entry, "id", device->label);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_copy_member(entry, device->phone->facts, shown[i]);

    struct error unfit = {0};
    const struct phone with_no_allowance = {.facts = device->phone->facts};
    if (!device->problem)
        json_set_text(entry, "records", evidence_of(device->phone));
    json_set_flag(entry, "usable",
                  !device->problem &&
                      phone_check_fitness(&with_no_allowance, device->phone->facts, &unfit));
    if (!json_flag(entry, "usable"))
        json_set_text(entry, "problem", device->problem ? device->problem : unfit.message);
    return entry;
}

static void add_facts(struct buffer *out, const json_t *entry)
{
    const json_t *cluster;
    size_t i;
    buffer_printf(out, "  %s, API level %.0f, %s\n  cores      ", json_text(entry, "model"),
                  json_number(entry, "api"), json_text_at(json_object_get(entry, "abis"), 0));
    json_array_foreach (json_object_get(entry, "clusters"), i, cluster) {
        buffer_printf(out, "%s%s", i ? "; " : "", json_text(cluster, "cpus"));
        if (json_number(cluster, "max_khz") > 0)
            buffer_printf(out, " at %.2f GHz", json_number(cluster, "max_khz") / 1e6);
    }
    if (json_has(entry, "battery_percent"))
        buffer_printf(out, "\n  battery    %.0f%%", json_number(entry, "battery_percent"));
    if (json_has(entry, "celsius"))
        buffer_printf(out, "\n  heat       %.0f C%s", json_number(entry, "celsius"),
                      json_number(entry, "thermal_status") > 0 ? ", throttled" : "");
    buffer_printf(out, "\n  records    %s", json_text(entry, "records"));
}

/* False if a step failed. */
static bool add_phone(struct buffer *out, const json_t *entry)
{
    const json_t *steps = json_object_get(entry, "steps"), *step;
    size_t i;
    buffer_add_text(out, json_text(entry, "serial"));
    if (json_has(entry, "records"))
        add_facts(out, entry);
    if (json_has(entry, "problem"))
        buffer_printf(out, "\nx unusable   %s", json_text(entry, "problem"));
    json_array_foreach (steps, i, step)
        buffer_printf(out, "\n%s %s%s%s",
                      json_text_is(step, "status", "ok") ? "  ok        " : "x failed    ",
                      json_text(step, "name"), *json_text(step, "message") ? ": " : "",
                      json_text(step, "message"));
    buffer_add_text(out, "\n\n");
    return !json_find(steps, "status", "failed");
}

struct round {
    const struct plan *plan;
    const char *folder;
    json_t *phones;
};

static void check_one(void *context, size_t index)
{
    const struct round *round = context;
    char *folder = xprintf("%s/phone-%zu", round->folder, index + 1);
    json_object_set_new(json_array_get(round->phones, index), "steps",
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

static bool check_all(const struct plan *plan, json_t *listing, const char *bundle,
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

static enum exit_status show(const struct plan *plan, const struct arguments *arguments,
                             struct error *error)
{
    json_t *listing = json_object(), *phones = json_member_array(listing, "devices");
    const struct device *first = &plan->devices.items[0];
    const char *bundle = arguments_flag(arguments, "out");
    bool checks = bundle || arguments_flag(arguments, "check"), all_work = first->phone != NULL;
    bundle = bundle ? bundle : DEFAULT_BUNDLE;
    for (size_t i = 0; first->phone && i < plan->devices.count; i++)
        json_array_append_new(phones, describe(&plan->devices.items[i]));
    struct buffer text = {0};
    if (!first->phone) {
        json_set_text(listing, "problem", first->problem);
        buffer_printf(&text, "%s\n", json_text(listing, "problem"));
    } else if (checks && own_output_check(arguments, bundle, OUTPUT_CHECKUP, error)) {
        check_all(plan, listing, bundle, error);
    }
    for (size_t i = 0; i < json_array_size(phones); i++)
        all_work &= add_phone(&text, json_array_get(phones, i));
    if (json_has(listing, "bundle"))
        buffer_printf(&text, "bundle: %s\n", json_text(listing, "bundle"));
    print_as_asked(arguments, listing, &text);
    json_decref(listing);
    return checks && !all_work ? EXIT_NOT_MEASURED : EXIT_PASSED;
}

static enum exit_status devices(const struct arguments *arguments, struct error *error)
{
    struct config config;
    struct plan plan = {0};
    enum exit_status status = plan_checkup(arguments, &config, &plan, error)
                                  ? show(&plan, arguments, error)
                                  : EXIT_BAD_INPUT;
    plan_release(&plan);
    config_release(&config);
    return status;
}

const struct command devices_command = {
    .name = "devices",
    .usage = "[SERIAL...] [OPTIONS]",
    .summary = "List the phones that adb sees, with their health, or check them step by step.",
    .example = "--check",
    .flags =
        (const struct flag[]){
            {"check", NULL, "Try each step of a run, and write a bundle for a bug report."},
            {"out", "FILE", "Check, and write the bundle here. Default: " DEFAULT_BUNDLE},
            {"adb", "FILE", "The adb program. Default: the one in PATH."},
            {"json", NULL, "Print the list as JSON."},
            {0},
        },
    .most_words = SIZE_MAX,
    .run = devices,
};
