#include "reports/versions.h"

#include "base/file.h"
#include "base/text.h"

struct formatted format_commit(const char *commit)
{
    struct formatted shown = {""};
    memcpy(shown.text, commit, MIN(strspn(commit, "0123456789abcdefABCDEF"), COMMIT_DIGITS));
    return shown;
}

/* NULL for a trace. A command's words may not be fit for a public comment. */
static const char *subject_of(const struct workload_description *own,
                              const struct workload_description *other)
{
    if (own->model.path && other->model.path && same_text(own->model.name, other->model.name) &&
        !same_text(own->model.path, other->model.path))
        return own->model.path;
    return own->model.name ? own->model.name
           : own->package  ? own->package
           : own->command  ? "the command"
                           : NULL;
}

/* A revision stands for what it builds or downloads too. Any other model must be in its commit. */
static void add_commit(struct buffer *out, const struct run_origin *run,
                       const struct git_sides *git, const struct model_file *model, enum side side)
{
    const char *commit = side == SIDE_NEW ? git->new : git->old;
    commit = commit ? commit : model->commit;
    bool is_the_checkout = !commit && side == SIDE_NEW && (git->old || !model->name);
    commit = is_the_checkout ? run->commit : commit;
    if (commit)
        buffer_printf(out, " at commit %s%s", format_commit(commit).text,
                      is_the_checkout && run->uncommitted_changes == STATED_TRUE
                          ? " plus uncommitted changes"
                          : "");
}

static void add_differences(struct buffer *out, const struct workload_description *own,
                            const struct workload_description *other)
{
    bool is_other_release = !same_text(own->runtime, other->runtime) ||
                            !same_text(own->runtime_version, other->runtime_version);
    if (own->runtime && is_other_release)
        buffer_printf(out, ", on %s%s%s", own->runtime, own->runtime_version ? " " : "",
                      or_empty(own->runtime_version));
    else if (own->runtime && !same_text(own->library_sha256, other->library_sha256))
        buffer_printf(out, ", on its own build of %s", own->runtime);
    if (own->delegate && !same_text(own->delegate, other->delegate))
        buffer_printf(out, ", delegate %s", own->delegate);
    if (own->threads > 0 && own->threads != other->threads)
        buffer_printf(out, ", %zu thread%s", own->threads, plural(own->threads));
}

char *version_text(const struct result *result, const struct case_result *judged, enum side side)
{
    bool is_run = judged->against || judged->entry.unchanged;
    if (!is_run &&
        (!result->run.baseline || judged->not_compared || judged->verdict == VERDICT_ERROR))
        return NULL;
    const struct workload_description *new = &judged->side.workload,
                                      *old = judged->against ? &judged->against->workload : new,
                                      *own = side == SIDE_NEW ? new : old,
                                      *other = side == SIDE_NEW ? old : new;
    if (!subject_of(new, old) || !subject_of(old, new))
        return NULL;
    if (!is_run && side == SIDE_OLD)
        return xprintf("the values stored in %s", path_name(result->run.baseline));
    struct buffer text = {0};
    buffer_add_text(&text, subject_of(own, other));
    add_commit(&text, &result->run, &judged->entry.git, &own->model, side);
    add_differences(&text, own, other);
    if (side == SIDE_OLD && judged->entry.unchanged)
        buffer_add_text(&text, " (identical, so not run)");
    return buffer_detach(&text);
}
