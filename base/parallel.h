/* Work that mostly waits, such as talking to many devices, done side by side. */
#ifndef PERFGATE_BASE_PARALLEL_H
#define PERFGATE_BASE_PARALLEL_H

#include <stddef.h>

/* Call `work` for each index below `count`, each on a thread of its own, and wait for all. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

#endif
