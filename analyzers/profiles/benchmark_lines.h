/* The lines in which benchmark_model states its settings and its results, in every wording. */
#ifndef PERFGATE_ANALYZERS_PROFILES_BENCHMARK_LINES_H
#define PERFGATE_ANALYZERS_PROFILES_BENCHMARK_LINES_H

#include "analyzers/logs/wordings.h"
#include "analyzers/profiles/profile.h"

enum line_place {
    LINE_UNKNOWN,
    LINE_STARTS_RUN,
    LINE_OPENS_SETTINGS, /* so after a model's name, it belongs to the next run */
    LINE_BEFORE_RESULT,  /* so after a result, it belongs to the next run */
    LINE_RESULT,
    LINE_RESULT_IN_BLOCK, /* which may repeat the result before it */
    LINE_ANYWHERE,
};

struct benchmark_line {
    enum line_place place;
    size_t rule;
    const struct pattern *match;
};

struct benchmark_line benchmark_line_match(struct wordings *wordings, struct span text);

/* Put what a known line says into the run. Fails if a number in it could be read only in part. */
bool benchmark_line_apply(struct benchmark_line line, struct recording *run, struct error *error);

/* Read "count=50 first=1 ... avg=2", in microseconds, as the run's latency. */
void benchmark_read_statistics(struct span text, struct recording *run);

#endif
