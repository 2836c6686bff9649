#include "analyzers/gate/acceptance.h"
#include "analyzers/gate/baseline.h"
#include "base/file.h"
#include "base/json_path.h"
#include "base/lock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/saved_result.h"

#include <stdlib.h>

#define DEFAULT_BASELINE "perfgate.baseline.json"

static bool is_where_it_was_written(const char *given, const json_t *result)
{
    char *written = json_path(result, "run_folder"),
         *folder = folder_exists(given) ? xstrdup(given) : path_parent(given),
         *found = path_resolved(folder);
    bool is_there = found && strcmp(found, written) == 0;
    free(written);
    free(folder);
    free(found);
    return is_there;
}

/* The baseline that this checkout's copy of the run's config names, or NULL. */
static char *beside_config_here(const json_t *result)
{
    char *typed = json_path(result, "config"), *tracked = json_path(result, "config_in_repository"),
         *named = json_path(result, "baseline_in_config"), *path = NULL;
    const char *const configs[] = {typed, tracked, path_name(typed)};
    for (size_t i = 0; i < COUNT_OF(configs) && *named && !path; i++) {
        char *folder = path_parent(configs[i]);
        if (*configs[i] != '/' && file_exists(configs[i]))
            path = path_join(folder, named);
        free(folder);
    }
    free(typed);
    free(tracked);
    free(named);
    return path;
}

/* A result may have been copied from another checkout, whose baseline is not ours to write. */
static char *choose_path(const struct arguments *arguments, const json_t *result)
{
    const char *given = arguments_flag(arguments, "baseline");
    if (given || arguments_flag(arguments, "out"))
        return xstrdup(given ? given : arguments_flag(arguments, "out"));
    char *recorded = json_path(result, "baseline");
    bool is_ours = *recorded && is_where_it_was_written(arguments->words.items[0], result);
    char *path = is_ours ? NULL : beside_config_here(result);
    is_ours |= *recorded && *path_from_here(recorded) != '/';
    if (!path)
        path = xstrdup(is_ours ? path_from_here(recorded) : DEFAULT_BASELINE);
    free(recorded);
    return path;
}

static json_t *accept_cases(json_t *baseline, const json_t *result, bool replace)
{
    static const char *const outcomes[] = {[ACCEPT_SKIPPED] = "skipped",
                                           [ACCEPT_ALREADY_HELD] = "already held",
                                           [ACCEPT_ADDED_RUN] = "run added",
                                           [ACCEPT_STARTED_ANEW] = "started anew",
                                           [ACCEPT_DISTURBED] = "timings left out",
                                           [ACCEPT_DISAGREES] = "run left out"};
    json_t *rows = json_array();
    const json_t *result_case;
    size_t i;
    json_array_foreach (json_object_get(result, "cases"), i, result_case) {
        struct buffer why = {0};
        enum acceptance outcome =
            baseline_accept(baseline, result_case, json_text(result, "run_id"), replace, &why);
        const json_t *entry = baseline_entry_for(baseline, json_text(result_case, "id"),
                                                 json_object_get(result_case, "environment"));
        json_t *row = json_append_object(rows);
        json_copy_member(row, result_case, "id");
        json_set_text(row, "outcome", outcomes[outcome]);
        json_set_whole(row, "runs", (double)json_array_size(json_object_get(entry, "runs")));
        if (why.length > 0)
            json_set_text(row, "because", why.data);
        buffer_release(&why);
    }
    return rows;
}

/* A config uses a baseline that it does not name only if that is called after it. */
static void add_how_to_use(struct buffer *text, const char *path, const json_t *result)
{
    const char *config = json_text(result, "config"),
               *named = json_text(result, "baseline_in_config");
    if (*named ? strcmp(path_name(named), path_name(path)) != 0
               : *config &&
                     (strcmp(config, "perfgate.yaml") != 0 || strcmp(path, DEFAULT_BASELINE) != 0))
        buffer_printf(text, "to compare with it, name it under baseline: in %s\n", config);
}

static void show(const char *path, json_t *rows, const json_t *result,
                 const struct arguments *arguments)
{
    json_t *document = json_pack("{s:O}", "cases", rows);
    json_set_text(document, "baseline", path);
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        size_t runs = (size_t)json_number(row, "runs");
        buffer_printf(&text, "%s: %s; %zu run%s stored\n", json_text(row, "id"),
                      json_text(row, "outcome"), runs, plural(runs));
        if (json_has(row, "because"))
            buffer_printf(&text, "  %s\n", json_text(row, "because"));
    }
    buffer_printf(&text, "wrote %s\n", path);
    add_how_to_use(&text, path, result);
    print_as_asked(arguments, document, &text);
    json_decref(document);
}

static bool check_progress(const json_t *rows, bool has_changed, const char *given,
                           struct error *error)
{
    const json_t *refused = json_find(rows, "outcome", "run left out");
    if (!has_changed && refused)
        return fail_input(error, "nothing was stored: %s: %s", json_text(refused, "id"),
                          json_text(refused, "because"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!json_text_is(json_array_get(rows, i), "outcome", "skipped"))
            return true;
    }
    return fail_input(error, "'%s' has no measured case to accept; mend its errors and run again",
                      given);
}

static void update(const char *path, const json_t *result, const struct arguments *arguments,
                   struct error *error)
{
    json_t *baseline = path_is_vacant(path) ? baseline_new() : baseline_read(path, error);
    if (!baseline)
        return;
    json_t *before = json_deep_copy(baseline),
           *rows = accept_cases(baseline, result, arguments_flag(arguments, "replace"));
    if (check_progress(rows, !json_equal(before, baseline), arguments->words.items[0], error) &&
        baseline_write(path, baseline, error))
        show(path, rows, result, arguments);
    json_decref(rows);
    json_decref(before);
    json_decref(baseline);
}

static enum exit_status accept_result(const struct arguments *arguments, struct error *error)
{
    json_t *result = saved_result_read(arguments->words.items[0], error);
    char *path = choose_path(arguments, result);
    struct lock turn = {0};
    if (result && lock_wait_for_file(&turn, path, error))
        update(path, result, arguments, error);
    lock_release(&turn);
    free(path);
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
            {"replace", NULL, "Drop the runs stored for these cases: this run is their new level."},
            {"json", NULL, "Print what was stored as JSON."},
            {0},
        },
    .most_words = 1,
    .run = accept_result,
};
