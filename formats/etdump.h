/*
 * The events of ExecuTorch's ETDump. One is written when it ends, so what lies inside an
 * instruction comes just before the event that wraps it.
 */
#ifndef PERFGATE_FORMATS_ETDUMP_H
#define PERFGATE_FORMATS_ETDUMP_H

#include "base/span.h"

#define ETDUMP_LOADING "Program::load_method"
#define ETDUMP_INFERENCE "Method::execute"
#define ETDUMP_OPERATOR "OPERATOR_CALL"
#define ETDUMP_DELEGATE "DELEGATE_CALL"

enum { ETDUMP_PREFIX_BYTES = 4 };

struct etdump_event {
    struct span name;            /* borrowed from the dump; a delegate may give only a number */
    bool is_delegates_own;       /* such an event may carry a made-up start */
    int32_t instruction, number; /* -1 if it has none */
    int64_t start, ticks;        /* each from 0 to 2^56 */
};

typedef void etdump_visitor(void *context, const struct etdump_event *event);

/* Visit each timed event of a dump that starts with its size. False if cut off or damaged. */
bool etdump_walk(struct span dump, etdump_visitor *visit, void *context);

/* Whether it is the event of a kernel, such as "native_call_add.out", and then the "add". */
bool etdump_kernel_name(const struct etdump_event *event, struct span *name);

#endif
