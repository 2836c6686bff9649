/* What an APK says of itself, in its compiled AndroidManifest.xml. */
#ifndef PERFGATE_RUNNER_TARGETS_ADB_APK_H
#define PERFGATE_RUNNER_TARGETS_ADB_APK_H

#include "base/span.h"
#include "base/strings.h"

struct apk_manifest {
    char *package;            /* NULL if the manifest cannot be read */
    string_list instrumented; /* the package whose code each of its instrumentations runs */
};

/* Neither fails, since whether an APK is sound is for Android to say. The limit is 16 MiB. */
struct apk_manifest apk_manifest_of_file(const char *path);
struct apk_manifest apk_manifest_parse(struct span compiled);

void apk_manifest_release(struct apk_manifest *manifest);

#endif
