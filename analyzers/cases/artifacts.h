/* What a case's folder keeps of a side beside its times and trace: the graph, and the profile. */
#ifndef PERFGATE_ANALYZERS_CASES_ARTIFACTS_H
#define PERFGATE_ANALYZERS_CASES_ARTIFACTS_H

#include "analyzers/detectors/breakdown.h"
#include "analyzers/gate/verdict.h"
#include "records/agreement.h"
#include "records/case_record.h"

/*
 * Write <side>.graph.json, so that the model is not needed again. `keys` are the side's in the
 * config, which may name an ETRecord and Vela's reports. A model that cannot be read leaves no
 * file, unless the verdict rests on it or on those: then the file holds only an `error`.
 * Fails if it cannot write.
 */
bool graph_artifact_write(const char *folder, enum side side, const char *model_path,
                          const json_t *keys, struct error *error);

/* Fails with the error that either side's file holds. */
bool graph_artifacts_check(const char *folder, struct error *error);

/*
 * Put the operators of the runtime's own profile in place of the trace's, joined to the graph,
 * and add what it says of delegation. Either kind gains the launches that were profiled in turns.
 * The graph may be NULL. True if there is such a profile; one that is unreadable or cut is an
 * error.
 */
bool profile_artifact_take(const char *folder, enum side side, const json_t *graph,
                           struct trace_summary *trace, json_t *delegation, struct error *error);

/* The verdict on a static benchmark, from its graphs. */
void graph_artifacts_judge(struct case_result *judged, const char *folder,
                           const struct case_record *record, const struct case_to_judge *input);

/* Of a language model's prompt. It is empty unless prefill changed. */
struct breakdown profile_artifact_of_prompt(const char *folder, enum side side,
                                            struct error *error);

/* perfgate 1 kept outputs whole, in <side>.outputs.json. Fill empty `answers` from any such. */
bool stored_outputs_compare(const char *folder, const struct case_record *record,
                            struct answers *answers, struct error *error);

#endif
