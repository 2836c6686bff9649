#include "workflow/accept.h"

#include "base/file.h"
#include "base/json_path.h"
#include "base/lock.h"
#include "records/result_file.h"
#include "workflow/default_baseline.h"
#include "workflow/run_baseline.h"

#include <stdlib.h>

static const char *const acceptance_names[] = {[ACCEPT_SKIPPED] = "skipped",
                                               [ACCEPT_ALREADY_HELD] = "already held",
                                               [ACCEPT_ADDED_RUN] = "run added",
                                               [ACCEPT_STARTED_ANEW] = "started anew",
                                               [ACCEPT_DISTURBED] = "timings left out",
                                               [ACCEPT_DISAGREES] = "run left out",
                                               NULL};

static const struct field case_fields[] = {
    {FIELD(accepted_case, id)},
    {CHOICE(accepted_case, outcome, acceptance_names), .presence = ALWAYS},
    {FIELD(accepted_case, runs), .presence = ALWAYS},
    {FIELD(accepted_case, because)},
    {0},
};
static const struct record_type case_record = {RECORD(accepted_case, case_fields)};

static const struct field run_fields[] = {
    {NESTED(accepted_run, cases, FIELD_LIST, case_record)},
    {FIELD(accepted_run, baseline)},
    {0},
};

static void release_hint(void *record)
{
    free(((struct accepted_run *)record)->blind_config);
}

const struct record_type accepted_run_record = {RECORD(accepted_run, run_fields),
                                                .release_more = release_hint};

static bool is_where_it_was_written(const char *given, const struct run_origin *run)
{
    char *written = path_from_text(run->run_folder),
         *folder = folder_exists(given) ? xstrdup(given) : path_parent(given),
         *found = path_resolved(folder);
    bool is_there = found && strcmp(found, written) == 0;
    free(written);
    free(folder);
    free(found);
    return is_there;
}

/* This checkout's copy of the run's config, by a relative path; or NULL. */
static char *config_here(const struct run_origin *run)
{
    char *typed = path_from_text(run->config), *tracked = path_from_text(run->config_in_repository),
         *found = NULL;
    const char *const configs[] = {typed, tracked, path_name(typed)};
    for (size_t i = 0; i < COUNT_OF(configs) && !found; i++) {
        if (*configs[i] != '/' && file_exists(configs[i]))
            found = xstrdup(configs[i]);
    }
    free(typed);
    free(tracked);
    return found;
}

/* The baseline that this copy names, or NULL. */
static char *beside_config_here(const struct run_origin *run)
{
    char *config = config_here(run), *named = path_from_text(run->baseline_in_config),
         *folder = config && *named ? path_parent(config) : NULL,
         *path = folder ? path_join(folder, named) : NULL;
    free(config);
    free(named);
    free(folder);
    return path;
}

/* A result may have been copied from another checkout, whose baseline is not ours to write. */
static char *choose_path(const char *given, const struct run_origin *run)
{
    char *recorded = path_from_text(run->baseline);
    bool is_ours = *recorded && is_where_it_was_written(given, run);
    char *path = is_ours ? NULL : beside_config_here(run);
    is_ours |= *recorded && *path_from_here(recorded) != '/';
    if (!path)
        path = xstrdup(is_ours ? path_from_here(recorded) : DEFAULT_BASELINE);
    free(recorded);
    return path;
}

/* The run's own config or, for a copied result, this checkout's; or NULL. */
static char *find_config(const char *given, const struct run_origin *run)
{
    char *typed = path_from_text(run->config);
    if (file_exists(typed) && is_where_it_was_written(given, run))
        return typed;
    free(typed);
    return config_here(run);
}

struct acceptor {
    const struct accept_options *options;
    const struct result *result;
    const char *path, *config; /* the second may be NULL */
    struct baseline baseline;
};

static struct accepted_case accept_case(struct acceptor *acceptor, const struct case_result *judged)
{
    const char *id = or_empty(judged->entry.id);
    struct baseline_entry *before = baseline_entry(&acceptor->baseline, id);
    /* They outlive an entry that starts anew. */
    string_list configs = before ? before->configs : (string_list){0};
    bool was_stored = before != NULL;
    if (before)
        before->configs = (string_list){0};

    struct buffer why = {0};
    struct accepted_case row = {.id = xstrdup(id),
                                .outcome = baseline_accept(&acceptor->baseline, judged,
                                                           &acceptor->result->run,
                                                           acceptor->options->replace, &why)};
    set_text(&row.because, why.length > 0 ? why.data : NULL);
    buffer_release(&why);
    const struct baseline_entry *stored =
        baseline_entry_for(&acceptor->baseline, id, judged->environment);
    row.runs = stored ? stored->runs.count : 0;
    if (acceptor->config && row.outcome != ACCEPT_SKIPPED &&
        strcmp(path_name(acceptor->path), DEFAULT_BASELINE) == 0)
        default_baseline_claim(acceptor->path, acceptor->config, was_stored, &configs);
    if (stored)
        baseline_entry(&acceptor->baseline, id)->configs = configs;
    else
        strings_release(&configs);
    return row;
}

static bool check_progress(const struct accepted_run *accepted, bool has_changed, const char *given,
                           struct error *error)
{
    bool has_measured = false;
    for (size_t i = 0; i < accepted->cases.count; i++) {
        const struct accepted_case *row = &accepted->cases.items[i];
        if (!has_changed && row->outcome == ACCEPT_DISAGREES)
            return fail_input(error, "nothing was stored: %s: %s", row->id, or_empty(row->because));
        has_measured |= row->outcome != ACCEPT_SKIPPED;
    }
    return has_measured ||
           fail_input(error, "'%s' has no measured case to accept; fix its errors and run again",
                      given);
}

static bool update(struct acceptor *acceptor, struct accepted_run *accepted, struct error *error)
{
    struct baseline *baseline = &acceptor->baseline;
    if (!path_is_vacant(acceptor->path) && !baseline_read(acceptor->path, baseline, error))
        return false;
    json_t *stored = document_to_json(&baseline_document, baseline),
           *before = json_deep_copy(stored);
    json_decref(stored);
    for (size_t i = 0; i < acceptor->result->cases.count; i++)
        *vector_push(&accepted->cases) = accept_case(acceptor, &acceptor->result->cases.items[i]);
    json_t *after = document_to_json(&baseline_document, baseline);
    bool has_changed = !json_equal(before, after);
    json_decref(before);
    json_decref(after);
    return check_progress(accepted, has_changed, acceptor->options->result, error) &&
           baseline_write(acceptor->path, baseline, error);
}

static bool is_found_by_config(const struct acceptor *acceptor)
{
    const char *named = acceptor->result->run.baseline_in_config;
    if (named)
        return strcmp(path_name(named), path_name(acceptor->path)) == 0;
    char *found = acceptor->config ? run_baseline_find(acceptor->config) : NULL,
         *resolved = found ? path_resolved(found) : NULL, *written = path_resolved(acceptor->path);
    bool is_found = resolved && same_text(resolved, written);
    free(found);
    free(resolved);
    free(written);
    return is_found;
}

bool accept_run(const struct accept_options *options, struct accepted_run *accepted,
                struct error *error)
{
    struct result result = {0};
    if (result_read(options->result, &result, error)) {
        char *path = options->baseline ? xstrdup(options->baseline)
                                       : choose_path(options->result, &result.run),
             *config = find_config(options->result, &result.run);
        struct acceptor acceptor = {
            .options = options, .result = &result, .path = path, .config = config};
        struct lock turn = {0};
        accepted->baseline = path;
        if (lock_wait_for_file(&turn, path, error) && update(&acceptor, accepted, error) &&
            !is_found_by_config(&acceptor))
            set_text(&accepted->blind_config, result.run.config);
        lock_release(&turn);
        baseline_release(&acceptor.baseline);
        free(config);
    }
    result_release(&result);
    return !error->kind;
}
