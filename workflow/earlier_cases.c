#include "cli/earlier_cases.h"

#include "base/file.h"
#include "cli/manifest.h"

#include <stdlib.h>

static bool is_under_cases(const json_t *entry)
{
    struct span name = span_of(json_text(entry, "folder"));
    return span_take(&name, "cases/") && name.length > 0 && *name.data != '.' &&
           !span_contains(name, "/");
}

json_t *earlier_cases_list(const json_t *earlier)
{
    json_t *list = json_array(), *entry;
    json_array_extend(list, json_object_get(earlier, "cases"));
    size_t i;
    json_array_foreach (json_object_get(earlier, "other_cases"), i, entry) {
        if (is_under_cases(entry))
            json_array_append(list, entry);
    }
    return list;
}

static void add_folders(json_t *set, const json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        json_set_flag(set, json_text(json_array_get(entries, i), "folder"), true);
}

void earlier_cases_spare(json_t *manifest, const json_t *list)
{
    json_t *planned = json_object(), *entry;
    add_folders(planned, json_object_get(manifest, "cases"));
    size_t i;
    json_array_foreach (list, i, entry) {
        if (!json_has(planned, json_text(entry, "folder")))
            json_array_append(json_member_array(manifest, "other_cases"), entry);
    }
    json_decref(planned);
}

bool earlier_cases_remove(const char *folder, const json_t *list, const json_t *manifest,
                          bool resumes, struct error *error)
{
    json_t *kept = json_object(), *entry;
    add_folders(kept, json_object_get(manifest, "other_cases"));
    add_folders(kept, resumes ? json_object_get(manifest, "cases") : NULL);
    size_t i;
    json_array_foreach (list, i, entry) {
        if (json_has(kept, json_text(entry, "folder")))
            continue;
        char *path = path_join(folder, json_text(entry, "folder")),
             *record = path_join(path, "case.json");
        manifest_remove_case(path);
        /* It could pass for a case of the new run. */
        if (file_exists(record))
            fail_system(error, "cannot remove the earlier '%s'; check its folder's permissions",
                        record);
        free(record);
        free(path);
    }
    json_decref(kept);
    return !error->kind;
}
