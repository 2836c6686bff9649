/* The one clock that every perfgate process stamps with, which is also Perfetto's default. */
#ifndef PERFGATE_BASE_CLOCK_H
#define PERFGATE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline int64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_BOOTTIME);
}

/* Returns early when a signal arrives. */
static inline void clock_sleep_ns(int64_t duration_ns)
{
    struct timespec duration = {(time_t)(duration_ns / NS_PER_S), (long)(duration_ns % NS_PER_S)};
    nanosleep(&duration, NULL);
}

#endif
