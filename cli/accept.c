#include "workflow/accept.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/saved_result.h"
#include "workflow/default_baseline.h"

static void show(const struct accepted_run *accepted, const struct arguments *arguments)
{
    static const char *const outcomes[] = {
        [ACCEPT_SKIPPED] = "skipped",
        [ACCEPT_ALREADY_HELD] = "this run is already in the baseline",
        [ACCEPT_ADDED_RUN] = "run added to the baseline",
        [ACCEPT_STARTED_ANEW] = "this run is the new baseline",
        [ACCEPT_DISTURBED] = "accepted, but its timings were not stored",
        [ACCEPT_DISAGREES] =
            "its timings were not stored, since they disagree with the baseline's"};
    struct buffer text = {0};
    for (size_t i = 0; i < accepted->cases.count; i++) {
        const struct accepted_case *row = &accepted->cases.items[i];
        buffer_printf(&text, "%s: %s; %zu run%s stored\n", row->id, outcomes[row->outcome],
                      row->runs, plural(row->runs));
        if (row->because)
            buffer_printf(&text, "  %s\n", row->because);
    }
    buffer_printf(&text, "wrote %s\n", accepted->baseline);
    if (accepted->blind_config)
        buffer_printf(&text,
                      "to compare later runs with that file, name it under baseline: in %s\n",
                      accepted->blind_config);
    print_as_asked(arguments, record_to_json(&accepted_run_record, accepted), &text);
}

static enum exit_status accept_result(const struct arguments *arguments, struct error *error)
{
    const struct accept_options options = {
        .result = arguments->words.items[0],
        .baseline = arguments_flag_or(arguments, "baseline", arguments_flag(arguments, "out")),
        .replace = arguments_flag(arguments, "replace")};
    struct accepted_run accepted = {0};
    if (saved_result_check_path(options.result, error) && accept_run(&options, &accepted, error))
        show(&accepted, arguments);
    record_release(&accepted_run_record, &accepted);
    return EXIT_PASSED;
}

const struct command accept_command = {
    .name = "accept",
    .usage = "RESULT [OPTIONS]",
    .summary = "Save a run as the baseline that later runs are compared with.",
    .details = "RESULT is the --out folder of a run, or its result.json. The baseline is a JSON "
               "file to commit. It serves benchmarks that have no 'against'. Each accepted run is "
               "added to those already stored, which tells perfgate how much the timings vary.",
    .example = "perfgate-out",
    .needs = "a run folder or a result.json",
    .flags =
        (const struct flag[]){
            {"baseline", "FILE",
             "The baseline file to update. Default: the one that the run used, "
             "or " DEFAULT_BASELINE},
            {"out", "FILE", "The same as --baseline."},
            {"replace", NULL,
             "Forget the runs stored for these cases. Use it to accept an intended slowdown or "
             "speed-up."},
            {"json", NULL, "Print what was stored as JSON."},
            {0},
        },
    .most_words = 1,
    .run = accept_result,
};
