/* The parts of the table of options, each in a file of its own. */
#ifndef PERFGATE_RUNNER_CONFIG_OPTION_TABLES_H
#define PERFGATE_RUNNER_CONFIG_OPTION_TABLES_H

#include "runner/config/options.h"

extern const struct option sampling_options[], waiver_options[];

#endif
