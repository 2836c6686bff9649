/* Downloads a wheel through the user's own pip or uv, so that their index, proxy and logins hold.
 */
#ifndef PERFGATE_RUNNER_RUNTIMES_INSTALLER_H
#define PERFGATE_RUNNER_RUNTIMES_INSTALLER_H

#include "runner/runtimes/platform.h"

/* Which wheel to download, and where to. */
struct wheel_request {
    const char *runtime, *platform;
    char *project;      /* its name in the package index */
    char *requirement;  /* that and its versions, as pip takes them */
    const char *python; /* whose wheel an installer is asked for; only its library is used */
    const char *folder; /* empty, and the download's to fill */
};

struct installer {
    bool is_uv;
    string_list command; /* the words that start it */
};

/* False if there is neither a uv nor a pip of 20.3 or later. Release the command either way. */
bool installer_find(struct installer *installer);

/* Append the words that start it, and then these arguments, which are parted by spaces. */
void installer_add_command(const struct installer *installer, const char *arguments,
                           string_list *command);

/*
 * Installs nothing where Python looks. Gives the wheel's file, or from uv the folder that it is
 * unpacked in. The caller frees that path. NULL on failure.
 */
char *installer_download(const struct installer *installer, const struct wheel_request *request,
                         struct error *error);

#endif
