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

json_t *damage_describe(const struct trace_summary *trace)
{
    const struct trace_damage *damage = &trace->damage;
    json_t *described = json_object();
    struct buffer message = {0};
    const char *remedy = NULL;
    double lost = 0;
    for (size_t kind = LOSS_KIND_COUNT; kind-- > 0;) {
        if (damage->lost[kind] <= 0 ||
            (kind == LOSS_KERNEL_BUFFER && damage->scheduling_has_backup))
            continue;
        lost += (double)damage->lost[kind];
        remedy = losses[kind].remedy;
        add_part(&message, (double)damage->lost[kind], kind == LOSS_UNREADABLE ? "record" : "event",
                 losses[kind].what);
    }
    if (damage->broken_inferences > 0 && !remedy)
        remedy = "end every section that the app begins, and record with a larger buffer "
                 "(buffer_size_kb, or atrace -b)";
    add_part(&message, (double)damage->unfinished_slices, "slice", "never ended");
    add_part(&message, (double)damage->dropped_inferences, "inference", "left out");
    if (damage->passed_limits) {
        trace_limits_describe(damage->passed_limits, &message);
        remedy = "record fewer categories, or for less time";
    }
    if (damage->cut_off) {
        remedy = remedy ? remedy : "let the recording finish, and copy the whole file";
        buffer_separate(&message, "; ");
        buffer_printf(&message, "it is cut off after byte %llu",
                      (unsigned long long)damage->cut_off_offset);
        json_set_whole(described, "cut_off_at_byte", (double)damage->cut_off_offset);
    }

    json_set_whole(described, "lost_events", lost);
    json_set_whole(described, "unfinished_slices", (double)damage->unfinished_slices);
    json_set_whole(described, "dropped_inferences", (double)damage->dropped_inferences);
    json_set_flag(described, "casts_doubt", remedy != NULL);
    if (message.length > 0)
        json_set_text(described, "message", message.data);
    if (remedy)
        json_set_text(described, "remedy", remedy);
    buffer_release(&message);
    return described;
}
