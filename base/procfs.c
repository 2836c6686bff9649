#include "base/procfs.h"

#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Columns of /proc/PID/stat, counted from 1 as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_MAPPED = 23,
    STAT_RESIDENT = 24,
    STAT_PROCESSOR = 39
};

bool procfs_read(struct buffer *content, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    struct error ignored = {0};
    return file_read(path, MIB, content, &ignored) && content->length > 0;
}

static void list_numbers(const char *path, pid_list *numbers)
{
    numbers->count = 0;
    DIR *folder = folder_open(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct span name = span_of(entry->d_name);
        int64_t number;
        if (span_take_integer(&name, &number))
            *vector_push(numbers) = (pid_t)number;
    }
    closedir(folder);
}

void procfs_list_processes(pid_list *pids)
{
    list_numbers("/proc", pids);
}

void procfs_list_threads(pid_t pid, pid_list *tids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    list_numbers(path, tids);
}

static bool parse_stat(const char *text, struct process_facts *facts)
{
    /* The name may hold spaces and brackets, so it ends at the last one. */
    const char *name = strchr(text, '(');
    const char *name_end = strrchr(text, ')');
    if (!name || !name_end || name_end < name)
        return false;
    *facts = (struct process_facts){0};
    snprintf(facts->name, sizeof facts->name, "%.*s", (int)(name_end - name - 1), name + 1);

    int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
    struct span rest = span_of(name_end + 1), word;
    for (int column = STAT_STATE; span_take_word(&rest, &word); column++) {
        int64_t value = 0;
        span_take_integer(&word, &value);
        if (column == STAT_PARENT)
            facts->parent = (pid_t)value;
        else if (column == STAT_USER || column == STAT_SYSTEM)
            facts->cpu_time_ns += value * tick_ns;
        else if (column == STAT_MAPPED)
            facts->mapped_bytes = value;
        else if (column == STAT_RESIDENT)
            facts->resident_bytes = value * sysconf(_SC_PAGESIZE);
        else if (column == STAT_PROCESSOR)
            facts->last_cpu = (int)value;
    }
    return true;
}

bool procfs_read_facts(pid_t pid, struct process_facts *facts)
{
    struct buffer text = {0};
    bool found = procfs_read(&text, "/proc/%d/stat", (int)pid) && parse_stat(text.data, facts);
    buffer_release(&text);
    return found;
}

static void add_children(pid_t parent, pid_list *pids)
{
    pid_list threads = {0};
    struct buffer text = {0};
    procfs_list_threads(parent, &threads);
    for (size_t i = 0; i < threads.count; i++) {
        if (!procfs_read(&text, "/proc/%d/task/%d/children", (int)parent, (int)threads.items[i]))
            continue;
        struct span rest = buffer_span(&text);
        for (int64_t child; span_take_integer(&rest, &child);)
            *vector_push(pids) = (pid_t)child;
    }
    buffer_release(&text);
    free(threads.items);
}

/* Each process of the machine, and at the same place in the second list, its parent. */
static void list_parents(pid_list *all, pid_list *parents)
{
    procfs_list_processes(all);
    for (size_t i = 0; i < all->count; i++) {
        struct process_facts facts = {0};
        procfs_read_facts(all->items[i], &facts);
        *vector_push(parents) = facts.parent;
    }
}

void procfs_list_descendants(pid_t pid, pid_list *pids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", (int)pid, (int)pid);
    pid_list all = {0}, parents = {0};
    /* Not every kernel is built with those lists. */
    bool has_lists = access(path, R_OK) == 0;
    if (!has_lists)
        list_parents(&all, &parents);
    pids->count = 0;
    for (size_t next = 0; next <= pids->count; next++) {
        pid_t parent = next == 0 ? pid : pids->items[next - 1];
        if (has_lists)
            add_children(parent, pids);
        for (size_t i = 0; i < parents.count; i++) {
            if (parents.items[i] != parent)
                continue;
            *vector_push(pids) = all.items[i];
            parents.items[i] = -1;
        }
    }
    free(all.items);
    free(parents.items);
}

static bool status_bytes(const struct buffer *status, const char *label, int64_t *bytes)
{
    struct span rest = {status->data, status->length};
    if (!span_take_through(&rest, label) || !span_take_integer(&rest, bytes))
        return false;
    *bytes *= (int64_t)KIB;
    return true;
}

bool procfs_read_memory(pid_t pid, struct process_memory *memory)
{
    struct buffer status = {0};
    *memory = (struct process_memory){0};
    bool found = procfs_read(&status, "/proc/%d/status", (int)pid) &&
                 status_bytes(&status, "\nVmRSS:", &memory->anonymous_bytes);
    status_bytes(&status, "\nVmHWM:", &memory->peak_bytes);
    status_bytes(&status, "\nRssAnon:", &memory->anonymous_bytes);
    status_bytes(&status, "\nRssFile:", &memory->file_bytes);
    status_bytes(&status, "\nRssShmem:", &memory->shared_bytes);
    buffer_release(&status);
    return found;
}

void procfs_read_shares(pid_t pid, struct process_memory *memory)
{
    struct buffer sums = {0};
    procfs_read(&sums, "/proc/%d/smaps_rollup", (int)pid);
    status_bytes(&sums, "\nPss_Anon:", &memory->anonymous_bytes);
    status_bytes(&sums, "\nPss_File:", &memory->file_bytes);
    status_bytes(&sums, "\nPss_Shmem:", &memory->shared_bytes);
    buffer_release(&sums);
}

bool procfs_read_times(pid_t pid, pid_t tid, struct thread_times *times)
{
    struct buffer text = {0};
    bool found = procfs_read(&text, "/proc/%d/task/%d/schedstat", (int)pid, (int)tid);
    struct span rest = buffer_span(&text);
    found = found && span_take_integer(&rest, &times->running_ns) &&
            span_take_integer(&rest, &times->waiting_ns);
    buffer_release(&text);
    return found;
}

bool procfs_reset_peak(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/clear_refs", (int)pid);
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool reset = write(descriptor, "5", 1) == 1;
    close(descriptor);
    return reset;
}
