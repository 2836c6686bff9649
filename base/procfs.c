#include "base/procfs.h"

#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Columns of /proc/PID/stat, counted from 1 as in proc(5). */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_USER = 14, STAT_SYSTEM = 15, STAT_PROCESSOR = 39 };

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
                 status_bytes(&status, "\nVmHWM:", &memory->peak_bytes) &&
                 status_bytes(&status, "\nRssAnon:", &memory->anonymous_bytes) &&
                 status_bytes(&status, "\nRssFile:", &memory->file_bytes) &&
                 status_bytes(&status, "\nRssShmem:", &memory->shared_bytes);
    buffer_release(&status);
    return found;
}

bool procfs_read_times(pid_t pid, pid_t tid, struct thread_times *times)
{
    struct buffer text = {0};
    bool found = procfs_read(&text, "/proc/%d/task/%d/schedstat", (int)pid, (int)tid);
    struct span rest = {text.data, text.length};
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
