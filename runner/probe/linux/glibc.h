/*
 * What only the probes for Linux boards use, beyond android/bionic.h. A test checks each value and
 * layout against the system's own headers. A new function also goes into imports.txt beside this.
 */
#ifndef PERFGATE_RUNNER_PROBE_LINUX_GLIBC_H
#define PERFGATE_RUNNER_PROBE_LINUX_GLIBC_H

#include "runner/probe/android/bionic.h"

/* Before 2.33, glibc exports neither stat nor fstat. */
#ifdef __aarch64__
#define SYS_newfstatat 79
#define SYS_fstat 80
#define SYS_perf_event_open 241
#else
#define SYS_newfstatat 262
#define SYS_fstat 5
#define SYS_perf_event_open 298
#endif
#define stat(path, facts) ((int)syscall(SYS_newfstatat, (long)AT_FDCWD, path, facts, 0L))
#define fstat(descriptor, facts) ((int)syscall(SYS_fstat, (long)(descriptor), facts))

#define ENODEV 19
#define PROT_WRITE 2
#define MAP_SHARED 1
#define MAP_ANONYMOUS 0x20
#define POLLOUT 4
#define _SC_NPROCESSORS_CONF 83

struct utsname {
    char sysname[65], nodename[65], release[65], version[65], machine[65], domainname[65];
};

int uname(struct utsname *);
uid_t geteuid(void);

#define PERF_TYPE_SOFTWARE 1
#define PERF_COUNT_SW_DUMMY 9
#define PERF_SAMPLE_TID 2
#define PERF_SAMPLE_TIME 4
#define PERF_FLAG_FD_CLOEXEC 8UL
#define PERF_RECORD_LOST 2
#define PERF_RECORD_EXIT 4
#define PERF_RECORD_SWITCH 14
#define PERF_RECORD_MISC_SWITCH_OUT 0x2000
#define PERF_RECORD_MISC_SWITCH_OUT_PREEMPT 0x4000

/* A newer kernel's is longer, and it takes the rest as zeros. */
struct perf_event_attr {
    uint32_t type, size;
    uint64_t config, sample_period, sample_type, read_format;
    uint64_t disabled : 1, inherit : 1, unused_a : 3, exclude_kernel : 1, exclude_hv : 1,
        unused_b : 6, task : 1, unused_c : 4, sample_id_all : 1, unused_d : 6, use_clockid : 1,
        context_switch : 1, unused_e : 37;
    uint32_t unused_middle[11];
    int32_t clockid;
    uint64_t unused_tail[2];
};

struct perf_event_mmap_page {
    uint64_t unused[128], data_head, data_tail;
};

struct perf_event_header {
    uint32_t type;
    uint16_t misc, size;
};

#endif
