#include "runner/probe/runtime_memory.h"

#include "base/cgroup.h"
#include "base/procfs.h"
#include "base/span.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t allocated_bytes;

bool runtime_memory_mark(void)
{
    struct process_memory memory;
    if (procfs_read_memory(getpid(), &memory))
        allocated_bytes = memory.anonymous_bytes;
    return true;
}

static bool is_library(const char *mapping)
{
    const char *name = strrchr(mapping, '/');
    return name && (strstr(name, ".so\n") || strstr(name, ".so."));
}

/* Pages that were written to count as allocated, so they are left out here. */
static int64_t library_bytes(FILE *mappings)
{
    int64_t total_kib = 0;
    bool in_library = false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, mappings) > 0;) {
        struct span rest = span_of(line);
        int sign = span_take(&rest, "Rss:") ? 1 : span_take(&rest, "Anonymous:") ? -1 : 0;
        int64_t kib;
        /* A mapping starts with its address, and each line about it with a capital. */
        if (*line < 'A' || *line > 'Z')
            in_library = is_library(line);
        else if (in_library && sign != 0 && span_take_integer(&rest, &kib))
            total_kib += sign * kib;
    }
    free(line);
    return total_kib * (int64_t)KIB;
}

int64_t runtime_memory_bytes(void)
{
    FILE *mappings = allocated_bytes > 0 ? fopen("/proc/self/smaps", "re") : NULL;
    if (!mappings)
        return 0;
    int64_t bytes = allocated_bytes + library_bytes(mappings);
    fclose(mappings);
    return bytes;
}

double available_memory_bytes(void)
{
    struct buffer text = {0};
    procfs_read(&text, "/proc/meminfo");
    struct span rest = {text.data, text.length};
    int64_t kib;
    bool is_stated = span_take_through(&rest, "MemAvailable:") && span_take_integer(&rest, &kib);
    buffer_release(&text);
    return fmin(is_stated ? (double)kib * KIB : INFINITY, cgroup_free_bytes(""));
}
