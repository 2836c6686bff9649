#include "runner/probe/idling.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t keeper;
static int line_to_keeper = -1;

static bool take_byte(int line)
{
    char byte;
    ssize_t count;
    while ((count = read(line, &byte, 1)) < 0 && errno == EINTR)
        continue;
    return count == 1;
}

static bool give_byte(int line)
{
    return send(line, "", 1, MSG_NOSIGNAL) == 1;
}

static _Noreturn void keep(pid_t probe, int line)
{
    /* A signal that ended this process now would leave the probe stopped for good. */
    signal(SIGHUP, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    while (take_byte(line) && getppid() == probe) {
        struct pollfd news[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                                {.fd = line, .events = POLLIN}};
        kill(probe, SIGSTOP);
        poll(news, 2, -1);
        if (getppid() == probe)
            kill(probe, SIGCONT);
        give_byte(line);
    }
    _Exit(0);
}

void idling_prepare(void)
{
    int ends[2];
    pid_t probe = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if ((keeper = fork()) == 0) {
        close(ends[0]);
        keep(probe, ends[1]);
    }
    close(ends[1]);
    line_to_keeper = ends[0];
}

/* The folder has a link for each thread, and two of its own. */
static bool has_other_threads(void)
{
    struct stat threads;
    return stat("/proc/self/task", &threads) != 0 || threads.st_nlink > 3;
}

void idling_wait_for_order(void)
{
    if (keeper > 0 && has_other_threads() && give_byte(line_to_keeper))
        take_byte(line_to_keeper);
}

void idling_finish(void)
{
    if (keeper <= 0)
        return;
    shutdown(line_to_keeper, SHUT_RDWR);
    waitpid(keeper, NULL, 0);
}
