/* Keep threads busy. Usage: spin THREADS MILLISECONDS, of CPU time for each. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_THREADS = 64 };

static void *spin(void *milliseconds)
{
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < *(long *)milliseconds)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    long milliseconds = strtol(argv[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    for (long i = 1; i < count; i++) {
        if (pthread_create(&threads[i], NULL, spin, &milliseconds) != 0)
            abort();
    }
    spin(&milliseconds);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
