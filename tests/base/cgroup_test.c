#include "base/cgroup.h"
#include "tests/support/unit.h"

#include <math.h>

struct machine {
    const char *membership, *files[3][2];
    double limit;
};

static void write_files(const struct machine *machine)
{
    unit_write("proc/self/cgroup", machine->membership);
    for (size_t i = 0; i < COUNT_OF(machine->files) && machine->files[i][0]; i++)
        unit_write(unit_printf("sys/fs/cgroup/%s", machine->files[i][0]), machine->files[i][1]);
}

static const struct machine quotas[] = {
    {"0::/\n", {{"cpu.max", "150000 100000\n"}}, 1.5},
    {"0::/a\n", {{"a/cpu.max", "max 100000\n"}}, INFINITY},
    {"0::/a/b/c\n",
     {{"a/cpu.max", "50000 100000\n"},
      {"a/b/cpu.max", "max 100000\n"},
      {"a/b/c/cpu.max", "400000 100000\n"}},
     0.5},
    {"0::/a:b\n", {{"a:b/cpu.max", "200000 100000\n"}, {"a/cpu.max", "1000 100000\n"}}, 2},
    /* A version 1 container knows its group by the host's name, but has it mounted at the root. */
    {"5:memory:/docker/x\n4:cpu,cpuacct:/docker/x\n0::/\n",
     {{"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
     2},
    {"4:cpu:/\n",
     {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
     INFINITY},
    {"4:cpuset:/\n", {{"cpuset/cpu.max", "50000 100000\n"}}, INFINITY},
    {"0::/\n", {{"cpu.max", "50000 0\n"}}, INFINITY},
    {"", {{"cpu.max", "50000 100000\n"}}, INFINITY},
};

TEST_EACH(finds_the_tightest_quota, quotas)
{
    write_files(&quotas[row]);
    ck_assert_double_eq(cgroup_cpus("."), quotas[row].limit);
}

static const struct machine rooms[] = {
    {"0::/\n", {{"memory.max", "max\n"}, {"memory.current", "700\n"}}, INFINITY},
    {"0::/\n", {{"memory.max", "1000\n"}, {"memory.current", "700\n"}}, 300},
    {"0::/\n", {{"memory.max", "1000\n"}, {"memory.current", "1001\n"}}, 0},
    {"0::/\n",
     {{"memory.max", "1000\n"}, {"memory.high", "800\n"}, {"memory.current", "700\n"}},
     100},
    {"0::/\n",
     {{"memory.max", "1000\n"},
      {"memory.current", "1000\n"},
      {"memory.stat", "anon 400\nfile 600\ninactive_file 200\nactive_file 300\n"}},
     500},
    {"0::/a/b\n",
     {{"a/memory.max", "1000\n"}, {"a/memory.current", "900\n"}, {"a/b/memory.max", "500\n"}},
     100},
    {"5:memory:/docker/x\n0::/\n",
     {{"memory/memory.limit_in_bytes", "1000\n"},
      {"memory/memory.usage_in_bytes", "900\n"},
      {"memory/memory.stat",
       "rss 1\ninactive_file 1\ntotal_inactive_file 50\ntotal_active_file 20\n"}},
     170},
};

TEST_EACH(finds_the_least_room_and_counts_cached_files_as_free, rooms)
{
    write_files(&rooms[row]);
    ck_assert_double_eq(cgroup_free_bytes("."), rooms[row].limit);
}
