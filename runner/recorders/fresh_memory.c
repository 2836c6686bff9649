#include "runner/recorders/fresh_memory.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>
#include <sys/mman.h>

enum { MEBIBYTES = 8, TRIES = 3, SMALLEST_PAGE = 4096 };

double fresh_mebibyte_ns(void)
{
    double least_ns = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        char *memory =
            mmap(NULL, MEBIBYTES * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            break;
        for (size_t at = 0; at < MEBIBYTES * MIB; at += SMALLEST_PAGE)
            ((volatile char *)memory)[at] = 1;
        munmap(memory, MEBIBYTES * MIB);
        least_ns = fmin(least_ns, (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns));
    }
    return isfinite(least_ns) ? least_ns / MEBIBYTES : 0;
}
