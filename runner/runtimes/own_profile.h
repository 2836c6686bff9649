/* The file into which a runtime writes its own profile, on the host or on a remote device. */
#ifndef PERFGATE_RUNNER_RUNTIMES_OWN_PROFILE_H
#define PERFGATE_RUNNER_RUNTIMES_OWN_PROFILE_H

#include "runner/targets/target.h"

/* {0} is that of a runtime that writes none. */
struct own_profile {
    const char *suffix; /* of its name in the run folder */
    char *there;        /* its path on the device */
    char *scratch;      /* a local folder */
    const struct device *device;
};

bool own_profile_init(struct own_profile *profile, const struct device *device, const char *suffix,
                      struct error *error);
/*
 * In the place of that, for a runtime that writes no profile: a path on the device for a file that
 * the workload's launches share. A remote one lasts until its device is released. NULL on failure.
 */
char *own_profile_scratch_file(struct own_profile *profile, const struct device *device,
                               struct error *error);
void own_profile_release(struct own_profile *profile);

/* Take what the last launch wrote, so that it cannot be mistaken for the next one's. */
bool own_profile_take(const struct own_profile *profile, struct buffer *content,
                      struct error *error);

/* The same, into the file <side><suffix> of a case's folder. */
bool own_profile_keep(const struct own_profile *profile, const char *folder, const char *side,
                      struct error *error);

#endif
