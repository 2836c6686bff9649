#include "workflow/run_baseline.h"

#include "base/file.h"
#include "base/json_path.h"
#include "base/sha256.h"
#include "records/run_folder.h"
#include "workflow/default_baseline.h"

#include <stdlib.h>

void run_baseline_free(struct baseline *baseline)
{
    record_free(baseline_document.record, baseline);
}

static struct baseline *missing_at(const char *path)
{
    struct baseline *baseline = xcalloc(1, sizeof *baseline);
    set_text(&baseline->missing, path);
    return baseline;
}

static struct baseline *read_file(const char *path, struct error *error)
{
    struct baseline *baseline = xcalloc(1, sizeof *baseline);
    if (baseline_read(path, baseline, error))
        return baseline;
    run_baseline_free(baseline);
    return NULL;
}

char *run_baseline_find(const char *config)
{
    const char *name = path_name(config), *dot = strrchr(name, '.');
    char *beside =
             xprintf("%.*s.baseline.json", (int)(dot ? (size_t)(dot - name) : strlen(name)), name),
         *folder = path_parent(config), *absolute = path_absolute(folder),
         *path = path_join(absolute, beside);
    free(beside);
    free(folder);
    free(absolute);
    if (file_exists(path) && strcmp(path_name(path), DEFAULT_BASELINE) != 0)
        return path;
    free(path);
    return default_baseline_find(config);
}

/* NULL for none. */
static char *configured_path(const struct config *config)
{
    if (*json_text(config->root, "baseline"))
        return xstrdup(json_text(config->root, "baseline"));
    return config->root ? run_baseline_find(config->source) : NULL;
}

static bool is_found_by_default(const char *path, const struct config *config)
{
    return !*json_text(config->root, "baseline") && strcmp(path_name(path), DEFAULT_BASELINE) == 0;
}

struct baseline *run_baseline_read(const char *given, const struct config *config,
                                   struct error *error)
{
    char *configured = given ? NULL : configured_path(config);
    if (!configured)
        return given ? read_file(given, error) : NULL;
    const char *path = path_from_here(configured);
    struct baseline *baseline = path_is_vacant(path) ? missing_at(path) : read_file(path, error);
    if (baseline && is_found_by_default(path, config))
        default_baseline_narrow(path, config->source, baseline);
    free(configured);
    return baseline;
}

void run_baseline_name(struct run_origin *run, const char *given, const struct config *config)
{
    char *named = given ? xstrdup(given) : configured_path(config);
    if (!named)
        return;
    char *path = path_absolute(named);
    set_path(&run->baseline, path);
    const char *in_config = given ? NULL : path_within(config->folder, path);
    /* One in the working folder has no place by the config, to be found in another checkout. */
    bool is_elsewhere = in_config && *in_config == '/' && is_found_by_default(path, config);
    set_path(&run->baseline_in_config, is_elsewhere ? NULL : in_config);
    free(path);
    free(named);
}

/* Of the content and not the bytes, which a checkout with other line endings changes. */
static struct sha256 digest_of(const struct baseline *baseline)
{
    json_t *document = document_to_json(&baseline_document, baseline);
    char *text = json_dumps(document, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(12));
    struct sha256 digest = sha256_of(span_of(or_empty(text)));
    free(text);
    json_decref(document);
    return digest;
}

static bool exists(const struct baseline *baseline)
{
    return baseline && !baseline->missing;
}

void run_baseline_note(struct manifest *manifest, const struct baseline *baseline)
{
    set_text(&manifest->baseline_kept, exists(baseline) ? digest_of(baseline).hex : NULL);
    set_text(&manifest->baseline_missing, baseline ? baseline->missing : NULL);
}

bool run_baseline_check_copy(const char *folder, const struct manifest *manifest,
                             struct error *error)
{
    char *copy = path_join(folder, BASELINE_COPY_FILE);
    bool was_kept =
        manifest->baseline_kept || (manifest->run.baseline && !manifest->baseline_missing);
    bool is_own = was_kept || !file_exists(copy) ||
                  fail_input(error,
                             "'%s' was not written by a run, and this run would replace it with a "
                             "copy of its baseline; move it, or choose another --out",
                             copy);
    free(copy);
    return is_own;
}

bool run_baseline_keep(const char *folder, const struct baseline *baseline, struct error *error)
{
    char *copy = path_join(folder, BASELINE_COPY_FILE);
    bool kept = exists(baseline) ? document_write(&baseline_document, copy, baseline, error)
                                 : file_remove(copy, error);
    free(copy);
    return kept;
}

static struct baseline *read_kept(const char *copy, const char *digest, struct error *error)
{
    struct baseline *baseline = read_file(copy, &(struct error){0});
    if (baseline && strcmp(digest_of(baseline).hex, digest) == 0)
        return baseline;
    fail_system(error,
                "'%s', the run's copy of its baseline, is %s; restore it, or judge the run with "
                "'perfgate analyze --baseline FILE'",
                copy, path_is_vacant(copy) ? "gone" : "damaged");
    run_baseline_free(baseline);
    return NULL;
}

struct baseline *run_baseline_restore(const char *folder, const struct manifest *manifest,
                                      struct error *error)
{
    char *copy = path_join(folder, BASELINE_COPY_FILE);
    struct baseline *baseline = NULL;
    if (manifest->baseline_kept)
        baseline = read_kept(copy, manifest->baseline_kept, error);
    else if (manifest->baseline_missing)
        baseline = missing_at(manifest->baseline_missing);
    else if (!path_is_vacant(copy))
        baseline = read_file(copy, error);
    else if (manifest->run.baseline)
        baseline = missing_at(manifest->run.baseline);
    free(copy);
    return baseline;
}
