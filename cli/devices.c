#include "workflow/devices.h"

#include "base/clock.h"
#include "cli/command.h"
#include "cli/own_output.h"
#include "cli/where.h"

#define DEFAULT_BUNDLE "perfgate-checkup.zip"
#define DEFAULT_CALIBRATION_NS (20.0 * NS_PER_S)

enum { DEFAULT_RECORDINGS = 10, MOST_RECORDINGS = 1000 };

/* The entry of `targets` that the arguments stand for. */
static json_t *entry_from(const struct arguments *arguments)
{
    bool are_boards = false;
    for (size_t i = 0; i < arguments->words.count; i++)
        are_boards |= where_is_board(arguments->words.items[i]);
    json_t *entry = json_pack("{s:s}", "type", are_boards ? "ssh" : "adb");
    for (size_t i = 0; i < arguments->words.count; i++)
        json_array_append_new(json_member_array(entry, target_of(entry)->names_key),
                              json_printable(span_of(arguments->words.items[i])));
    if (arguments_flag(arguments, "adb"))
        json_set_text(entry, "adb", arguments_flag(arguments, "adb"));
    return entry;
}

static const char *mark_of(const json_t *step)
{
    return json_text_is(step, "status", "ok")        ? "  ok        "
           : json_text_is(step, "status", "warning") ? "! warning   "
                                                     : "x failed    ";
}

/* False if a step failed. */
static bool add_device(struct buffer *out, const struct target *target, const json_t *entry)
{
    const json_t *steps = json_object_get(entry, "steps"), *step;
    size_t i;
    buffer_add_text(out, json_text(entry, "serial"));
    if (json_has(entry, "records"))
        target->diagnostics->add_text(out, entry);
    if (json_has(entry, "problem"))
        buffer_printf(out, "\nx unusable   %s", json_text(entry, "problem"));
    json_array_foreach (steps, i, step)
        buffer_printf(out, "\n%s %s%s%s", mark_of(step), json_text(step, "name"),
                      *json_text(step, "message") ? ": " : "", json_text(step, "message"));
    buffer_add_text(out, "\n\n");
    return !json_find(steps, "status", "failed");
}

static enum exit_status show(const struct found_devices *found, const struct arguments *arguments,
                             struct error *error)
{
    const struct plan *plan = &found->plan;
    json_t *listing = devices_list(plan), *listed = json_object_get(listing, "devices");
    const char *bundle = arguments_flag_or(arguments, "out", DEFAULT_BUNDLE);
    bool all_work = json_array_size(listed) > 0;
    struct buffer text = {0};
    if (json_has(listing, "problem"))
        buffer_printf(&text, "%s\n", json_text(listing, "problem"));
    else if (found->options && own_output_check(arguments, bundle, OUTPUT_CHECKUP, error))
        devices_check(found, listing, bundle, error);
    for (size_t i = 0; i < json_array_size(listed); i++)
        all_work &= add_device(&text, plan->devices.items[i].target, json_array_get(listed, i));
    if (json_has(listing, "bundle"))
        buffer_printf(&text, "bundle for a bug report: %s\n", json_text(listing, "bundle"));
    print_as_asked(arguments, listing, &text);
    return found->options && !all_work ? EXIT_NOT_MEASURED : EXIT_PASSED;
}

static bool asks_for_a_check(const struct arguments *arguments)
{
    return arguments_flag(arguments, "check") || arguments_flag(arguments, "out") ||
           arguments_flag(arguments, "time") || arguments_flag(arguments, "recordings") ||
           arguments_flag(arguments, "apk");
}

static enum exit_status devices(const struct arguments *arguments, struct error *error)
{
    struct checkup_options options = {DEFAULT_RECORDINGS, DEFAULT_CALIBRATION_NS,
                                      arguments_flag(arguments, "offline") != NULL,
                                      arguments_flag(arguments, "apk")};
    if (!arguments_whole(arguments, "recordings", 1, MOST_RECORDINGS, &options.recordings, error) ||
        !arguments_quantity(arguments, "time", QUANTITY_DURATION, &options.calibration_ns, error))
        return EXIT_BAD_INPUT;
    options.calibration_ns = MAX(options.calibration_ns, NS_PER_MS);
    struct found_devices found;
    json_t *entry = entry_from(arguments);
    enum exit_status status =
        devices_find(&found, entry, asks_for_a_check(arguments) ? &options : NULL, error)
            ? show(&found, arguments, error)
            : EXIT_BAD_INPUT;
    found_devices_release(&found);
    json_decref(entry);
    return status;
}

const struct command devices_command = {
    .name = "devices",
    .usage = "[SERIAL... | USER@BOARD...] [OPTIONS]",
    .summary = "List attached phones or ssh boards, and test that perfgate works on them.",
    .details = "With no argument, it lists the Android phones that adb sees. --check tries each "
               "step of a real run with a small built-in model, and writes a zip file to attach to "
               "a bug report. --out, --recordings, --time and --apk each imply --check.",
    .example = "--check",
    .flags =
        (const struct flag[]){
            {"check", NULL, "Test each device, step by step."},
            {"out", "FILE", "Where to write the zip file. Default: " DEFAULT_BUNDLE},
            {"recordings", "N", "How many traces to record in a row. Default: 10"},
            {"time", "TIME", "How long to measure the device's noise. Default: 20s"},
            {"apk", "FILE", "Also try to install this app, and then undo that."},
            {"offline", NULL, "Do not download the runtime for the built-in model."},
            {"adb", "FILE", "The adb program. Default: the one in PATH."},
            {"json", NULL, "Print the list as JSON."},
            {0},
        },
    .most_words = SIZE_MAX,
    .run = devices,
};
