/*
 * Allocation that never returns NULL. Whatever input can make grow has a stated limit, so running
 * out means the machine is exhausted: the process says so and exits as "could not measure".
 */
#ifndef PERFGATE_BASE_MEMORY_H
#define PERFGATE_BASE_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

_Noreturn void out_of_memory(void);

/* For a library that fails alike on bad input and on a lack of memory. It goes by errno. */
void stop_if_memory_ran_out(void);

/* Between these, another thread's lack of memory waits to end the process. Allocate nothing there.
 */
void memory_defer_exit(void);
void memory_allow_exit(void);

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* For many megabytes that will mostly be used: large pages spare thousands of faults. */
void *xmalloc_large(size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));

/* A growing array. {0} is an empty one; release it with free(vector.items). */
#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* An item may well be a pointer. NOLINTBEGIN(bugprone-sizeof-expression) */

/* Append a zeroed item and give its address, which holds until the next push. */
#define vector_push(vector)                                                                    \
    ((vector)->items = vector_make_room((vector)->items, (vector)->count, &(vector)->capacity, \
                                        sizeof *(vector)->items),                              \
     &(vector)->items[(vector)->count++])

#define vector_sort(vector, compare) \
    sort_items((vector)->items, (vector)->count, sizeof *(vector)->items, compare)

/* NOLINTEND(bugprone-sizeof-expression) */

void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

/* qsort, but an empty array may be NULL. */
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))

#endif
