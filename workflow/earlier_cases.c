#include "workflow/earlier_cases.h"

#include "base/file.h"
#include "records/run_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

borrowed_entries earlier_cases_list(const struct manifest *earlier)
{
    borrowed_entries list = {0};
    for (size_t i = 0; i < earlier->cases.count; i++)
        *vector_push(&list) = &earlier->cases.items[i];
    for (size_t i = 0; i < earlier->other_cases.count; i++) {
        if (case_entry_has_folder(&earlier->other_cases.items[i]))
            *vector_push(&list) = &earlier->other_cases.items[i];
    }
    return list;
}

static void add_folders(json_t *set, const entry_list *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        json_set_flag(set, entries->items[i].folder, true);
}

void earlier_cases_spare(const struct manifest *earlier, struct manifest *manifest)
{
    borrowed_entries list = earlier_cases_list(earlier);
    json_t *planned = json_object();
    add_folders(planned, &manifest->cases);
    for (size_t i = 0; i < list.count; i++) {
        if (!json_has(planned, list.items[i]->folder))
            record_copy(&case_entry_record, list.items[i], vector_push(&manifest->other_cases));
    }
    json_decref(planned);
    free(list.items);
}

void earlier_cases_remove_one(const char *case_folder)
{
    int descriptor = open(case_folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!listing) {
        stop_if_memory_ran_out();
        unlink(case_folder);
        return;
    }
    /* First, since it says that the case is whole. */
    unlinkat(descriptor, CASE_FILE, 0);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        bool was_left_unfinished = span_starts_with(span_of(entry->d_name), ".perfgate-");
        if (was_left_unfinished || case_folder_is_evidence(entry->d_name))
            unlinkat(descriptor, entry->d_name, 0);
    }
    closedir(listing);
    rmdir(case_folder);
}

bool earlier_cases_remove(const char *folder, const struct manifest *earlier,
                          const struct manifest *manifest, bool resumes, struct error *error)
{
    borrowed_entries list = earlier_cases_list(earlier);
    json_t *kept = json_object();
    add_folders(kept, &manifest->other_cases);
    if (resumes)
        add_folders(kept, &manifest->cases);
    for (size_t i = 0; i < list.count; i++) {
        if (json_has(kept, list.items[i]->folder))
            continue;
        char *path = path_join(folder, list.items[i]->folder), *record = path_join(path, CASE_FILE);
        earlier_cases_remove_one(path);
        /* It could pass for a case of the new run. */
        if (file_exists(record))
            fail_system(error, "cannot remove the earlier '%s'; check its folder's permissions",
                        record);
        free(record);
        free(path);
    }
    json_decref(kept);
    free(list.items);
    return !error->kind;
}
