/* What a phone's limits make of an order to record. */
#include "runner/recorders/android.h"

enum { KERNEL_KB = 4 * 1024, EVENTS_KB = 32 * 1024, NAMES_KB = 4 * 1024 };
/* A buffer is never paged out, so a larger one could make Android kill the app. */
enum { PARTS_OF_MEMORY = 16 };
enum { LONGEST_PROPERTY = 91 };

static unsigned grown_kb(int64_t usual_kb, int doublings, int64_t most_kb)
{
    return (unsigned)MAX(usual_kb, MIN(usual_kb << doublings, most_kb));
}

struct recorder_buffers recorder_buffers(int effort, int64_t memory_kb, int64_t cpus)
{
    int64_t most_kb = memory_kb / PARTS_OF_MEMORY;
    return (struct recorder_buffers){.kernel_kb =
                                         grown_kb(KERNEL_KB, 2 * effort, most_kb / MAX(cpus, 1)),
                                     .events_kb = grown_kb(EVENTS_KB, effort, most_kb),
                                     .names_kb = grown_kb(NAMES_KB, effort, most_kb)};
}

/* atrace splits the list at commas, and gives up on all of it if an entry fits no property. */
char *marking_pattern(const char *process, int api)
{
    size_t plain = strcspn(process, api >= SHELL_MARKERS_API ? ",[" : ",");
    if (process[plain] == '\0' && plain <= LONGEST_PROPERTY)
        return xstrdup(process);
    /* A property must be valid UTF-8. */
    size_t kept = api >= SHELL_MARKERS_API ? MIN(plain, LONGEST_PROPERTY - 1) : 0;
    while (kept > 0 && ((unsigned char)process[kept] & 0xc0) == 0x80)
        kept--;
    return xprintf("%.*s*", (int)kept, process);
}
