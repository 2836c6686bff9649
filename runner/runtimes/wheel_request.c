#include "runner/runtimes/wheel_request.h"

#include "base/progress.h"

#include <stdlib.h>

struct wheel_request wheel_request_for(const struct runtime *runtime, const char *version,
                                       const char *folder)
{
    const struct runtime_package *package = runtime->package;
    const char *plus = package->has_builds ? strchr(version, '+') : NULL;
    size_t length = plus ? (size_t)(plus - version) : strlen(version);
    struct wheel_request request = {
        .runtime = runtime->name,
        .project = plus ? xprintf("%s-%s", package->name, plus + 1) : xstrdup(package->name),
        .python = "3.11",
        .folder = folder,
    };
    request.requirement =
        *version ? xprintf("%s==%.*s", request.project, (int)length, version)
                 : xprintf("%s>=%s,<=%s", request.project, package->oldest, package->newest);
    return request;
}

void wheel_request_release(struct wheel_request *request)
{
    free(request->project);
    free(request->requirement);
    *request = (struct wheel_request){0};
}

void wheel_request_show(const struct wheel_request *request, double done_bytes, double total_bytes)
{
    if (done_bytes > 0)
        progress_bar((uint64_t)done_bytes, (uint64_t)MAX(total_bytes, 0), request->runtime);
    else
        progress_status("fetching %s", request->runtime);
}
