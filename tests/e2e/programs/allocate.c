/*
 * Forty paced rounds, each of which prints its time, with a known use of memory. Usage:
 *   allocate steady   64 MiB before the first round, and no more
 *   allocate spike    48 MiB more in round 25, given back as soon as it is touched
 *   allocate blink    the same with 4 MiB, which is over between two samples
 *   allocate leak     1 MiB more in each of 160 rounds, so that a stall of perfgate hides few
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define MIB ((size_t)1 << 20)

enum { ROUNDS = 40, ROUNDS_OF_LEAK = 160, ROUND_OF_SPIKE = 25, PAUSE_NS = 10000000 };

static void *take(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const char *habit = argv[1];
    size_t spike = strcmp(habit, "spike") == 0 ? 48 * MIB : 0;
    if (strcmp(habit, "blink") == 0)
        spike = 4 * MIB;
    if (strcmp(habit, "steady") == 0)
        take(64 * MIB);
    int rounds = strcmp(habit, "leak") == 0 ? ROUNDS_OF_LEAK : ROUNDS;
    for (int round = 1; round <= rounds; round++) {
        double start_ms = now_ms();
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS / 2}, NULL);
        if (spike && round == ROUND_OF_SPIKE)
            munmap(take(spike), spike);
        if (strcmp(habit, "leak") == 0)
            take(MIB);
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS / 2}, NULL);
        printf("took %.3f ms\n", now_ms() - start_ms);
    }
    return 0;
}
