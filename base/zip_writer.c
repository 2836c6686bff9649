#include "base/zip_writer.h"

#include "base/file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

static bool add_file(zip_t *archive, const char *path, const char *name)
{
    zip_source_t *source = zip_source_file(archive, path, 0, 0);
    if (source && zip_file_add(archive, name, source, ZIP_FL_ENC_GUESS) >= 0)
        return true;
    zip_source_free(source);
    return false;
}

static bool add_folder(zip_t *archive, const char *folder, size_t root_length)
{
    DIR *listing = opendir(folder);
    bool added = listing != NULL;
    for (const struct dirent *entry; added && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        char *path = path_join(folder, entry->d_name);
        added = folder_exists(path) ? add_folder(archive, path, root_length)
                                    : add_file(archive, path, path + root_length + 1);
        free(path);
    }
    if (listing)
        closedir(listing);
    return added;
}

bool zip_write_folder(const char *folder, const char *zip_path, struct error *error)
{
    zip_t *archive = zip_open(zip_path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    if (archive && add_folder(archive, folder, strlen(folder)) && zip_close(archive) == 0)
        return true;
    fail_system(error, "cannot write '%s': %s; choose another place", zip_path,
                archive ? zip_strerror(archive) : "it cannot be opened");
    if (archive)
        zip_discard(archive);
    return false;
}
