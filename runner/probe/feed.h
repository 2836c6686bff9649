/*
 * Gives a model its inputs, whatever its runtime: from the config's samples, or generated. A probe
 * loads one model, so there is one feed. It adds these settings to those of inputs.h:
 *   samples PATH ANY_NAME        see sample_pack.h; with 1, a lone input takes any lone array
 *   values INPUT NUMBERS         for input_fill_with()
 *   size_of INPUT DIMENSION      that input holds the size of a dynamic dimension
 *   dim NAME SIZE SWEEP          a dynamic dimension; SWEEP is all its sizes, like "16,128"
 *   generated COUNT              the order `sample` repeats that many; 0 for the timed input
 *
 * these orders, which have no `done` of their own:
 *   sample N                     from now on, each inference takes sample N, from 0, unpadded
 *   rotate FROM COUNT            from now on, each takes the next of a cycle of COUNT samples
 *
 * and these replies:
 *   fact samples COUNT           while it loads, if there are samples
 *   fact fitted_samples COUNT    of those, how many are cut or padded
 *   fact sample NAME             to the order `sample`: the sample's file, or "generated input N"
 *   fact generated COUNT         likewise: that setting, should the model refuse this input; or ""
 *
 * Without samples any N will do, and seeds other values. Until it is told otherwise, each
 * inference takes the sample of the middle size, or generated input 0. A quantised input is
 * generated as plain integers until the order `sample`, and then as its float twin would be.
 */
#ifndef PERFGATE_RUNNER_PROBE_FEED_H
#define PERFGATE_RUNNER_PROBE_FEED_H

#include "runner/probe/shapes.h"

/*
 * A back end's part: if `is_reshaped`, as it is the first time, give each input its `shape` and
 * make the buffers anew. Then call feed_fill() for each.
 */
typedef bool feed_taker(void *state, const struct model_input *inputs, bool is_reshaped,
                        struct error *error);

/* At the end of a back end's `load`. Checks all samples, feeds one, and reports the shapes. */
bool feed_start(struct model_input *inputs, size_t count, feed_taker *take, void *state,
                struct error *error);

/* Write an input's values. A failure names the input. */
bool feed_fill(size_t index, void *data, size_t size, struct error *error);

/*
 * For an output with a value at each position of an attention mask that the user gave, if that
 * hides any: reply with the mask.
 */
void feed_report_mask(const char *name, const struct shape *output);

/* The orders `sample` and `rotate`. */
bool feed_hold(uint64_t number, struct error *error);
void feed_rotate(size_t from, size_t count);

/* While this holds, call feed_next() before each inference, outside of its time. */
bool feed_rotates(void);
bool feed_next(struct error *error);

/* After the runtime has refused the inputs: add their shapes, and what to check. Returns false. */
bool feed_explain_refusal(struct error *error);

/* After an inference has failed: do that, and put the name of its sample, if it had one, before the
 * message. */
void feed_blame(struct error *error);

/* What feed_start() spent on reading samples, which is no part of loading the model. */
int64_t feed_reading_ns(void);

#endif
