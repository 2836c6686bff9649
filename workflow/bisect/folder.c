#include "workflow/bisect/folder.h"

#include "base/file.h"
#include "base/progress.h"
#include "records/folder_owner.h"
#include "records/result_file.h"
#include "records/run_folder.h"
#include "reports/bisect/report.h"
#include "workflow/earlier_cases.h"
#include "workflow/out_folder.h"
#include "workflow/replaceable.h"

#include <stdlib.h>
#include <unistd.h>

static void render_json(struct buffer *out, const struct bisection *bisection)
{
    json_t *document = document_to_json(&bisection_document, bisection);
    json_add_document(out, document);
    json_decref(document);
}

/* The last says that the bisection finished. */
static const struct {
    const char *name;
    enum output_kind kind;
    void (*render)(struct buffer *out, const struct bisection *bisection);
} reports[] = {
    {"summary.md", OUTPUT_BISECTION_SUMMARY, bisect_render_markdown},
    {BISECT_PAGE, OUTPUT_BISECTION_PAGE, bisect_render_page},
    {BISECTION_FILE, OUTPUT_BISECTION, render_json},
};

static bool remove_from(const char *folder, const char *name, struct error *error)
{
    char *path = path_join(folder, name);
    bool removed = file_remove(path, error);
    free(path);
    return removed;
}

static bool check_folder(const struct bisect_request *request, struct error *error)
{
    const char *folder = request->folder;
    char *owner = folder_owner_read(folder);
    if (folder_has_file(folder, MANIFEST_FILE) || folder_has_file(folder, RESULT_FILE) ||
        (folder_has_file(folder, OWNER_FILE) && !same_text(owner, BISECT_COMMAND)))
        fail_input(error,
                   "'%s' holds the output of another command, which 'perfgate bisect' does not "
                   "replace; choose another --out",
                   folder);
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        char *path = path_join(folder, reports[i].name);
        replaceable_check(request->inputs, path, reports[i].kind, error);
        free(path);
    }
    free(owner);
    return !error->kind;
}

bool bisect_folder_claim(const struct bisect_request *request, struct lock *lock,
                         struct error *error)
{
    return lock->is_held || !folder_exists(request->folder) ||
           (lock_folder(lock, request->folder, error) && check_folder(request, error));
}

char *bisect_folder_of_run(size_t number)
{
    return xprintf("comparisons/%02zu", number);
}

/* Only what a run wrote there goes. */
static void drop_run(const char *path, struct error *error)
{
    static const char *const names[] = {VIEWS_FILE, EARLIER_RESULT_FILE, MANIFEST_FILE};
    struct out_folder out = {.command = BISECT_COMMAND, .path = path, .holds_a_run = true};
    struct manifest earlier = {0};
    if (manifest_read(path, &earlier, &(struct error){0}) && out_folder_claim(&out, error))
        earlier_cases_remove(path, &earlier, &(struct manifest){0}, false, error);
    for (size_t i = 0; i < COUNT_OF(names) && out.lock.is_held && !error->kind; i++)
        remove_from(path, names[i], error);
    char *cases = path_join(path, CASES_FOLDER);
    rmdir(cases);
    rmdir(path);
    free(cases);
    manifest_release(&earlier);
    out_folder_release(&out);
}

static bool drop_runs_after(const char *folder, size_t kept, struct error *error)
{
    for (bool is_there = true; is_there && !error->kind;) {
        char *name = bisect_folder_of_run(++kept), *path = path_join(folder, name);
        is_there = folder_exists(path);
        if (is_there)
            drop_run(path, error);
        free(path);
        free(name);
    }
    return !error->kind;
}

bool bisect_folder_start(const struct bisect_request *request, struct lock *lock,
                         struct error *error)
{
    const char *folder = request->folder;
    if (!folder_create(folder, error) || !bisect_folder_claim(request, lock, error))
        return false;
    bool starts_anew = folder_has_file(folder, BISECTION_FILE) && !request->keeps_finished;
    if (!starts_anew && folder_has_file(folder, OWNER_FILE))
        progress_note("resuming: the comparisons in %s are kept where nothing has changed", folder);
    if (starts_anew)
        drop_runs_after(folder, 0, error);
    for (size_t i = 0; i < COUNT_OF(reports) && !error->kind; i++)
        remove_from(folder, reports[i].name, error);
    return !error->kind && folder_owner_write(folder, BISECT_COMMAND, error);
}

bool bisect_folder_finish(const char *folder, const struct bisection *bisection,
                          struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        struct buffer text = {0};
        char *path = path_join(folder, reports[i].name);
        reports[i].render(&text, bisection);
        if (replaceable_check_content(path, reports[i].kind, error))
            file_write(path, buffer_span(&text), error);
        buffer_release(&text);
        free(path);
    }
    return drop_runs_after(folder, bisection->comparisons, error);
}
