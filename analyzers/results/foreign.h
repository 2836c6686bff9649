/* Other benchmarking tools' JSON, read as a result whose cases have launches but no verdict. */
#ifndef PERFGATE_ANALYZERS_RESULTS_FOREIGN_H
#define PERFGATE_ANALYZERS_RESULTS_FOREIGN_H

#include "base/json.h"

struct foreign_format {
    const char *name;
    bool (*recognise)(const json_t *document);
    void (*read)(const json_t *document, json_t *cases);
};

extern const struct foreign_format hyperfine_format, google_benchmark_format, jetpack_format;

/* As json_read_file(), but it takes NaN, Infinity, repeated keys and bytes that are no UTF-8. */
json_t *foreign_read_document(const char *path, struct error *error);

/* {format, cases []}, or NULL if no tool that perfgate knows wrote it. No two share an id. */
json_t *foreign_read(const json_t *document);

/* For the readers. A case with one metric: "latency_ns" or "peak_memory_bytes". */
json_t *foreign_add_case(json_t *cases, const char *name, const char *metric);

/* Whatever is not a positive number makes the case an error. */
void foreign_add_launch(json_t *result_case, double value);

/* Say that its samples are not launches, so that more drift is allowed for. */
void foreign_share_a_process(json_t *result_case);

#endif
