/* What a job scheduler or a CI tells a job about its place among parallel ones. */
#ifndef PERFGATE_RUNNER_SHARDS_PARALLEL_JOB_H
#define PERFGATE_RUNNER_SHARDS_PARALLEL_JOB_H

#include "runner/config/plan.h"

/* Read "I/N"; or "auto" or "auto/N", which ask the environment. */
bool parallel_job_shard(const char *text, struct shard *shard, struct error *error);

/* A name that all jobs of this array or pipeline share, or NULL. The caller frees it. */
char *parallel_job_batch(void);

#endif
