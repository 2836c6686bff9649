/*
 * Every context switch of a family, from perf_event_open. Needs no privilege at paranoid level 2.
 */
#ifndef PERFGATE_RUNNER_RECORDERS_SWITCHES_H
#define PERFGATE_RUNNER_RECORDERS_SWITCHES_H

#include "runner/recorders/family.h"

struct switch_recorder;

/* Follow the root and whatever it starts from now on. NULL where the kernel will not allow it. */
struct switch_recorder *switch_recorder_open(struct family *family);

/* Move what the kernel has buffered into the trace. */
void switch_recorder_drain(struct switch_recorder *recorder, struct buffer *trace);

void switch_recorder_free(struct switch_recorder *recorder);

#endif
