#include "analyzers/traces/reader.h"

#include "base/memory.h"

#define ADDRESS_OF(format) &(format),
static const struct trace_format *const formats[] = {TRACE_FORMATS(ADDRESS_OF)};

const struct trace_format *trace_format_of(struct span start, enum certainty *certainty)
{
    const struct trace_format *best = NULL;
    *certainty = CERTAINLY_NOT;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        enum certainty claimed = formats[i]->recognise(start);
        if (claimed > *certainty) {
            best = formats[i];
            *certainty = claimed;
        }
    }
    return best;
}
