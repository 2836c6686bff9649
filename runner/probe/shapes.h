/* The shapes with which a model is run. */
#ifndef PERFGATE_RUNNER_PROBE_SHAPES_H
#define PERFGATE_RUNNER_PROBE_SHAPES_H

#include "runner/probe/inputs.h"

/* A back end fills in all but the last member. The texts must outlive the feed. */
struct model_input {
    const char *name;
    const char *type;    /* as in inputs.c; NULL for one that takes no values */
    struct shape stated; /* negative where dynamic */
    const char *dimension_names[MOST_DIMENSIONS]; /* where the model has any */
    bool may_shrink;                              /* the stated sizes are only the largest */
    struct quantisation quantisation;
    struct shape shape; /* of the values that are being fed */
};

typedef VECTOR(struct model_input) input_list;

/* Fail unless some input has a dynamic dimension of that name, or place (axis_1). `key` is where
 * the config names it. */
bool shapes_check_name(const input_list *inputs, const char *name, const char *key,
                       struct error *error);

/* Its size in the first input whose `shape` has one, or -1. */
int32_t shapes_size_of(const input_list *inputs, const char *name);

/* The name of the dimension other than the batch, or NULL if the inputs name more or none. */
const char *shapes_sequence_name(const input_list *inputs);

/* Start its `shape` from the one that the config asks for, or else from the model's own. */
void shapes_take_requested(struct model_input *input, size_t position);

/* Add or drop a first dimension of 1 where an array needs that. Fail if it still does not fit. */
bool shapes_fit_array(const struct model_input *input, struct shape *array, struct error *error);

/*
 * Give sizes to what is dynamic in each `shape`: those of the settings `dim`, which also replace
 * any other; else that of a dimension of the same name; else for the first, the batch, 1.
 * Unless `may_pad`, a setting enlarges only the first.
 */
bool shapes_settle(const input_list *inputs, bool may_pad, struct error *error);

/* As "1, 224, 224, 3". The caller frees it. */
char *shapes_text(const struct shape *shape);

/* The same for the shape that the model states, as "batch, 224, 224, 3". */
char *shapes_stated_text(const struct model_input *input);

/* `is_chosen` unless the model leaves no choice. */
void shapes_report(const char *name, const struct shape *shape, bool is_chosen);

#endif
