#include "analyzers/gate/baseline.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/saved_result.h"

#include <stdlib.h>

#define DEFAULT_BASELINE "perfgate.baseline.json"

/* A result may come from another machine, whose path for the baseline means nothing here. */
static const char *choose_path(const struct arguments *arguments, const json_t *result)
{
    const char *given = arguments_flag(arguments, "baseline"),
               *recorded = json_text(result, "baseline");
    if (given || arguments_flag(arguments, "out"))
        return given ? given : arguments_flag(arguments, "out");
    char *folder = path_parent(recorded);
    bool usable = *recorded && folder_exists(folder);
    free(folder);
    return usable ? recorded : DEFAULT_BASELINE;
}

static json_t *accept_cases(json_t *baseline, const json_t *result, bool replace, size_t *accepted)
{
    static const char *const outcomes[] = {[ACCEPT_SKIPPED] = "skipped",
                                           [ACCEPT_ALREADY_HELD] = "already held",
                                           [ACCEPT_ADDED_RUN] = "run added",
                                           [ACCEPT_STARTED_ANEW] = "started anew"};
    const json_t *cases = json_object_get(result, "cases");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *id = json_text(json_array_get(cases, i), "id");
        enum acceptance outcome = baseline_accept(baseline, json_array_get(cases, i),
                                                  json_text(result, "run_id"), replace);
        *accepted += outcome != ACCEPT_SKIPPED;
        json_t *row = json_append_object(rows);
        json_set_text(row, "id", id);
        json_set_text(row, "outcome", outcomes[outcome]);
        json_set_whole(
            row, "runs",
            (double)json_array_size(json_object_get(baseline_entry(baseline, id), "runs")));
    }
    return rows;
}

static void show(const char *path, json_t *rows, const struct arguments *arguments)
{
    json_t *document = json_pack("{s:O}", "cases", rows);
    json_set_text(document, "baseline", path);
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        size_t runs = (size_t)json_number(row, "runs");
        buffer_printf(&text, "%s: %s%s; %zu run%s stored\n", json_text(row, "id"),
                      json_text(row, "outcome"),
                      json_text_is(row, "outcome", "skipped") ? ", since it was not measured" : "",
                      runs, plural(runs));
    }
    buffer_printf(&text, "wrote %s\n", path);
    print_as_asked(arguments, document, &text);
    json_decref(document);
}

static enum exit_status accept_result(const struct arguments *arguments, struct error *error)
{
    json_t *result = saved_result_read(arguments->words.items[0], error);
    const char *path = choose_path(arguments, result);
    json_t *baseline = file_exists(path) ? baseline_read(path, error) : baseline_new();
    if (!error->kind) {
        size_t accepted = 0;
        json_t *rows =
            accept_cases(baseline, result, arguments_flag(arguments, "replace"), &accepted);
        if (accepted == 0)
            fail_input(error, "'%s' has no measured case to accept; mend its errors and run again",
                       arguments->words.items[0]);
        else if (baseline_write(path, baseline, error))
            show(path, rows, arguments);
        json_decref(rows);
    }
    json_decref(baseline);
    json_decref(result);
    return EXIT_PASSED;
}

const struct command accept_command = {
    .name = "accept",
    .usage = "RESULT [OPTIONS]",
    .summary = "Store a run folder's or a result.json's cases in the baseline.",
    .example = "perfgate-out",
    .needs = "a run folder or a result.json",
    .flags =
        (const struct flag[]){
            {"baseline", "FILE",
             "The file to update. Default: the run's own, or " DEFAULT_BASELINE},
            {"out", "FILE", "The same as --baseline."},
            {"replace", NULL, "Drop the runs stored for these cases, in place of adding to them."},
            {"json", NULL, "Print what was stored as JSON."},
            {0},
        },
    .most_words = 1,
    .run = accept_result,
};
