#include "runner/shards/parallel_job.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define SLURM(id, min, max, count)                                                         \
    "SLURM_ARRAY_TASK_ID=" #id " SLURM_ARRAY_TASK_MIN=" #min " SLURM_ARRAY_TASK_MAX=" #max \
    " SLURM_ARRAY_TASK_COUNT=" #count
#define GITLAB "GITLAB_CI=true CI_NODE_INDEX=2 CI_NODE_TOTAL=3"

static void set_only(const char *variables)
{
    clearenv();
    struct span rest = span_of(variables), value, name;
    while (span_take_word(&rest, &value) && span_take_field(&value, '=', &name))
        setenv(unit_printf("%.*s", SPAN_ARGS(name)), unit_printf("%.*s", SPAN_ARGS(value)), 1);
}

static const char *const readings[][3] = {
    {"2/3", "", "is 2/3"},
    {" 1 / 1 ", GITLAB, "is 1/1"},
    {"auto", SLURM(0, 0, 2, 3), "is 1/3"},
    {"AUTO/3", SLURM(7, 5, 7, 3), "is 3/3"},
    {"auto", GITLAB, "is 2/3"},
    {"auto", GITLAB " " SLURM(4, 1, 4, 4), "is 4/4"},
    {"auto", "CIRCLE_NODE_INDEX=0 CIRCLE_NODE_TOTAL=2", "is 1/2"},
    {"auto", "BUILDKITE_PARALLEL_JOB=1 BUILDKITE_PARALLEL_JOB_COUNT=2", "is 2/2"},
    {"auto/5", "JOB_COMPLETION_INDEX=4", "is 5/5"},

    {"0/3", "", "they count from 1 to 3"},
    {"4/3", "", "no shard 4 of 3"},
    {"1/0", "", "cannot be 0 shards"},
    {"1/1001", "", "from 1 to 1000"},
    {"2", "", "write it like 2/3"},
    {"", "", "write it like 2/3"},
    {"1/2/3", "", "write it like 2/3"},
    {"-1/3", "", "write it like 2/3"},
    {"auto/x", GITLAB, "write it like 2/3"},
    {"auto", "", "no parallel job"},
    {"auto", "CI_NODE_INDEX=0 CI_NODE_TOTAL=3", "no parallel job"},
    {"auto", "JOB_COMPLETION_INDEX=0", "write auto/N"},
    {"auto/2", "JOB_COMPLETION_INDEX=2", "no shard 3 of 2"},
    {"auto/4", GITLAB, "GitLab runs 3 jobs, not 4"},
    {"auto", SLURM(3, 1, 5, 3), "has gaps"},
    {"auto", "CIRCLE_NODE_INDEX=0", "CIRCLE_NODE_TOTAL is ''"},
};

TEST_EACH(reads_a_shard_or_says_why_not, readings)
{
    set_only(readings[row][1]);
    struct shard shard;
    struct error error = {0};
    bool read = parallel_job_shard(readings[row][0], &shard, &error);
    assert_contains(read ? unit_printf("is %zu/%zu", shard.index, shard.count) : error.message,
                    readings[row][2]);
}

TEST(an_array_is_a_batch_of_its_own_inside_a_pipeline)
{
    set_only("");
    ck_assert_ptr_null(parallel_job_batch());
    set_only("CI_PIPELINE_ID=7");
    ck_assert_str_eq(unit_keep(parallel_job_batch()), "gitlab-7");
    set_only("CI_PIPELINE_ID=7 SLURM_ARRAY_JOB_ID=9");
    ck_assert_str_eq(unit_keep(parallel_job_batch()), "slurm-9");
}
