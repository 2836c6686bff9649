/* Where a runtime's libraries for Android are published. */
#ifndef PERFGATE_RUNNER_RUNTIMES_ANDROID_PACKAGE_H
#define PERFGATE_RUNNER_RUNTIMES_ANDROID_PACKAGE_H

struct android_package {
    const char *group, *artifact; /* the AAR's Maven coordinates */
    /* Optional. From that version on, the GPU's library is in an AAR of its own. */
    const char *gpu_artifact, *gpu_since;
    /* Optional. Another project's wheel that holds the runtime, and the version known to work. */
    const char *wheel, *wheel_version, *in_wheel;
    const char *wheel_mark; /* after a plus in its version, since that is not the runtime's */
};

#endif
