#include "base/browser.h"

#include "base/environment.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

static bool start_detached(const char *program, const char *url)
{
    posix_spawn_file_actions_t streams;
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawn_file_actions_init(&streams);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&streams, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    pid_t pid;
    int failure = posix_spawnp(&pid, program, &streams, &attributes,
                               (char *[]){(char *)program, (char *)url, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    return failure == 0;
}

bool browser_open(const char *url)
{
    const char *chosen = env_or("BROWSER", NULL);
    if (chosen)
        return start_detached(chosen, url);
    if (env_or("WSL_DISTRO_NAME", NULL) && start_detached("wslview", url))
        return true;
    return (env_or("DISPLAY", NULL) || env_or("WAYLAND_DISPLAY", NULL)) &&
           start_detached("xdg-open", url);
}
