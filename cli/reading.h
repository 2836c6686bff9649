/* How `analyze` and `inspect` are told to read a trace: by flags, or by a config's `slices`. */
#ifndef PERFGATE_CLI_READING_H
#define PERFGATE_CLI_READING_H

#include "analyzers/timeline/summary.h"
#include "cli/command.h"

/* clang-format off */
#define READING_FLAGS \
    {"process", "NAME|PID", "The process to look at, if several in the trace run inferences."}, \
    {"inference", "REGEX", "Trace slices whose name matches are inferences. Default: TFLite's and NNAPI's."}, \
    {"operator", "REGEX", "Slices whose name matches are operators on the CPU. Group 1 is the type, and group 2 the node."}, \
    {"delegate", "REGEX", "Slices whose name matches are calls to a delegate. Group 1 is the delegate's name."}
/* clang-format on */

/* `slices` may be NULL. Release the options even on failure. */
bool reading_options_init(struct trace_options *options, const struct arguments *arguments,
                          const json_t *slices, struct error *error);

/* Fails if a pattern was too costly to be tried on some slice. */
bool reading_options_check(const struct trace_options *options, struct error *error);
void reading_options_release(struct trace_options *options);

#endif
