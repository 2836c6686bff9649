#include "runner/recorders/android.h"
#include "tests/support/unit.h"

#define FOLDER PHONE_FOLDER "/files/0123456789abcdef0123/"
#define FORTY "0123456789012345678901234567890123456789"

static const struct {
    const char *process;
    int api;
    const char *pattern;
} markings[] = {
    {"com.example.app", 28, "com.example.app"},
    {FORTY FORTY "01234567890", 34, FORTY FORTY "01234567890"},
    {FORTY FORTY "012345678901", 34, FORTY FORTY "0123456789*"},
    {FORTY FORTY "012345678901", 30, "*"},
    {FORTY FORTY "012345678\xc3\xa9x", 34, FORTY FORTY "012345678*"},
    {FOLDER "a,b", 34, FOLDER "a*"},
    {FOLDER "a,b", 28, "*"},
    {FOLDER "a[1]", 34, FOLDER "a*"},
    {FOLDER "a[1]", 30, FOLDER "a[1]"},
};

TEST_EACH(a_name_fits_a_property_and_still_matches, markings)
{
    ck_assert_str_eq(unit_keep(marking_pattern(markings[row].process, markings[row].api)),
                     markings[row].pattern);
}

static const struct {
    int effort;
    int64_t memory_mb, cpus;
    unsigned kernel_mb, events_mb;
} sizes[] = {
    {0, 0, 0, 4, 32},    {1, 8192, 8, 16, 64}, {2, 8192, 8, 64, 128},
    {2, 1024, 8, 8, 64}, {2, 256, 8, 4, 32},   {2, 0, 0, 4, 32},
};

TEST_EACH(buffers_grow_as_far_as_the_memory_allows, sizes)
{
    struct recorder_buffers buffers =
        recorder_buffers(sizes[row].effort, sizes[row].memory_mb * 1024, sizes[row].cpus);
    ck_assert_uint_eq(buffers.kernel_kb / 1024, sizes[row].kernel_mb);
    ck_assert_uint_eq(buffers.events_kb / 1024, sizes[row].events_mb);
}
