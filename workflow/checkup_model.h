/* The model that a checkup runs, so that it needs no file from the user or the network. */
#ifndef PERFGATE_WORKFLOW_CHECKUP_MODEL_H
#define PERFGATE_WORKFLOW_CHECKUP_MODEL_H

#include "base/error.h"

/* XNNPACK lacks it, so a trace that shows operators must name it. */
#define CHECKUP_FALLBACK "CUMSUM"

/* Write a .tflite file: some convolutions, with one CHECKUP_FALLBACK in their middle. */
bool checkup_model_write(const char *path, struct error *error);

#endif
