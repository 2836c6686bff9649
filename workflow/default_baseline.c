#include "workflow/default_baseline.h"

#include "base/file.h"
#include "base/json_path.h"

#include <stdlib.h>

#define DEFAULT_CONFIG "perfgate.yaml"

/* From the baseline's folder, so that it holds in every checkout. The caller frees it. */
static char *listed_name(const char *baseline, const char *config)
{
    char *relative = path_between(baseline, config), *name = NULL;
    set_path(&name, relative);
    free(relative);
    return name;
}

static bool is_default_config(const char *name)
{
    const char *dot = strrchr(name, '.');
    return span_is((struct span){name, dot ? (size_t)(dot - name) : strlen(name)}, "perfgate");
}

static bool lists(const string_list *configs, const char *name)
{
    return strings_contain(configs, is_default_config(name) ? DEFAULT_CONFIG : name);
}

void default_baseline_claim(const char *path, const char *config, bool was_stored,
                            string_list *configs)
{
    char *name = listed_name(path, config);
    bool is_default = is_default_config(name);
    if (configs->count == 0 && was_stored && !is_default)
        strings_add(configs, DEFAULT_CONFIG);
    if (!lists(configs, name) && !(is_default && configs->count == 0))
        strings_add(configs, is_default ? DEFAULT_CONFIG : name);
    free(name);
}

/* One that is gone may have been renamed to perfgate.yaml. */
static bool lists_one_that_exists(const char *path, const string_list *configs)
{
    char *home = path_parent(path);
    bool exists = false;
    for (size_t i = 0; i < configs->count && !exists; i++) {
        char *name = path_from_text(configs->items[i]);
        exists = folder_has_file(home, name);
        free(name);
    }
    free(home);
    return exists;
}

bool default_baseline_narrow(const char *path, const char *config, struct baseline *baseline)
{
    char *name = listed_name(path, config);
    size_t before = baseline->cases.count, kept = 0;
    for (size_t i = 0; i < before; i++) {
        struct baseline_case *stored = &baseline->cases.items[i];
        const string_list *configs = &stored->entry.configs;
        if (lists(configs, name) ||
            (is_default_config(name) && !lists_one_that_exists(path, configs))) {
            baseline->cases.items[kept++] = *stored;
        } else {
            free(stored->id);
            record_release(&baseline_entry_record, &stored->entry);
        }
    }
    baseline->cases.count = kept;
    bool is_its_own = kept > 0 || (before == 0 && is_default_config(name));
    free(name);
    return is_its_own;
}

static bool may_hold_cases_of(const char *path, const char *config)
{
    struct baseline baseline = {0};
    bool may_hold = file_exists(path) && (!baseline_read(path, &baseline, &(struct error){0}) ||
                                          default_baseline_narrow(path, config, &baseline));
    baseline_release(&baseline);
    return may_hold;
}

char *default_baseline_find(const char *config)
{
    char *folder = path_parent(config), *found = NULL;
    const char *const folders[] = {folder, "."};
    for (size_t i = 0; i < COUNT_OF(folders) && !found; i++) {
        char *absolute = path_absolute(folders[i]), *path = path_join(absolute, DEFAULT_BASELINE);
        if (may_hold_cases_of(path, config))
            found = xstrdup(path);
        free(absolute);
        free(path);
    }
    free(folder);
    return found;
}
