/*
 * Decides which call a preloaded library fails. The file FAULT_COUNTER counts the calls of every
 * process named FAULT_IN, and the call numbered FAULT_AT fails.
 */
#ifndef PERFGATE_TESTS_E2E_PROGRAMS_FAULT_H
#define PERFGATE_TESTS_E2E_PROGRAMS_FAULT_H

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_long *calls;
static long failing_call;

__attribute__((constructor)) static void fault_prepare(void)
{
    const char *program = getenv("FAULT_IN"), *path = getenv("FAULT_COUNTER"),
               *number = getenv("FAULT_AT");
    if (!program || !path || !number || strcmp(program, program_invocation_short_name) != 0)
        return;
    int counter = openat(AT_FDCWD, path, O_RDWR);
    void *shared = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
    if (shared == MAP_FAILED)
        abort();
    close(counter);
    failing_call = strtol(number, NULL, 10);
    calls = shared;
}

static bool fault_strikes(int cause)
{
    if (!calls || ++*calls != failing_call)
        return false;
    errno = cause;
    return true;
}

#endif
