/*
 * Two equal pieces of work, of so many milliseconds of CPU time each. Usage: halves HOW
 * MILLISECONDS serial      one after the other sleepy      the same, with a sleep of half a piece
 * between them parallel    in two threads locked      in two threads that hold one lock crowded in
 * two threads that are pinned to one CPU
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NS_PER_MS = 1000000 };

static long piece_ns;
static bool takes_lock;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long used_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000L * NS_PER_MS + used.tv_nsec;
}

static void *work(void *unused)
{
    if (takes_lock)
        pthread_mutex_lock(&lock);
    for (long end_ns = used_ns() + piece_ns; used_ns() < end_ns;)
        continue;
    if (takes_lock)
        pthread_mutex_unlock(&lock);
    return unused;
}

static void keep_to_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        abort();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    piece_ns = strtol(argv[2], NULL, 10) * NS_PER_MS;
    takes_lock = strcmp(argv[1], "locked") == 0;
    bool sleeps = strcmp(argv[1], "sleepy") == 0;
    if (sleeps || strcmp(argv[1], "serial") == 0) {
        work(NULL);
        if (sleeps)
            nanosleep(&(struct timespec){.tv_nsec = piece_ns / 2}, NULL);
        work(NULL);
        return 0;
    }
    if (strcmp(argv[1], "crowded") == 0)
        keep_to_one_cpu();
    pthread_t other;
    if (pthread_create(&other, NULL, work, NULL) != 0)
        abort();
    work(NULL);
    return pthread_join(other, NULL);
}
