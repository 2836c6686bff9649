#include "base/cpus.h"
#include "base/procfs.h"
#include "tests/support/unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *const cpu_lists[][2] = {
    {"0", "0"},        {"0-3,6", "0-3,6"}, {" 3, 1 ,2 - 2\n", "1-3"},
    {"1023", "1023"},  {"", NULL},         {"3-1", NULL},
    {"-1", NULL},      {"0,,1", NULL},     {"0 1", NULL},
    {"0-99999", NULL},
};

TEST_EACH(reads_and_writes_lists_of_cpus, cpu_lists)
{
    cpu_set_t cpus;
    struct buffer *text = unit_buffer();
    if (cpus_parse(cpu_lists[row][0], &cpus, &(struct error){0}))
        cpus_format(text, &cpus);
    ck_assert_pstr_eq(text->data, cpu_lists[row][1]);
}

TEST(a_name_with_brackets_does_not_shift_the_columns)
{
    prctl(PR_SET_NAME, "a) R 1 (b");
    struct process_facts facts;
    ck_assert(procfs_read_facts(getpid(), &facts));
    ck_assert_str_eq(facts.name, "a) R 1 (b");
    ck_assert_int_eq(facts.parent, getppid());
}

TEST(the_peak_outlasts_a_spike_until_it_is_reset)
{
    const int64_t size = 64 * MIB;
    char *spike = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(spike, 1, size);
    struct process_memory during, after, reset;
    ck_assert(procfs_read_memory(getpid(), &during));
    munmap(spike, size);
    ck_assert(procfs_read_memory(getpid(), &after));
    ck_assert(procfs_reset_peak(getpid()) && procfs_read_memory(getpid(), &reset));
    ck_assert_int_gt(during.anonymous_bytes - after.anonymous_bytes, size / 2);
    ck_assert_int_gt(after.peak_bytes - reset.peak_bytes, size / 2);
}

static void *list_threads(void *tids)
{
    procfs_list_threads(getpid(), tids);
    return NULL;
}

TEST(lists_the_threads_of_a_process)
{
    pid_list tids = {0};
    procfs_list_threads(getpid(), &tids);
    size_t before = tids.count;
    ck_assert_int_eq(tids.items[0], getpid());
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, list_threads, &tids), 0);
    pthread_join(thread, NULL);
    /* ThreadSanitizer starts one of its own. */
    ck_assert(tids.count == before + 1 || tids.count == before + 2);
    free(tids.items);
}

TEST(a_process_that_is_gone_has_no_facts)
{
    const pid_t beyond_any = INT32_MAX;
    ck_assert(!procfs_read_facts(beyond_any, &(struct process_facts){0}));
    ck_assert(!procfs_read_memory(beyond_any, &(struct process_memory){0}));
    ck_assert(!procfs_read_times(beyond_any, beyond_any, &(struct thread_times){0}));
    ck_assert(!procfs_reset_peak(beyond_any));
}
