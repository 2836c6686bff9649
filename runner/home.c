#include "runner/home.h"

#include "base/environment.h"
#include "base/file.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder_from(const char *xdg_variable, const char *under_home)
{
    const char *own = env_or("PERFGATE_HOME", NULL), *shared = env_or(xdg_variable, NULL),
               *home = env_or("HOME", NULL);
    if (own)
        return path_absolute(own);
    if (shared)
        return xprintf("%s/perfgate", shared);
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    return xprintf("%s/%s/perfgate", home ? home : user ? user->pw_dir : "", under_home);
}

char *home_data_folder(void)
{
    return folder_from("XDG_DATA_HOME", ".local/share");
}

char *home_cache_folder(void)
{
    return folder_from("XDG_CACHE_HOME", ".cache");
}

char *home_beside_program(const char *name)
{
    char *self = path_resolved("/proc/self/exe"), *folder = path_parent(self ? self : "."),
         *path = path_join(folder, name);
    free(folder);
    free(self);
    return path;
}
