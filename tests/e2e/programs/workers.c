/*
 * Five processes at once, each with 20 MiB resident. Usage:
 *   workers own      each takes its own
 *   workers shared   all share what their parent took
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 5, SIZE = 20 << 20, PAUSE_NS = 500000000 };

static void take(void)
{
    if (mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
             0) == MAP_FAILED)
        _exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    int shares = strcmp(argv[1], "shared") == 0;
    if (shares)
        take();
    for (int i = 0; i < WORKERS; i++) {
        if (fork() != 0)
            continue;
        if (!shares)
            take();
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
