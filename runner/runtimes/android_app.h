/* The user's own app. One start of an activity or an instrumentation is one launch. */
#ifndef PERFGATE_RUNNER_RUNTIMES_ANDROID_APP_H
#define PERFGATE_RUNNER_RUNTIMES_ANDROID_APP_H

#include "base/json.h"

/* A benchmark whose workload can be made ready, but not started. NULL if the file is no APK. */
json_t *android_app_to_install(const char *name, const char *apk, struct error *error);

#endif
