/* The shared library that the probe loads for a side: the user's own, or one that was added. */
#ifndef PERFGATE_RUNNER_RUNTIMES_LIBRARY_H
#define PERFGATE_RUNNER_RUNTIMES_LIBRARY_H

#include "runner/workload.h"

/* Choose it for the device, take it there, with its plug-ins if asked, and order it loaded. */
bool library_configure(struct workload *workload, bool with_plug_ins, struct error *error);

#endif
