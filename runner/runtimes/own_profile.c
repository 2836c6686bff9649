#include "runner/runtimes/own_profile.h"

#include "base/file.h"
#include "runner/targets/adb/phone.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define ON_A_PHONE PHONE_FOLDER "/work/profile"
#define LARGEST_PROFILE (512 * MIB)
#define NONE_WRITTEN "the runtime wrote no profile; check that it was built with its profiler"

bool own_profile_init(struct own_profile *profile, const struct device *device, const char *suffix,
                      struct error *error)
{
    const char *temporary = getenv("TMPDIR");
    char *base = path_absolute(temporary && *temporary ? temporary : "/tmp");
    char *scratch = path_join(base, "perfgate-XXXXXX");
    if (mkdtemp(scratch))
        *profile = (struct own_profile){.suffix = suffix,
                                        .there = device->phone ? xstrdup(ON_A_PHONE)
                                                               : path_join(scratch, "profile"),
                                        .scratch = xstrdup(scratch),
                                        .phone = device->phone};
    else
        fail_system(error, "cannot make a folder in '%s': %s; set TMPDIR to another", base,
                    strerror(errno));
    free(scratch);
    free(base);
    return profile->there != NULL;
}

void own_profile_release(struct own_profile *profile)
{
    if (profile->scratch)
        folder_remove(profile->scratch);
    free(profile->scratch);
    free(profile->there);
    *profile = (struct own_profile){0};
}

static bool pull(struct phone *phone, const char *to, struct error *error)
{
    struct adb_call call = {0};
    if (adb_script(&phone->link,
                   "mv " ON_A_PHONE " " ON_A_PHONE ".taken && stat -c %s " ON_A_PHONE ".taken",
                   &call, error)) {
        struct span answer = {call.output.data, call.output.length};
        int64_t size;
        if (call.status == 0 && span_take_integer(&answer, &size))
            phone_pull(phone, ON_A_PHONE ".taken", size, to, error);
    }
    buffer_release(&call.output);
    return !error->kind;
}

bool own_profile_take(const struct own_profile *profile, struct buffer *content,
                      struct error *error)
{
    char *path = path_join(profile->scratch, "profile");
    bool taken = (!profile->phone || pull(profile->phone, path, error)) &&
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
