/*
 * Traces one launch on a device. Call start, then attach once the launch is open, finish, and free.
 */
#ifndef PERFGATE_RUNNER_RECORDERS_RECORDER_H
#define PERFGATE_RUNNER_RECORDERS_RECORDER_H

#include "runner/launch/launch.h"

/* What to record. A trace that fell short is recorded again with a higher `effort`. */
struct recording_order {
    const struct workload *workload;
    bool markers_only; /* the app's own sections, with nothing that would slow it */
    bool with_tflite;  /* TFLite's slices too */
    int effort;        /* from 0: larger buffers, and a longer wait for the recorder to start */
};

struct recorder {
    bool can_fall_short;
    /* NULL on failure. */
    void *(*start)(struct recording_order order, struct error *error);
    /* Optional. Called before the probe gets its first order. */
    void (*attach)(void *state, struct launch *launch);
    /* Called while the probe still lives. Adds to `notes` where its evidence comes from. */
    bool (*finish)(void *state, struct launch *launch, const char *path, json_t *notes,
                   struct error *error);
    /* Also stops a recording that was not finished. */
    void (*free)(void *state);
};

extern const struct recorder host_recorder, phone_recorder;

#endif
