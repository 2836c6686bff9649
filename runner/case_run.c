#include "runner/case_run.h"

#include "base/file.h"
#include "base/git.h"
#include "base/interrupt.h"
#include "base/secrets.h"
#include "runner/sources/model_folder.h"

#include <stdlib.h>

bool case_run_load(struct case_run *run, struct launch *launch, struct error *error)
{
    bool loaded = launch_load(launch, error);

    json_t *environment = run->record.environment;
    json_copy_member(environment, launch->facts, "cpus");
    if (json_has(launch->facts, "usable_cpus"))
        json_set_real(environment, "usable_cpus",
                      strtod(json_text(launch->facts, "usable_cpus"), NULL));
    return loaded;
}

void case_run_save_log(struct case_run *run, enum side side, enum side_file file,
                       const struct launch *launch)
{
    struct buffer text = {0};
    struct error error = {0};
    launch_log_text(&launch->log, &text);
    buffer_add(&text, launch->logcat.data, MIN(launch->logcat.length, MIB / 2));
    secrets_redact(&text);
    char *path = side_file_path(run->folder, side, file);
    if (!file_write(path, buffer_span(&text), &error))
        set_text(&run->record.entry.error, error.message);
    free(path);
    buffer_release(&text);
}

bool case_run_blame(enum side side, struct error *error)
{
    return side == SIDE_OLD && !interrupted() && error_add_place(error, OLD_SIDE_PLACE);
}

/* For the reports, so it is no part of the fingerprint. */
static void locate_model(const char *given, struct model_file *model)
{
    char *path = path_resolved(given);
    if (!path)
        return;
    char *folder = path_parent(path);
    /* Whole paths would tell a pull request's readers how the machine is laid out. */
    if (*path_from_here(path) != '/')
        set_text(&model->path, path_from_here(path));
    else
        set_format(&model->path, "%s/%s", path_name(folder), path_name(path));
    const char *const *status =
        GIT_WORDS("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-uall",
                  "--ignored", "--", model_is_folder(given) ? "." : path_name(path));
    char *changes = git_ask(folder, status, NULL);
    if (changes && !*changes)
        model->commit = git_commit_of(folder, "HEAD", &(struct error){0});
    free(changes);
    free(folder);
    free(path);
}

void case_run_describe_workloads(struct case_run *run)
{
    for (enum side side = 0; side < SIDE_COUNT && run->workloads[side].description; side++) {
        struct workload_description **described = &run->record.workloads[side];
        record_free(&workload_description_record, *described);
        *described = xcalloc(1, sizeof **described);
        const struct workload *workload = &run->workloads[side];
        record_from_json(&workload_description_record, workload->description, *described,
                         &(struct error){0});
        const char *path = json_string_value(json_at(workload->side, "model.path"));
        if (path && !json_has(workload->side, "git"))
            locate_model(path, &(*described)->model);
        /* By its kind, so that evidence which fails to come is missed. */
        bool *promised = (*described)->gives.from;
        promised[FROM_TIMINGS] = !workload->runtime->runs_nothing;
        promised[FROM_MEMORY] = promised[FROM_TIMINGS] && !workload->run_without_probe;
        promised[FROM_OPERATORS] = workload->runtime->stays_loaded;
        promised[FROM_OUTPUTS] = workload->runtime->stays_loaded;
        promised[FROM_TOKENS] = workload->runtime->runs_language_models;
    }
}
