#include "runner/sources/model_cache.h"

#include "base/file.h"
#include "base/http.h"
#include "base/progress.h"
#include "base/sha256.h"
#include "base/units.h"
#include "runner/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static struct sha256 hash_or_nothing(const char *path)
{
    struct sha256 digest = {0};
    sha256_of_file(path, &digest, &(struct error){0});
    return digest;
}

static bool has_hash(const char *path, const char *sha256)
{
    return strcmp(hash_or_nothing(path).hex, sha256) == 0;
}

static void show_progress(void *shown_url, int64_t done_bytes, int64_t total_bytes)
{
    progress_status("downloading %s: %s%s%s", (const char *)shown_url,
                    format_size((double)done_bytes).text, total_bytes ? " of " : "",
                    total_bytes ? format_size((double)total_bytes).text : "");
}

static bool download_checked(const char *url, const char *sha256, const char *partial,
                             int descriptor, struct error *error)
{
    char *shown = http_public_url(url);
    progress_note("downloading %s", shown);
    bool resumed = lseek(descriptor, 0, SEEK_END) > 0;
    bool fetched = http_download(url, descriptor, show_progress, shown, error);
    /* What an earlier run left may be the damaged part. */
    if (fetched && resumed && !has_hash(partial, sha256) && ftruncate(descriptor, 0) == 0)
        fetched = http_download(url, descriptor, show_progress, shown, error);
    if (fetched && !has_hash(partial, sha256)) {
        fetched = fail_system(error, "%s has the SHA-256 %s, not %s; correct the url or the sha256",
                              shown, hash_or_nothing(partial).hex, sha256);
        unlink(partial);
    }
    free(shown);
    return fetched;
}

static bool fetch_into(const char *url, const char *sha256, const char *path, struct error *error)
{
    char *partial = xprintf("%s.part", path);
    int descriptor = open(partial, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool locked = descriptor >= 0 && flock(descriptor, LOCK_EX) == 0;
    /* Whoever held the lock before us may have finished the job. */
    bool fetched =
        locked &&
        (has_hash(path, sha256) ||
         (download_checked(url, sha256, partial, descriptor, error) && rename(partial, path) == 0));
    if (!fetched)
        fail_system(error,
                    "cannot write '%s': %s; set PERFGATE_HOME to a folder that you can write",
                    partial, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    free(partial);
    return fetched;
}

char *model_cache_fetch(const char *url, const char *sha256, struct error *error)
{
    char *cache = home_cache_folder();
    char *folder = path_join(cache, "models");
    char *path = path_join(folder, sha256);
    if (!has_hash(path, sha256) &&
        !(folder_create(folder, error) && fetch_into(url, sha256, path, error))) {
        free(path);
        path = NULL;
    }
    free(folder);
    free(cache);
    return path;
}
