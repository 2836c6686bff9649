#include "runner/carried_probe.h"

#include "base/file.h"
#include "base/sha256.h"
#include "runner/home.h"
#include "runner/runtimes/platform.h"

#include <stdlib.h>

static char *unpack(struct span program, struct error *error)
{
    struct sha256 wanted = sha256_of(program), found = {0};
    char *cache = home_cache_folder(), *folder = xprintf("%s/probes/%.20s", cache, wanted.hex),
         *path = path_join(folder, "perfgate-probe");
    sha256_of_file(path, &found, &(struct error){0});
    bool is_there = strcmp(wanted.hex, found.hex) == 0 ||
                    (folder_create(folder, error) && file_write(path, program, error));
    free(cache);
    free(folder);
    if (is_there)
        return path;
    free(path);
    return NULL;
}

char *carried_probe_file(const char *platform, struct error *error)
{
    for (const struct carried_probe *probe = carried_probes; probe->platform; probe++) {
        if (span_is(platform_family(platform), probe->platform))
            return unpack(probe->program, error);
    }
    if (!carried_probes->platform)
        fail_input(error, "this perfgate was built without clang and lld, so it lacks the program "
                          "that it runs on phones and boards (the probe); install clang and lld "
                          "and build perfgate again, or install perfgate from its wheel");
    return NULL;
}
