#include "analyzers/traces/reader.h"
#include "base/memory.h"

static const struct trace_format *const formats[] = {&perfetto_format};

const struct trace_format *trace_format_of(struct span start)
{
    start.length = MIN(start.length, RECOGNITION_BYTES);
    const struct trace_format *best = NULL;
    enum certainty best_certainty = CERTAINLY_NOT;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        enum certainty certainty = formats[i]->recognise(start);
        if (certainty > best_certainty) {
            best = formats[i];
            best_certainty = certainty;
        }
    }
    return best;
}
