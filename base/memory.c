#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { EXIT_OUT_OF_MEMORY = 3, FIRST_CAPACITY = 4 };

static pthread_rwlock_t exit_lock = PTHREAD_RWLOCK_INITIALIZER;

void out_of_memory(void)
{
    pthread_rwlock_wrlock(&exit_lock);
    fputs("perfgate: out of memory; free some memory, or raise this process's limit (see 'ulimit "
          "-v')\n",
          stderr);
    _Exit(EXIT_OUT_OF_MEMORY);
}

void stop_if_memory_ran_out(void)
{
    if (errno == ENOMEM)
        out_of_memory();
}

void memory_defer_exit(void)
{
    pthread_rwlock_rdlock(&exit_lock);
}

void memory_allow_exit(void)
{
    pthread_rwlock_unlock(&exit_lock);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory();
    return checked(realloc(items, total ? total : 1));
}

void *xmalloc_large(size_t size)
{
    const size_t large_page = 2 * MIB;
    void *memory = NULL;
    if (size < 2 * large_page)
        return xmalloc(size);
    if (posix_memalign(&memory, large_page, size) != 0)
        out_of_memory();
    /* The start keeps small pages, so that a use of only that much stays cheap. */
    madvise((char *)memory + large_page, size - large_page, MADV_HUGEPAGE);
    return memory;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(length ? text : "", length));
}

void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity) {
        *capacity = count ? count * 2 : FIRST_CAPACITY;
        items = xreallocarray(items, *capacity, item_size);
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
