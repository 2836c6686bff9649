#include "reports/versions.h"

#include "base/file.h"
#include "base/text.h"

struct formatted format_commit(const char *commit)
{
    struct formatted shown = {""};
    memcpy(shown.text, commit, MIN(strspn(commit, "0123456789abcdefABCDEF"), COMMIT_DIGITS));
    return shown;
}

/* A command's words may not be fit for a public comment. */
static const char *subject_of(const struct workload_description *workload)
{
    return workload->model.name ? workload->model.name
           : workload->package  ? workload->package
           : workload->command  ? "the command"
                                : "the recording";
}

static const char *commit_of(const struct result *result, const struct case_result *judged,
                             enum side side)
{
    const struct git_sides *git = &judged->entry.git;
    if (side == SIDE_NEW)
        return git->new ? git->new : result->run.commit;
    return git->old || !judged->against ? git->old : judged->against->workload.model.commit;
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
    if (!is_run && side == SIDE_OLD)
        return xprintf("the values stored in %s", path_name(result->run.baseline));
    const struct workload_description *new = &judged->side.workload,
                                      *old = judged->against ? &judged->against->workload : new,
                                      *own = side == SIDE_NEW ? new : old;
    struct buffer text = {0};
    buffer_add_text(&text, subject_of(own));
    const char *commit = commit_of(result, judged, side);
    if (commit)
        buffer_printf(&text, " at commit %s", format_commit(commit).text);
    if (commit && side == SIDE_NEW && !judged->entry.git.new &&
        result->run.uncommitted_changes == STATED_TRUE)
        buffer_add_text(&text, " plus uncommitted changes");
    add_differences(&text, own, own == new ? old : new);
    if (side == SIDE_OLD && judged->entry.unchanged)
        buffer_add_text(&text, " (identical, so not run)");
    return buffer_detach(&text);
}
