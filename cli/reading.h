/* How `analyze` and `inspect` are told to read a trace: by flags, or by a config's `slices`. */
#ifndef PERFGATE_CLI_READING_H
#define PERFGATE_CLI_READING_H

#include "analyzers/timeline/summary.h"
#include "cli/command.h"

#define READING_FLAGS                                                                 \
    {"process", "NAME|PID", "The process to follow, where several run inferences."},  \
        {"inference", "REGEX", "Slices whose name holds this are the inferences."},   \
        {"operator", "REGEX",                                                         \
         "These are operators on the CPU. Groups give the type and the node."},       \
    {                                                                                 \
        "delegate", "REGEX", "These are calls of a delegate. A group gives its name." \
    }

/* `slices` may be NULL. Release the options even on failure. */
bool reading_options_init(struct trace_options *options, const struct arguments *arguments,
                          const json_t *slices, struct error *error);

/* Fails if a pattern was too costly to be tried on some slice. */
bool reading_options_check(const struct trace_options *options, struct error *error);
void reading_options_release(struct trace_options *options);

#endif
