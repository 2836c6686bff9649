/* One case being measured: what its timed and its traced launches share. */
#ifndef PERFGATE_RUNNER_CASE_RUN_H
#define PERFGATE_RUNNER_CASE_RUN_H

#include "records/baseline.h"
#include "records/case_record.h"
#include "records/run_folder.h"
#include "records/trace_review.h"
#include "runner/launch/launch.h"

/* The runner reads no trace or model and judges nothing, so its caller lends it these. */
struct case_readers {
    /* Says whether a trace will do; see analyzers/cases/review.h. */
    struct trace_review (*review_trace)(const char *path,
                                        const struct workload_description *workload);
    /* Optional. See analyzers/cases/artifacts.h. */
    bool (*keep_graph)(const char *folder, enum side side, const char *model_path,
                       const json_t *keys, struct error *error);
    /* Optional. See analyzers/cases/operator_times.h. */
    bool (*keep_operator_times)(const char *path, const char *profile, struct error *error);
    /* Optional. See analyzers/cases/measured.h. */
    bool (*has_check)(enum status status, const struct case_record *record,
                      const struct case_samples *samples, const struct baseline *baseline);
    const struct baseline *baseline;
    /* Optional. Fails for a language model whose file is damaged; see analyzers/models/gguf.h. */
    bool (*check_model)(const char *path, struct error *error);
};

struct case_run {
    const struct plan_case *planned;
    struct device *device;
    struct case_readers readers;
    int64_t start_ns;
    int64_t set_aside_ns; /* spent cooling, reconnecting, or on rounds that were discarded */
    const char *folder;
    const char *label; /* starts each line of progress */
    struct workload workloads[SIDE_COUNT];
    struct case_record record;
    struct case_samples samples;
};

/* As launch_load(), and record what the probe observed. */
bool case_run_load(struct case_run *run, struct launch *launch, struct error *error);

/* Keep the launch's output in that file. A failure to write it becomes the case's error. */
void case_run_save_log(struct case_run *run, enum side side, enum side_file file,
                       const struct launch *launch);

#define OLD_SIDE_PLACE "the old version"

/* Say in the error which side it is about. Returns false. */
bool case_run_blame(enum side side, struct error *error);

/* Bring the record's workloads up to date with what their launches have shown. */
void case_run_describe_workloads(struct case_run *run);

#endif
