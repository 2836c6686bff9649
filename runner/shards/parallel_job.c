#include "runner/shards/parallel_job.h"

#include "base/environment.h"
#include "base/text.h"

#include <stdlib.h>

/* Innermost first: an array inherits the variables of the CI job that submitted it. */
static const struct scheduler {
    const char *name, *index, *count;
    int64_t first;
    const char *lowest, *highest; /* where the user chooses the numbers */
    const char *needs;            /* where other tools use its index's name, from another start */
} schedulers[] = {
    {.name = "Slurm",
     .index = "SLURM_ARRAY_TASK_ID",
     .count = "SLURM_ARRAY_TASK_COUNT",
     .lowest = "SLURM_ARRAY_TASK_MIN",
     .highest = "SLURM_ARRAY_TASK_MAX"},
    {.name = "Kubernetes", .index = "JOB_COMPLETION_INDEX"},
    {.name = "GitLab",
     .index = "CI_NODE_INDEX",
     .count = "CI_NODE_TOTAL",
     .first = 1,
     .needs = "GITLAB_CI"},
    {.name = "CircleCI", .index = "CIRCLE_NODE_INDEX", .count = "CIRCLE_NODE_TOTAL"},
    {.name = "Buildkite",
     .index = "BUILDKITE_PARALLEL_JOB",
     .count = "BUILDKITE_PARALLEL_JOB_COUNT"},
};

static bool is_number(struct span text, int64_t *number)
{
    text = span_trim(text);
    return span_take_integer(&text, number) && text.length == 0 && *number >= 0 &&
           *number <= INT32_MAX;
}

/* With no name, the number stays as it is. */
static bool read_variable(const char *name, int64_t *number, struct error *error)
{
    return !name || is_number(span_of(env_or(name, "")), number) ||
           fail_input(error, "%s is '%.40s', not a number; give the shard yourself, such as 2/3",
                      name, env_or(name, ""));
}

static bool ask(const struct scheduler *scheduler, int64_t *index, int64_t *count,
                struct error *error)
{
    int64_t given = *count, lowest = scheduler->first, highest = 0;
    if (!read_variable(scheduler->index, index, error) ||
        !read_variable(scheduler->count, count, error) ||
        !read_variable(scheduler->lowest, &lowest, error) ||
        !read_variable(scheduler->highest, &highest, error))
        return false;
    if (*count < 0)
        return fail_input(error, "%s does not say how many jobs there are; write auto/N",
                          scheduler->name);
    if (given >= 0 && given != *count)
        return fail_input(error, "%s runs %lld jobs, not %lld; make the two agree", scheduler->name,
                          (long long)*count, (long long)given);
    if (scheduler->highest && highest - lowest + 1 != *count)
        return fail_input(error,
                          "the job array from %lld to %lld has gaps; number its tasks in a row, or "
                          "give the shard yourself, such as 2/3",
                          (long long)lowest, (long long)highest);
    *index += 1 - lowest;
    return true;
}

/* The count is negative unless the user gave it. */
static bool ask_environment(int64_t *index, int64_t *count, struct error *error)
{
    for (const struct scheduler *each = schedulers; each < schedulers + COUNT_OF(schedulers);
         each++) {
        if (env_or(each->index, NULL) && (!each->needs || env_or(each->needs, NULL)))
            return ask(each, index, count, error);
    }
    return fail_input(error, "auto found no parallel job of Slurm, Kubernetes, GitLab, CircleCI or "
                             "Buildkite; give the shard yourself, such as 2/3");
}

bool parallel_job_shard(const char *text, struct shard *shard, struct error *error)
{
    struct span rest = span_of(text), first = {0};
    span_take_field(&rest, '/', &first);
    char *word = span_copy(span_trim(first));
    bool is_auto = text_same_word(word, "auto");
    free(word);
    int64_t index = 0, count = -1;
    bool has_count = is_number(rest, &count);
    if (is_auto ? !has_count && strchr(text, '/') : !has_count || !is_number(first, &index))
        return fail_input(error, "cannot read '%.40s'; write it like 2/3, auto or auto/3", text);
    if (is_auto && !ask_environment(&index, &count, error))
        return false;
    if (count < 1 || count > MOST_SHARDS)
        return fail_input(error, "there cannot be %lld shards; choose from 1 to %d",
                          (long long)count, MOST_SHARDS);
    if (index < 1 || index > count)
        return fail_input(error, "there is no shard %lld of %lld; they count from 1 to %lld",
                          (long long)index, (long long)count, (long long)count);
    *shard = (struct shard){(size_t)index, (size_t)count};
    return true;
}

char *parallel_job_batch(void)
{
    /* Each stays the same when one job is tried again. */
    static const char *const names[][2] = {
        {"SLURM_ARRAY_JOB_ID", "slurm"},     {"CI_PIPELINE_ID", "gitlab"},
        {"CIRCLE_PIPELINE_ID", "circleci"},  {"CIRCLE_WORKFLOW_ID", "circleci"},
        {"BUILDKITE_BUILD_ID", "buildkite"}, {"GITHUB_RUN_ID", "github"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (env_or(names[i][0], NULL))
            return xprintf("%s-%s", names[i][1], env_or(names[i][0], NULL));
    }
    return NULL;
}
