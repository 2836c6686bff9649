/* The lines in which benchmark_model states its settings and its results, in every wording. */
#ifndef PERFGATE_ANALYZERS_PROFILES_BENCHMARK_LINES_H
#define PERFGATE_ANALYZERS_PROFILES_BENCHMARK_LINES_H

#include "analyzers/profiles/profile.h"
#include "base/pattern.h"

enum line_place {
    LINE_UNKNOWN,
    LINE_STARTS_RUN,
    LINE_OPENS_SETTINGS, /* so after a model's name, it belongs to the next run */
    LINE_BEFORE_RESULT,  /* so after a result, it belongs to the next run */
    LINE_RESULT,
    LINE_RESULT_IN_BLOCK, /* which may repeat the result before it */
    LINE_ANYWHERE,
};

struct benchmark_lines;

struct benchmark_lines *benchmark_lines_new(void);
void benchmark_lines_free(struct benchmark_lines *lines);

enum line_place benchmark_lines_match(struct benchmark_lines *lines, struct span line);

/* Fails if a number in the last matched line could be read only in part. */
bool benchmark_lines_check_numbers(const struct benchmark_lines *lines, struct error *error);

/* Put what the last matched line says into the run. */
void benchmark_lines_apply(struct benchmark_lines *lines, struct recording *run);

/* Read "count=50 first=1 ... avg=2", in microseconds, as the run's latency. */
void benchmark_read_statistics(struct span text, struct recording *run);

#endif
