#include "base/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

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
    const char *chosen = setting("BROWSER");
    if (chosen)
        return start_detached(chosen, url);
    if (setting("WSL_DISTRO_NAME") && start_detached("wslview", url))
        return true;
    return (setting("DISPLAY") || setting("WAYLAND_DISPLAY")) && start_detached("xdg-open", url);
}
