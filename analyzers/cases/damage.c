#include "analyzers/cases/damage.h"

#include "base/text.h"

static const struct {
    const char *what, *remedy;
} losses[LOSS_KIND_COUNT] = {
    [LOSS_KERNEL_BUFFER] =
        {"or more lost in the kernel's buffer",
         "record again with a larger kernel buffer: ftrace_config.buffer_size_kb, or atrace -b"},
    [LOSS_TRACE_BUFFER] = {"or more lost in Perfetto's buffer",
                           "record again with a larger buffers.size_kb, or with write_into_file"},
    [LOSS_UNREADABLE] = {"unreadable", "copy the trace again, in binary mode"},
};

static void add_part(struct buffer *message, double count, const char *noun, const char *what)
{
    if (count <= 0)
        return;
    buffer_separate(message, "; ");
    buffer_printf(message, "%.0f %s%s %s", count, noun, plural_of(count), what);
}

struct damage_report damage_describe(const struct trace_summary *trace)
{
    const struct trace_damage *damage = &trace->damage;
    struct damage_report report = {.unfinished_slices = damage->unfinished_slices,
                                   .dropped_inferences = damage->dropped_inferences};
    struct buffer message = {0};
    const char *remedy = NULL;
    for (size_t kind = LOSS_KIND_COUNT; kind-- > 0;) {
        if (damage->lost[kind] <= 0 ||
            (kind == LOSS_KERNEL_BUFFER && damage->scheduling_has_backup))
            continue;
        report.lost_events += (size_t)damage->lost[kind];
        remedy = losses[kind].remedy;
        add_part(&message, (double)damage->lost[kind], kind == LOSS_UNREADABLE ? "record" : "event",
                 losses[kind].what);
    }
    if (damage->broken_inferences > 0 && !remedy)
        remedy = "end every section that the app begins, and record with a larger buffer "
                 "(buffer_size_kb, or atrace -b)";
    add_part(&message, (double)damage->unfinished_slices, "slice", "never ended");
    add_part(&message, (double)damage->stray_ends, "slice end", "with no beginning");
    add_part(&message, (double)damage->foreign_lines, "line", "not understood");
    add_part(&message, (double)damage->dropped_inferences, "inference", "left out");
    if (damage->passed_limits) {
        trace_limits_describe(damage->passed_limits, &message);
        remedy = "record fewer categories, or for less time";
    }
    if (damage->cut_off) {
        remedy = remedy ? remedy : "let the recording finish, and copy the whole file";
        buffer_separate(&message, "; ");
        buffer_printf(&message, "the file is cut off after byte %llu",
                      (unsigned long long)damage->cut_off_offset);
        report.cut_off_at_byte = optional_of((double)damage->cut_off_offset);
    }

    report.casts_doubt = remedy != NULL;
    set_text(&report.message, message.data);
    set_text(&report.remedy, remedy);
    buffer_release(&message);
    return report;
}
