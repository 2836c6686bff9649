#include "workflow/out_folder.h"

#include "base/file.h"
#include "base/json_path.h"
#include "base/new_file.h"
#include "base/progress.h"
#include "records/folder_owner.h"
#include "records/manifest.h"
#include "records/result_file.h"
#include "records/run_folder.h"
#include "reports/report.h"
#include "workflow/replaceable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#define FULLER_RESULT "result.fuller.json"

enum { RESULT, VIEWS, FIRST_RENDERING };

/* Each is a record's file, or else has a reporter. */
static const struct report {
    enum output_kind kind;
    const struct reporter *reporter;
    const char *file_name;
    void (*print)(FILE *out, const struct result *result);
} reports[OUT_FOLDER_REPORTS] = {
    {OUTPUT_RESULT, .file_name = RESULT_FILE, .print = result_print},
    {OUTPUT_VIEWS, .file_name = VIEWS_FILE, .print = result_print_views},
    {OUTPUT_JUNIT, .reporter = &junit_reporter},
    {OUTPUT_SUMMARY, .reporter = &markdown_reporter},
    {OUTPUT_REPORT_PAGE, .reporter = &html_reporter},
};

static char *report_path(const struct out_folder *out, size_t report)
{
    const struct reporter *reporter = reports[report].reporter;
    return path_join(out->path, reporter ? reporter->file_name : reports[report].file_name);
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
                      out->path, owner, out->command);
}

static bool check_owner_of_run(const struct out_folder *out, struct error *error)
{
    struct error unreadable = {0};
    struct manifest manifest = {0};
    bool is_own = manifest_read(out->path, &manifest, &unreadable) ||
                  fail_input(error, "%s, so the folder is left as it is; choose another --out",
                             unreadable.message);
    /* A run.json need not name its command. */
    if (is_own && manifest.command)
        is_own = same_text(manifest.command, out->command) || refuse(out, manifest.command, error);
    else if (is_own)
        is_own = (out->holds_a_run && !same_text(out->command, "calibrate")) ||
                 refuse(out, "run", error);
    manifest_release(&manifest);
    return is_own;
}

static bool check_owner_of_reports(const struct out_folder *out, struct error *error)
{
    char *path = path_join(out->path, OWNER_FILE), *owner = folder_owner_read(out->path);
    bool has_result = holds(out, RESULT_FILE) || holds(out, EARLIER_RESULT_FILE), is_own = true;
    if (holds(out, OWNER_FILE) && !owner)
        is_own = fail_input(
            error, "'%s' was not written by perfgate; move it, or choose another --out", path);
    else if (has_result && owner)
        is_own = same_text(owner, out->command) || refuse(out, owner, error);
    /* A whole set of reports may have lost its hidden file on the way. A result alone was saved. */
    else if (has_result && (out->holds_a_run || !holds(out, VIEWS_FILE)))
        is_own = fail_input(error,
                            "'%s' holds a result that 'perfgate %s' did not write there; move it, "
                            "or choose another --out",
                            out->path, out->command);
    free(owner);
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
        are_own = replaceable_check(&out->inputs, path, reports[i].kind, error);
        free(path);
    }
    char *earlier = aside_path(out, EARLIER_RESULT_FILE);
    are_own = are_own && (out->renders_its_result ||
                          replaceable_check(&out->inputs, earlier, OUTPUT_RESULT, error));
    char *fuller = aside_path(out, FULLER_RESULT);
    are_own = are_own &&
              (!out->holds_a_run || replaceable_check(&out->inputs, fuller, OUTPUT_RESULT, error));
    free(earlier);
    free(fuller);
    return are_own;
}

static bool check_folder(const struct out_folder *out, struct error *error)
{
    if (is_in_place(out))
        return check_files(out, error);
    if (is_among_inputs(&out->inputs, out->path))
        return fail_input(error, "--out would replace '%s', which is an input; choose another",
                          out->path);
    if (holds(out, MANIFEST_FILE))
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
    char *earlier = aside_path(out, EARLIER_RESULT_FILE);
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
            retired &= i == RESULT ? set_aside(out, path, EARLIER_RESULT_FILE, error)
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

void out_folder_name(const struct out_folder *out, struct run_origin *run)
{
    char *place = path_resolved(out->path);
    if (place)
        set_path(&run->run_folder, place);
    free(place);
}

static bool print_to_file(const struct report *report, const char *path, const struct stat *old,
                          const struct result *result, struct error *error)
{
    struct new_file file;
    bool written = new_file_open(&file, path, error);
    if (written) {
        new_file_take_mode(&file, old);
        FILE *stream = fdopen(fcntl(file.descriptor, F_DUPFD_CLOEXEC, 0), "w");
        if (stream)
            report->print(stream, result);
        written = stream && !ferror(stream);
        written = (stream && fclose(stream) == 0 && written) || fail_to_write(path, errno, error);
    }
    written = written && new_file_keep(&file, error);
    new_file_release(&file);
    return written;
}

static bool render_to_file(const struct report *report, const char *path, const struct stat *old,
                           const struct result *result, struct error *error)
{
    struct buffer text = {0};
    report->reporter->render(&text, result);
    bool written = file_write_after(path, old, buffer_span(&text), error);
    buffer_release(&text);
    return written;
}

static bool write_report(const struct out_folder *out, size_t index, const struct result *result,
                         struct error *error)
{
    const struct report *report = &reports[index];
    char *path = report_path(out, index);
    progress_status("writing %s", path_name(path));
    /* A workload may have put a file there since the claim. */
    bool written = replaceable_check_content(path, report->kind, error) &&
                   (report->print ? print_to_file : render_to_file)(
                       report, path, &out->removed[index], result, error);
    free(path);
    return written;
}

bool out_folder_write(struct out_folder *out, const struct result *result, struct error *error)
{
    if (!out_folder_create(out, error) || (out->judges_its_run && !retire_reports(out, error)))
        return false;
    bool written =
        out->holds_a_run || is_in_place(out) || folder_owner_write(out->path, out->command, error);
    for (size_t i = first_written(out); i < COUNT_OF(reports); i++)
        written &= write_report(out, i, result, error);
    char *earlier = aside_path(out, EARLIER_RESULT_FILE);
    written = written && (out->renders_its_result || file_remove(earlier, error));
    free(earlier);
    return written;
}

void out_folder_release(struct out_folder *out)
{
    lock_release(&out->lock);
    strings_release(&out->inputs);
}
