/* The parts of an inspection's text. Private to this folder. */
#ifndef PERFGATE_REPORTS_INSPECTION_PARTS_H
#define PERFGATE_REPORTS_INSPECTION_PARTS_H

#include "base/json.h"
#include "base/units.h"

enum { LISTED_ROWS = 10 };

static inline struct formatted duration_at(const json_t *object, const char *key)
{
    return format_duration(json_number(object, key));
}

static inline struct formatted size_at(const json_t *object, const char *key)
{
    return format_size(json_number(object, key));
}

/* rows.c. Of several rows under one label, only that with the index 0 shows it. */
void inspection_add_row(struct buffer *out, const char *label, size_t index, const char *format,
                        ...) PRINTF_LIKE(4);
void inspection_add_lines(struct buffer *out, const char *label, const json_t *lines);
/* "3 ADD, 2 MUL and 4 other types", where the noun is "type". */
void inspection_add_counts(struct buffer *line, json_t *counts, const char *noun);
void inspection_add_slowest(struct buffer *out, const json_t *rows, bool are_instructions);
void inspection_add_estimate(struct buffer *out, double cycles, double time_ns,
                             const json_t *layers);

/* recordings.c: a trace, and one run of a log or a profile. */
void inspection_add_trace(struct buffer *out, const json_t *trace);
void inspection_add_run(struct buffer *out, const json_t *run, size_t number);

/* models.c: one model, and {old, new, changes} for two. */
void inspection_add_model(struct buffer *out, const json_t *model);
void inspection_add_changes(struct buffer *out, const json_t *comparison);

/* tensors.c: a GGUF model, and what is its own among the `changes` of two. */
void inspection_add_tensors(struct buffer *out, const json_t *model);
void inspection_add_tensor_changes(struct buffer *out, const json_t *changes);
struct formatted inspection_format_parameters(double count);

#endif
