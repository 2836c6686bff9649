/* Gathers the readings of a device's power rails, and turns them into energy. */
#ifndef PERFGATE_ANALYZERS_TIMELINE_ENERGY_H
#define PERFGATE_ANALYZERS_TIMELINE_ENERGY_H

#include "analyzers/timeline/summary.h"
#include "analyzers/traces/names.h"

/* Later ones are left out, and the time that the energy is stated for ends with them. */
enum { MOST_RAILS = 256, MOST_RAIL_READINGS = 1 << 19 };

struct rail_reading {
    int64_t time_ns;
    double millijoules; /* since the device started */
};

struct rail {
    uint32_t id, name, subsystem;
    VECTOR(struct rail_reading) readings;
};

struct power_rails {
    VECTOR(struct rail) all;
    size_t reading_count;
};

/* An EVENT_RAIL or an EVENT_ENERGY, in any order. */
void power_rails_follow(struct power_rails *rails, const struct event *event);
void power_rails_release(struct power_rails *rails);

/*
 * Sets the summary's `energy`, and adds it to the facts, if the trace has rails. The summary must
 * already have its inferences.
 */
void power_rails_summarise(struct power_rails *rails, const struct names *names,
                           struct trace_summary *summary);

#endif
