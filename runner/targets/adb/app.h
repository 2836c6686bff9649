/* Installing an app on a phone and running it once. */
#ifndef PERFGATE_RUNNER_TARGETS_ADB_APP_H
#define PERFGATE_RUNNER_TARGETS_ADB_APP_H

#include "runner/launch/launch.h"
#include "runner/targets/adb/phone.h"

struct app_run {
    const char *package;
    const char *apk;             /* its path on the phone, or NULL to use what is installed */
    const char *test_apk;        /* the instrumentation's, or NULL */
    const char *compilation;     /* a filter of `cmd package compile` */
    const char *activity;        /* a component; or else: */
    const char *instrumentation; /* a component */
    bool has_no_window;          /* so Android may never say that the activity has started */
    const json_t *extras;        /* strings by name */
    struct pattern *until;       /* a line of logcat that ends an activity's run, or NULL */
    int64_t duration_ns;         /* how long an activity runs with no such line */
};

/* Install it, unless this very APK was the last that we installed. It is removed on release. */
bool app_install(struct phone *phone, const struct app_run *app, struct error *error);

/* Start it afresh and stop it again. The launch gets its log, its pid and its peak memory. */
bool app_run_once(struct launch *launch, const struct app_run *app, struct error *error);

#endif
