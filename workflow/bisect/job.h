/* One bisection under way: what its parts share. */
#ifndef PERFGATE_WORKFLOW_BISECT_JOB_H
#define PERFGATE_WORKFLOW_BISECT_JOB_H

#include "analyzers/bisect/search.h"
#include "runner/git/range.h"
#include "workflow/bisect/request.h"

struct bisect_job {
    const struct bisect_request *request;
    struct bisection *bisection;
    commit_range commits;  /* empty for a runtime's versions */
    string_list case_ids;  /* that may be bisected */
    size_t expected;       /* comparisons, if there is one culprit; 0 until the search starts */
    json_t *passes_alone;  /* what comparison_fails_anew() has learnt */
    struct error unusable; /* why, after ANSWER_UNUSABLE */
    struct error *error;   /* why, after ANSWER_STOP */
};

/* Two versions as the sides of one case. */
struct pairing_plan {
    struct config config;
    struct plan plan;
    size_t old, new;
};

/* versions.c: fill the case ids, and the bisection's versions. */
bool versions_list(struct bisect_job *job);

/* Fill the commits' `workload` for the chosen case. */
bool versions_tell_apart(struct bisect_job *job);

/* Build or fetch both. Set `old` and `new` first, and release it whatever the answer. */
enum answer versions_load(struct bisect_job *job, const char *case_id, struct pairing_plan *loaded);
void pairing_plan_release(struct pairing_plan *loaded);

/* Of a version in a sentence: "commit 0123456789ab" or "onnxruntime 1.21.0". */
struct formatted versions_title(const struct bisect_job *job, size_t version);

/* comparison.c: one run in the next folder, or what that holds already. */
struct comparison_run {
    struct case_result judged;
    char *folder;  /* within the bisection's */
    json_t *gates; /* as the config has them */
};

/* With every gate of the config, and the least that is sought as the limit of those that lead. */
enum answer comparison_of_ends(struct bisect_job *job, const char *case_id,
                               struct comparison_run *run);

/* Of the bisection's case and check. Release the run whatever the answer. */
enum answer comparison_answer(struct bisect_job *job, const struct question *question,
                              struct comparison_run *run, struct estimate *change);

/* Whether the old version passes, beside itself, a check that the new one failed beside it. */
bool comparison_fails_anew(struct bisect_job *job, const char *case_id, const struct check *check,
                           size_t old);
void comparison_run_release(struct comparison_run *run);

/* The metric whose change the check states; NULL if it only passes or fails. */
const struct metric *check_number(const struct check *check);
struct estimate estimate_of_check(const struct check *check);
struct measured_change change_of_estimate(const struct metric *metric, struct estimate estimate);

/*
 * ends.c: compare the ends, and set the bisection's outcome, case and check. Gives the run that
 * showed them, which the caller releases even on failure.
 */
bool ends_choose(struct bisect_job *job, struct comparison_run *chosen);

/* Note what else got worse between the ends, unless one of the blamed versions brought it. */
void ends_note_others(struct bisect_job *job, const struct comparison_run *ends);

#endif
