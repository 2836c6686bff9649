/* A bundle of one CPU's kernel events. This is the hot path, so it walks the bytes in place. */
#include "analyzers/traces/perfetto/fast_path.h"

/* Fields may come in any order, and the events need these first. */
static bool read_header(struct span bytes, struct bundle *bundle)
{
    struct wire wire = wire_over(bytes);
    uint64_t cpu = 0, ftrace_time = 0, boot_time = 0;
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == BUNDLE_EVENT)
            continue;
        if (field.number == BUNDLE_CPU)
            cpu = field.value;
        else if (field.number == BUNDLE_LOST || field.number == BUNDLE_ERROR)
            bundle->follows_loss |= field.value != 0 || field.type == WIRE_BYTES;
        else if (field.number == BUNDLE_COMPACT)
            bundle->compact = field.bytes;
        else if (field.number == BUNDLE_FTRACE_TIME)
            ftrace_time = field.value;
        else if (field.number == BUNDLE_BOOT_TIME)
            boot_time = field.value;
    }
    bundle->cpu = (uint16_t)MIN(cpu, MOST_CPUS);
    bundle->clock_shift_ns = ftrace_time && boot_time ? (int64_t)(boot_time - ftrace_time) : 0;
    return !wire.damaged;
}

bool bundle_open(struct bundle *bundle, struct perfetto *perfetto, struct span bytes)
{
    *bundle =
        (struct bundle){.kernel = &perfetto->kernel, .first_ns = INT64_MAX, .last_ns = INT64_MIN};
    perfetto->saw_switches = true;
    bool whole = read_header(bytes, bundle);
    if (!whole)
        reading_note_unreadable(perfetto->reading);
    else if (bundle->cpu == MOST_CPUS)
        perfetto->reading->passed_limits |= LIMIT_CPUS;
    return whole && bundle->cpu < MOST_CPUS;
}

void bundle_close(const struct bundle *bundle)
{
    if (bundle->follows_loss)
        kernel_loss(bundle->kernel, bundle->cpu, bundle->first_ns, 1);
    if (bundle->last_ns != INT64_MIN)
        bundle->kernel->last_event_ns[bundle->cpu] = bundle->last_ns;
}

void perfetto_read_ftrace(struct perfetto *perfetto, struct span bytes)
{
    struct bundle bundle;
    if (!bundle_open(&bundle, perfetto, bytes))
        return;
    if (bundle.compact.length > 0 && !bundle_read_compact(&bundle))
        reading_note_unreadable(perfetto->reading);
    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == BUNDLE_EVENT &&
            !bundle_read_fast(&bundle, field.bytes, (size_t)(wire.end - wire.at)) &&
            !bundle_read_event(&bundle, field.bytes))
            reading_note_unreadable(perfetto->reading);
    }
    bundle_close(&bundle);
}
