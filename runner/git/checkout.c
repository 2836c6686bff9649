#include "runner/git/checkout.h"

#include "base/file.h"
#include "runner/home.h"
#include "runner/sources/code_files.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static const char *below_top(const struct checkout *checkout, const char *path)
{
    const char *below = path_within(checkout->top, path);
    return strcmp(path, checkout->top) == 0 ? "" : below != path ? below : NULL;
}

/* Takes over the path. */
static char *without_links(char *path)
{
    char *real = path_resolved(path);
    if (!real)
        return path;
    free(path);
    return real;
}

const char *checkout_keep(const struct checkout *checkout, char *text)
{
    if (!text)
        return NULL;
    if (!json_has(checkout->texts, text))
        json_object_set_new_nocheck(checkout->texts, text, json_string_nocheck(text));
    const char *kept = json_text(checkout->texts, text);
    free(text);
    return kept;
}

const char *checkout_path_of(const struct checkout *checkout, const char *name)
{
    return checkout_keep(checkout, path_join(checkout->top, name));
}

const char *checkout_name_of(const struct checkout *checkout, const char *path)
{
    if (!path)
        return NULL;
    char *here = xstrdup("/");
    for (struct span rest = span_of(path), step; span_take_field(&rest, '/', &step);) {
        if (step.length == 0 || span_is(step, "."))
            continue;
        if (span_is(step, "..") && is_link(here))
            here = without_links(here);
        char *name = span_copy(step),
             *next = span_is(step, "..") ? path_parent(here) : path_join(here, name);
        free(name);
        free(here);
        here = below_top(checkout, next) ? next : without_links(next);
    }
    return below_top(checkout, checkout_keep(checkout, here));
}

/* Each record is "TAG MODE OBJECT STAGE\tNAME". With any tag but H, git does not look at the file.
 */
static void read_index(struct checkout *checkout, const string_list *records)
{
    for (size_t i = 0; i < records->count; i++) {
        const char *record = records->items[i], *tab = strchr(record, '\t');
        if (!tab || tab - record < 4)
            continue;
        json_object_set_new_nocheck(checkout->tracked, tab + 1,
                                    json_stringn(record + 2, (size_t)(tab - record) - 4));
        if (*record != 'H' && !path_is_vacant(checkout_path_of(checkout, tab + 1)))
            json_object_set_new_nocheck(checkout->edited, tab + 1, json_true());
    }
}

static bool is_in_run_folder(const struct checkout *checkout, const char *name)
{
    const char *cases = strstr(name, "cases/");
    char *manifest = xprintf("%.*srun.json", (int)((cases ? cases : path_name(name)) - name), name);
    bool is_in = folder_has_file(checkout->top, manifest);
    free(manifest);
    return is_in;
}

/* An empty file is most often the log that this very run's output goes to. */
static bool is_litter(const struct checkout *checkout, const char *name, const char *cache)
{
    struct stat status;
    const char *path = checkout_path_of(checkout, name);
    bool is_empty = lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
    return (cache && path_within(cache, name) != name) || strstr(name, "__pycache__/") ||
           ((is_empty || is_in_run_folder(checkout, name)) && !code_is_file(path));
}

/* Each record is "XY NAME", where Y is a space if the file is as the index has it. */
static void read_status(struct checkout *checkout, const string_list *records)
{
    const char *cache = checkout_name_of(checkout, checkout_keep(checkout, home_cache_folder()));
    for (size_t i = 0; i < records->count; i++) {
        const char *record = records->items[i];
        if (strlen(record) > 3 && record[1] != ' ' &&
            (record[1] != '?' || !is_litter(checkout, record + 3, cache)))
            json_object_set_new_nocheck(checkout->edited, record + 3, json_true());
    }
}

bool checkout_open(struct checkout *checkout, const struct config *config, struct error *error)
{
    *checkout = (struct checkout){.config = config,
                                  .tracked = json_object(),
                                  .edited = json_object(),
                                  .texts = json_object()};
    struct error cause = {0};
    checkout->top = git_ask(config->folder, GIT_WORDS("rev-parse", "--show-toplevel"), &cause);
    if (!checkout->top && cause.kind == ERROR_SYSTEM)
        return fail_system(error, "%s", cause.message);
    if (!checkout->top)
        return fail_input(error,
                          "%s; the keys git and build need the config to be in a git repository",
                          cause.message);
    char *path =
        path_join(config->folder, config->has_no_file ? "(no config)" : path_name(config->source));
    checkout->config_name = checkout_name_of(checkout, path);
    free(path);
    if (!checkout->config_name)
        return fail_input(error, "the config lies outside its repository, '%s'; move it there",
                          checkout->top);

    string_list index = {0}, status = {0};
    if (git_list(checkout->top, GIT_WORDS("ls-files", "-z", "-v", "--stage"), &index, error) &&
        git_list(checkout->top, GIT_STATUS, &status, error)) {
        read_index(checkout, &index);
        read_status(checkout, &status);
    }
    strings_release(&index);
    strings_release(&status);
    return !error->kind;
}

void checkout_release(struct checkout *checkout)
{
    free(checkout->top);
    json_decref(checkout->texts);
    json_decref(checkout->tracked);
    json_decref(checkout->edited);
    *checkout = (struct checkout){0};
}

bool listing_has_submodule_above(const json_t *listing, const char *name)
{
    bool has = false;
    for (const char *slash = name; !has && (slash = strchr(slash, '/')); slash++) {
        char *folder = xstrndup(name, (size_t)(slash - name));
        has = span_starts_with(span_of(json_text(listing, folder)), GIT_SUBMODULE_MODE);
        free(folder);
    }
    return has;
}

bool checkout_tracks(const struct checkout *checkout, const char *name)
{
    return json_has(checkout->tracked, name) ||
           listing_has_submodule_above(checkout->tracked, name);
}

bool checkout_is_perfgates(const struct checkout *checkout, const char *name)
{
    const char *baseline = json_text(checkout->config->root, "baseline");
    return strcmp(name, checkout->config_name) == 0 ||
           span_ends_with(span_of(name), ".baseline.json") ||
           (*baseline && strcmp(path_name(name), path_name(baseline)) == 0);
}
