/* What a baseline's stored figures say, once its own commit has been run again beside them. */
#ifndef PERFGATE_ANALYZERS_GATE_DEVICE_CHANGE_H
#define PERFGATE_ANALYZERS_GATE_DEVICE_CHANGE_H

#include "analyzers/gate/reference.h"

/* Note how the timings were judged, and whether the device has changed. It never gates. */
void device_change_note(struct case_result *judged, const struct reference *reference);

#endif
