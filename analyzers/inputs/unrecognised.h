/* Says what a file is when it is none of those that perfgate reads. */
#ifndef PERFGATE_ANALYZERS_INPUTS_UNRECOGNISED_H
#define PERFGATE_ANALYZERS_INPUTS_UNRECOGNISED_H

#include "base/error.h"
#include "base/span.h"

/* How each such failure starts. */
#define NOT_A_TRACE "this is not a trace: "

/* Fail with what the start of the file looks like, and the next step. Returns false. */
bool fail_as_unrecognised(struct span start, bool reads_logs, struct error *error);

/* No control characters but white space, colour codes, and the odd NUL of a serial console. */
bool looks_like_text(struct span bytes);

#endif
