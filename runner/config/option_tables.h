/* The parts of the table of options, each in a file of its own. */
#ifndef PERFGATE_RUNNER_CONFIG_OPTION_TABLES_H
#define PERFGATE_RUNNER_CONFIG_OPTION_TABLES_H

#include "runner/config/options.h"

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIELDS(...) ((const struct option[]){__VA_ARGS__, {0}})

extern const struct option gate_options[], sampling_options[], waiver_options[], target_options[];

#endif
