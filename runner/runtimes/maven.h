/* Downloads an AAR from Maven repositories. perfgate knows of none: the user gives their addresses.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_MAVEN_H
#define PERFGATE_RUNNER_RUNTIMES_MAVEN_H

#include "base/error.h"

#define MAVEN_VARIABLE "PERFGATE_MAVEN"

struct maven_artifact {
    const char *group, *name, *version;
};

/* The addresses in that variable, parted by spaces; NULL if there is none. */
const char *maven_repositories(void);

/*
 * From the first repository that has it, into the folder, as NAME-VERSION.aar. Gives that path,
 * which the caller frees, or NULL.
 */
char *maven_download(const char *repositories, struct maven_artifact artifact, const char *folder,
                     struct error *error);

#endif
