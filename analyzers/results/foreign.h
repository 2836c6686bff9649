/* Other benchmarking tools' JSON, read as a result whose cases have launches but no verdict. */
#ifndef PERFGATE_ANALYZERS_RESULTS_FOREIGN_H
#define PERFGATE_ANALYZERS_RESULTS_FOREIGN_H

#include "records/result.h"

/* Layout in memory alone moves a benchmark by this much between processes. */
#define DRIFT_BETWEEN_PROCESSES 0.05
#define SHARED_PROCESS_NOTE                                                                      \
    "the repetitions all ran in one process, and two processes of the same build can differ by " \
    "about 5%, so only a change well past the limit fails"

struct foreign_format {
    const char *name;
    bool (*recognise)(const json_t *document);
    void (*read)(const json_t *document, case_list *cases);
};

extern const struct foreign_format hyperfine_format, google_benchmark_format, jetpack_format;

/* As json_parse_object(), but it takes NaN, Infinity, repeated keys and bytes that are no UTF-8. */
json_t *foreign_parse_document(const char *path, struct span text, struct error *error);

/* Append its cases, of which no two share an id. False if no tool that perfgate knows wrote it. */
bool foreign_read(const json_t *document, struct result *result);

/* For the readers. A case with one metric. The address holds until another is added. */
struct case_result *foreign_add_case(case_list *cases, const char *name,
                                     const struct metric *metric);

/* Whatever is not a positive number makes the case an error. */
void foreign_add_launch(struct case_result *added, double value);

/* Say that its samples are not launches, so that more drift is allowed for. */
void foreign_share_a_process(struct case_result *added);

#endif
