#include "runner/runtimes/own_profile.h"

#include "base/file.h"

#include <stdlib.h>
#include <unistd.h>

#define LARGEST_PROFILE (512 * MIB)
#define NONE_WRITTEN "the runtime wrote no profile; check that it was built with its profiler"

bool own_profile_init(struct own_profile *profile, const struct device *device, const char *suffix,
                      struct error *error)
{
    char *made = folder_create_temporary(error);
    if (!made)
        return false;
    char *scratch = path_absolute(made);
    const char *folder_there =
        device->target->work_folder ? device->target->work_folder(device) : NULL;
    *profile =
        (struct own_profile){.suffix = suffix,
                             .there = path_join(folder_there ? folder_there : scratch, "profile"),
                             .scratch = scratch,
                             .device = device};
    free(made);
    return true;
}

char *own_profile_scratch_file(struct own_profile *profile, const struct device *device,
                               struct error *error)
{
    if (!own_profile_init(profile, device, NULL, error))
        return NULL;
    char *path = xprintf("%s-%s", profile->there, path_name(profile->scratch));
    free(profile->there);
    profile->there = NULL;
    return path;
}

void own_profile_release(struct own_profile *profile)
{
    if (profile->scratch)
        folder_remove(profile->scratch);
    free(profile->scratch);
    free(profile->there);
    *profile = (struct own_profile){0};
}

bool own_profile_take(const struct own_profile *profile, struct buffer *content,
                      struct error *error)
{
    char *path = path_join(profile->scratch, "profile");
    const struct target *target = profile->device->target;
    bool taken = (!target->fetch || target->fetch(profile->device, profile->there, path, error)) &&
                 (file_exists(path) || fail_system(error, NONE_WRITTEN)) &&
                 file_read(path, LARGEST_PROFILE, content, error);
    unlink(path);
    free(path);
    return taken;
}

bool own_profile_keep(const struct own_profile *profile, const char *folder, const char *side,
                      struct error *error)
{
    struct buffer content = {0};
    char *path = xprintf("%s/%s%s", folder, side, profile->suffix);
    bool kept = own_profile_take(profile, &content, error) &&
                file_write(path, (struct span){content.data, content.length}, error);
    free(path);
    buffer_release(&content);
    return kept;
}
