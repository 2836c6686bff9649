#include "runner/runtimes/maven.h"

#include "base/file.h"
#include "base/http.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/new_file.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const char *maven_repositories(void)
{
    const char *value = getenv(MAVEN_VARIABLE);
    return value && span_trim(span_of(value)).length > 0 ? value : NULL;
}

static char *url_of(struct span repository, struct maven_artifact artifact, const char *file)
{
    struct buffer url = {0};
    buffer_printf(&url, "%.*s%s", SPAN_ARGS(repository),
                  span_ends_with(repository, "/") ? "" : "/");
    for (struct span rest = span_of(artifact.group), part; span_take_field(&rest, '.', &part);)
        buffer_printf(&url, "%.*s/", SPAN_ARGS(part));
    buffer_printf(&url, "%s/%s/%s", artifact.name, artifact.version, file);
    return buffer_detach(&url);
}

static void show(void *name, int64_t done_bytes, int64_t total_bytes)
{
    progress_bar((uint64_t)done_bytes, (uint64_t)MAX(total_bytes, 0), name);
}

static bool download(const char *url, const char *path, struct error *error)
{
    char *origin = http_origin(url);
    if (!origin)
        return fail_input(error, "a Maven repository's address starts with https://; for a file "
                                 "on this machine, run 'perfgate runtimes add FILE.aar'");
    /* What comes is code that will run, so nobody on the way may be able to change it. */
    if (http_check_private(url, "the request for a runtime", error)) {
        progress_note("fetching %s from %s; it is kept for later runs", path_name(path), origin);
        int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
        if (file < 0) {
            fail_to_write(path, errno, error);
        } else {
            http_download(url, file, show, (void *)path_name(path), error);
            close(file);
        }
    }
    free(origin);
    return !error->kind;
}

char *maven_download(const char *repositories, struct maven_artifact artifact, const char *folder,
                     struct error *error)
{
    char *path = xprintf("%s/%s-%s.aar", folder, artifact.name, artifact.version);
    struct buffer causes = {0};
    bool has_come = false;
    for (struct span rest = span_of(repositories), repository;
         !has_come && !error->kind && !interrupted() && span_take_word(&rest, &repository);) {
        struct error cause = {0};
        char *url = url_of(repository, artifact, path_name(path));
        has_come = download(url, path, &cause);
        if (cause.kind == ERROR_INPUT)
            *error = cause;
        buffer_printf(&causes, "\n%s", cause.message);
        free(url);
    }
    if (!has_come)
        fail_system(error,
                    "could not fetch %s:%s:%s; check the version and the Maven repository's "
                    "address, or run 'perfgate runtimes add FILE.aar'%s",
                    artifact.group, artifact.name, artifact.version, buffer_text(&causes));
    buffer_release(&causes);
    if (has_come)
        return path;
    free(path);
    return NULL;
}
