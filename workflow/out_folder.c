#include "cli/out_folder.h"

#include "analyzers/cases/measured.h"
#include "base/file.h"
#include "base/json_path.h"
#include "base/progress.h"
#include "cli/own_output.h"
#include "reports/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Names the command of a folder with no run.json. The reports are the same whoever wrote them. */
#define OWNER_FILE ".perfgate.json"
#define FULLER_RESULT "result.fuller.json"

enum { RESULT, VIEWS, FIRST_RENDERING };

static const struct {
    const struct reporter *reporter;
    enum output_kind kind;
} reports[OUT_FOLDER_REPORTS] = {
    {&result_reporter, OUTPUT_RESULT},    {&views_reporter, OUTPUT_VIEWS},
    {&junit_reporter, OUTPUT_JUNIT},      {&markdown_reporter, OUTPUT_SUMMARY},
    {&html_reporter, OUTPUT_REPORT_PAGE},
};

static char *report_path(const struct out_folder *out, size_t report)
{
    return path_join(out->path, reports[report].reporter->file_name);
}

static size_t first_written(const struct out_folder *out)
{
    return out->renders_its_result ? FIRST_RENDERING : RESULT;
}

/* Beside the file that result.json leads to, since a link may lead to another file system. */
static char *aside_path(const struct out_folder *out, const char *name)
{
    char *result = report_path(out, RESULT), *target = path_followed(result);
    size_t stem = strlen(target) - (span_ends_with(span_of(target), ".json") ? strlen(".json") : 0);
    char *aside = xprintf("%.*s%s", (int)stem, target, strchr(name, '.'));
    free(result);
    free(target);
    return aside;
}

static bool holds(const struct out_folder *out, const char *name)
{
    char *path = path_join(out->path, name);
    bool is_there = file_exists(path) && !path_is_stream(path);
    free(path);
    return is_there;
}

static bool refuse(const struct out_folder *out, const char *owner, struct error *error)
{
    return fail_input(error,
                      "'%s' holds the output of 'perfgate %s', which 'perfgate %s' does not "
                      "replace; choose another --out",
                      out->path, owner, out->arguments->command->name);
}

static bool check_owner_of_run(const struct out_folder *out, struct error *error)
{
    struct error unreadable = {0};
    json_t *manifest = run_folder_read_manifest(out->path, &unreadable);
    if (!manifest)
        return fail_input(error, "%s, so the folder is left as it is; choose another --out",
                          unreadable.message);
    /* A run.json need not name its command. */
    bool is_named = json_has(manifest, "command");
    bool is_own = is_named ? json_text_is(manifest, "command", out->arguments->command->name)
                           : out->holds_a_run && out->arguments->command != &calibrate_command;
    is_own = is_own || refuse(out, is_named ? json_text(manifest, "command") : "run", error);
    json_decref(manifest);
    return is_own;
}

static bool check_owner_of_reports(const struct out_folder *out, struct error *error)
{
    char *path = path_join(out->path, OWNER_FILE);
    json_t *owner = json_read_file(path, &(struct error){0});
    bool has_result = holds(out, "result.json") || holds(out, EARLIER_RESULT), is_own = true;
    if (holds(out, OWNER_FILE) && !json_has(owner, "command"))
        is_own =
            fail_input(error, "'%s' is not perfgate's; move it, or choose another --out", path);
    else if (has_result && owner)
        is_own = json_text_is(owner, "command", out->arguments->command->name) ||
                 refuse(out, json_text(owner, "command"), error);
    /* A whole set of reports may have lost its hidden file on the way. A result alone was saved. */
    else if (has_result && (out->holds_a_run || !holds(out, "views.json")))
        is_own = fail_input(error,
                            "'%s' holds a result that 'perfgate %s' did not write there; move it, "
                            "or choose another --out",
                            out->path, out->arguments->command->name);
    json_decref(owner);
    free(path);
    return is_own;
}

static bool is_in_place(const struct out_folder *out)
{
    return out->judges_its_run || out->renders_its_result;
}

static bool check_files(const struct out_folder *out, struct error *error)
{
    bool are_own = true;
    for (size_t i = first_written(out); i < COUNT_OF(reports) && are_own; i++) {
        char *path = report_path(out, i);
        are_own = own_output_check(out->arguments, path, reports[i].kind, error);
        free(path);
    }
    char *earlier = aside_path(out, EARLIER_RESULT);
    are_own = are_own && (out->renders_its_result ||
                          own_output_check(out->arguments, earlier, OUTPUT_RESULT, error));
    char *fuller = aside_path(out, FULLER_RESULT);
    are_own = are_own &&
              (!out->holds_a_run || own_output_check(out->arguments, fuller, OUTPUT_RESULT, error));
    free(earlier);
    free(fuller);
    return are_own;
}

static bool check_folder(const struct out_folder *out, struct error *error)
{
    if (is_in_place(out))
        return check_files(out, error);
    if (own_output_is_input(out->arguments, out->path))
        return fail_input(error, "--out would replace '%s', which is an input; choose another",
                          out->path);
    if (holds(out, "run.json"))
        return check_owner_of_run(out, error) && check_files(out, error);
    return check_files(out, error) && check_owner_of_reports(out, error);
}

static bool set_aside(const struct out_folder *out, const char *path, const char *name,
                      struct error *error)
{
    char *target = path_followed(path), *aside = aside_path(out, name);
    bool moved = rename(target, aside) == 0 ||
                 fail_system(error, "cannot move '%s' aside: %s; check the folder's permissions",
                             path, strerror(errno));
    free(target);
    free(aside);
    return moved;
}

bool out_folder_keep_fuller(const struct out_folder *out, struct error *error)
{
    char *earlier = aside_path(out, EARLIER_RESULT);
    bool kept = !file_exists(earlier) || set_aside(out, earlier, FULLER_RESULT, error);
    free(earlier);
    return kept;
}

bool out_folder_drop_fuller(const struct out_folder *out, struct error *error)
{
    char *fuller = aside_path(out, FULLER_RESULT);
    bool removed = file_remove(fuller, error);
    free(fuller);
    return removed;
}

/* From the result and its views, 'perfgate report' makes the others again. */
static bool retire_reports(struct out_folder *out, struct error *error)
{
    bool retired = true;
    for (size_t i = first_written(out); i < COUNT_OF(reports); i++) {
        char *path = report_path(out, i);
        if (i != VIEWS && file_exists(path) && !path_is_stream(path)) {
            stat(path, &out->removed[i]);
            retired &= i == RESULT ? set_aside(out, path, EARLIER_RESULT, error)
                                   : file_remove(path, error);
        }
        free(path);
    }
    return retired;
}

bool out_folder_claim(struct out_folder *out, struct error *error)
{
    if (!out->path || out->lock.is_held || !folder_exists(out->path))
        return true;
    /* What a command reads in place stays until there is something to put there. */
    bool claimed = lock_folder(&out->lock, out->path, error) && check_folder(out, error) &&
                   (is_in_place(out) || retire_reports(out, error));
    if (!claimed)
        lock_release(&out->lock);
    return claimed;
}

bool out_folder_create(struct out_folder *out, struct error *error)
{
    return folder_create(out->path, error) && out_folder_claim(out, error);
}

void out_folder_name(const struct out_folder *out, json_t *document)
{
    char *place = path_resolved(out->path);
    if (place)
        json_set_path(document, "run_folder", place);
    free(place);
}

static bool write_owner(const struct out_folder *out, struct error *error)
{
    char *path = path_join(out->path, OWNER_FILE);
    json_t *owner = json_pack("{s:s}", "command", out->arguments->command->name);
    bool written = json_write_file(path, owner, error);
    json_decref(owner);
    free(path);
    return written;
}

static bool write_report(const struct out_folder *out, size_t report, const json_t *result,
                         struct error *error)
{
    struct buffer text = {0};
    progress_status("writing %s", reports[report].reporter->file_name);
    reports[report].reporter->render(&text, result);
    char *path = report_path(out, report);
    /* A workload may have put a file there since the claim. */
    bool written =
        own_output_check_content(path, reports[report].kind, error) &&
        file_write_after(path, &out->removed[report], (struct span){text.data, text.length}, error);
    free(path);
    buffer_release(&text);
    return written;
}

bool out_folder_write(struct out_folder *out, const json_t *result, struct error *error)
{
    if (!out_folder_create(out, error) || (out->judges_its_run && !retire_reports(out, error)))
        return false;
    bool written = out->holds_a_run || is_in_place(out) || write_owner(out, error);
    for (size_t i = first_written(out); i < COUNT_OF(reports); i++)
        written &= write_report(out, i, result, error);
    char *earlier = aside_path(out, EARLIER_RESULT);
    written = written && (out->renders_its_result || file_remove(earlier, error));
    free(earlier);
    return written;
}

enum exit_status out_folder_conclude(struct out_folder *out, const json_t *result,
                                     struct error *error)
{
    bool written = out->path && out_folder_write(out, result, error);
    return print_result(result, written ? out->path : NULL, arguments_flag(out->arguments, "json"));
}

void out_folder_release(struct out_folder *out)
{
    lock_release(&out->lock);
}
