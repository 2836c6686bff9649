/* Android's power rails: each is a counter of the energy that one part of the device has used. */
#include "analyzers/traces/perfetto/state.h"
#include "base/clock.h"

void perfetto_read_rails(struct perfetto *perfetto, const Pf__PowerRails *rails, int64_t time_ns)
{
    /* Its readings also count the inferences that it dropped. */
    if (perfetto->is_excerpt)
        return;
    for (size_t i = 0; i < rails->n_rail_descriptor; i++) {
        const Pf__PowerRails__Descriptor *rail = rails->rail_descriptor[i];
        emit(perfetto->reading->sink,
             (struct event){.kind = EVENT_RAIL,
                            .subject = rail->index,
                            .name = perfetto_name(perfetto, rail->rail_name),
                            .other = perfetto_name(perfetto, rail->subsys_name)});
    }
    for (size_t i = 0; i < rails->n_energy_data; i++) {
        const Pf__PowerRails__Reading *reading = rails->energy_data[i];
        /* A packet may repeat an old reading, so the reading's own time counts. */
        emit(perfetto->reading->sink,
             (struct event){.kind = EVENT_ENERGY,
                            .subject = reading->index,
                            .value = (int64_t)reading->energy,
                            .time_ns =
                                reading->has_timestamp_ms
                                    ? wrapping_product((int64_t)reading->timestamp_ms, NS_PER_MS)
                                    : time_ns});
    }
}
