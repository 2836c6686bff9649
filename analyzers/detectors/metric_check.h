/* The check on a metric, which is the same for all of them. */
#ifndef PERFGATE_ANALYZERS_DETECTORS_METRIC_CHECK_H
#define PERFGATE_ANALYZERS_DETECTORS_METRIC_CHECK_H

#include "analyzers/detectors/detector.h"

struct detector metric_detector(const struct metric *metric);

#endif
