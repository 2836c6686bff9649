#include "cli/run_baseline.h"

#include "analyzers/cases/measured.h"
#include "analyzers/gate/baseline.h"
#include "base/file.h"
#include "base/json_path.h"
#include "base/sha256.h"

#include <stdlib.h>

static json_t *stand_in(const char *path)
{
    json_t *baseline = json_object();
    json_set_text(baseline, "missing", path);
    return baseline;
}

/* The config's own, or else NAME.baseline.json beside NAME.yaml if it exists. NULL for none. */
static char *configured_path(const struct config *config)
{
    if (*json_text(config->root, "baseline"))
        return xstrdup(json_text(config->root, "baseline"));
    if (!config->root)
        return NULL;
    const char *name = path_name(config->source), *dot = strrchr(name, '.');
    char *beside =
             xprintf("%.*s.baseline.json", (int)(dot ? (size_t)(dot - name) : strlen(name)), name),
         *path = path_join(config->folder, beside);
    free(beside);
    if (file_exists(path))
        return path;
    free(path);
    return NULL;
}

json_t *run_baseline_read(const struct arguments *arguments, const struct config *config,
                          struct error *error)
{
    const char *given = arguments_flag(arguments, "baseline");
    char *configured = given ? NULL : configured_path(config);
    if (!configured)
        return given ? baseline_read(given, error) : NULL;
    const char *path = path_from_here(configured);
    json_t *baseline = path_is_vacant(path) ? stand_in(path) : baseline_read(path, error);
    free(configured);
    return baseline;
}

char *run_baseline_path(const struct arguments *arguments, const struct config *config)
{
    const char *given = arguments_flag(arguments, "baseline");
    char *path = given ? xstrdup(given) : configured_path(config),
         *absolute = path ? path_absolute(path) : NULL;
    free(path);
    return absolute;
}

void run_baseline_name(json_t *document, const struct arguments *arguments,
                       const struct config *config)
{
    char *path = run_baseline_path(arguments, config);
    if (!path)
        return;
    json_set_path(document, "baseline", path);
    if (arguments_flag(arguments, "baseline"))
        json_object_del(document, "baseline_in_config");
    else
        json_set_path(document, "baseline_in_config", path_within(config->folder, path));
    free(path);
}

/* Of the content and not the bytes, which a checkout with other line endings changes. */
static struct sha256 digest_of(const json_t *baseline)
{
    char *text = json_dumps(baseline, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(12));
    struct sha256 digest = sha256_of(span_of(text ? text : ""));
    free(text);
    return digest;
}

void run_baseline_note(json_t *manifest, const json_t *baseline)
{
    json_object_del(manifest, "baseline_missing");
    json_object_del(manifest, "baseline_kept");
    if (json_has(baseline, "cases"))
        json_object_set_new(manifest, "baseline_kept", json_string(digest_of(baseline).hex));
    else
        json_object_set(manifest, "baseline_missing", json_object_get(baseline, "missing"));
}

bool run_baseline_check_copy(const char *folder, const json_t *manifest, struct error *error)
{
    char *copy = path_join(folder, RUN_BASELINE_COPY);
    bool was_kept = json_has(manifest, "baseline_kept") ||
                    (json_has(manifest, "baseline") && !json_has(manifest, "baseline_missing"));
    bool is_own = was_kept || !file_exists(copy) ||
                  fail_input(error,
                             "'%s' is no run's copy of its baseline, so it is not replaced; move "
                             "it, or choose another --out",
                             copy);
    free(copy);
    return is_own;
}

bool run_baseline_keep(const char *folder, const json_t *baseline, struct error *error)
{
    char *copy = path_join(folder, RUN_BASELINE_COPY);
    bool kept = json_has(baseline, "cases") ? json_write_file(copy, baseline, error)
                                            : file_remove(copy, error);
    free(copy);
    return kept;
}

static json_t *read_kept(const char *copy, const char *digest, struct error *error)
{
    json_t *baseline = baseline_read(copy, &(struct error){0});
    if (baseline && strcmp(digest_of(baseline).hex, digest) == 0)
        return baseline;
    fail_system(error,
                "'%s', the run's copy of its baseline, is %s; restore it, or judge the run with "
                "'perfgate analyze --baseline FILE'",
                copy, path_is_vacant(copy) ? "gone" : "damaged");
    json_decref(baseline);
    return NULL;
}

json_t *run_baseline_restore(const char *folder, const json_t *manifest, struct error *error)
{
    char *copy = path_join(folder, RUN_BASELINE_COPY);
    json_t *baseline = NULL;
    if (json_has(manifest, "baseline_kept"))
        baseline = read_kept(copy, json_text(manifest, "baseline_kept"), error);
    else if (json_has(manifest, "baseline_missing"))
        baseline = stand_in(json_text(manifest, "baseline_missing"));
    else if (!path_is_vacant(copy))
        baseline = baseline_read(copy, error);
    else if (json_has(manifest, "baseline"))
        baseline = stand_in(json_text(manifest, "baseline"));
    free(copy);
    return baseline;
}
