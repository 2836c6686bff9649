/* What Linux's /proc tells of a process. Each reader returns false once the process is gone. */
#ifndef PERFGATE_BASE_PROCFS_H
#define PERFGATE_BASE_PROCFS_H

#include "base/buffer.h"
#include "base/memory.h"

#include <stdint.h>
#include <sys/types.h>

struct process_facts {
    pid_t parent;
    int64_t cpu_time_ns; /* of all its threads, to the nearest clock tick */
    int64_t mapped_bytes, resident_bytes;
    int last_cpu;
    char name[64];
};

/* gVisor states only the sum, which then counts as anonymous, and no peak. */
struct process_memory {
    int64_t anonymous_bytes, file_bytes, shared_bytes; /* resident now */
    int64_t peak_bytes; /* their highest sum since the start or the last reset */
};

struct thread_times {
    int64_t running_ns;
    int64_t waiting_ns; /* runnable, but not on a CPU */
};

typedef VECTOR(pid_t) pid_list;

/* Replace the list with all processes, or with the threads of one. */
void procfs_list_processes(pid_list *pids);
void procfs_list_threads(pid_t pid, pid_list *tids);
/* Or with one's children, theirs, and so on. */
void procfs_list_descendants(pid_t pid, pid_list *pids);

/* Given a thread's id, the name is that thread's. */
bool procfs_read_facts(pid_t pid, struct process_facts *facts);
bool procfs_read_memory(pid_t pid, struct process_memory *memory);
bool procfs_read_times(pid_t pid, pid_t tid, struct thread_times *times);

/* Where the kernel can, replace the three levels with ones that split each page among its users. */
void procfs_read_shares(pid_t pid, struct process_memory *memory);

/* Lower the peak to the present level. */
bool procfs_reset_peak(pid_t pid);

/* Replace the buffer's content with a small file of /proc or /sys. */
bool procfs_read(struct buffer *content, const char *path_format, ...) PRINTF_LIKE(2);

#endif
