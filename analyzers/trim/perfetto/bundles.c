/* Cuts one CPU's bundle of kernel events. Far from any stretch, only its last switch is read. */
#include "analyzers/trim/binder.h"
#include "analyzers/trim/perfetto/sequences.h"

#include <stdlib.h>

enum { BUNDLE_OLD_VALID_FROM = 9, BUNDLE_VALID_FROM = 10, BUNDLE_DESCRIPTORS = 11 };

struct cut {
    struct cutter *cutter;
    struct bundle bundle;
    struct buffer *kept; /* the fields of the bundle that takes its place */
};

static bool row_stays(struct cut *cut, uint64_t time)
{
    const struct region *region = cutter_region(cut->cutter, bundle_time(&cut->bundle, time));
    if (region->kind == REGION_INSIDE)
        spool_note_stretch(&cut->cutter->spool, region->stretch);
    return region->kind == REGION_INSIDE;
}

/* The columns from `times` to `last` are one table. Returns whether any row stays. */
static bool cut_table(struct cut *cut, struct compact *compact, enum column times, enum column last,
                      struct buffer *out)
{
    struct buffer columns[COLUMN_COUNT] = {0};
    for (uint64_t time = 0, written = 0, step; wire_take_varint(&compact->columns[times], &step);) {
        time += step;
        bool stays = row_stays(cut, time);
        if (stays) {
            wire_add_varint(&columns[times], time - written);
            written = time;
        }
        for (enum column column = times + 1; column <= last; column++) {
            uint64_t value;
            if (wire_take_varint(&compact->columns[column], &value) && stays)
                wire_add_varint(&columns[column], value);
        }
    }
    bool has_rows = columns[times].length > 0;
    for (enum column column = times; column <= last; column++) {
        if (columns[column].length > 0)
            wire_move_message(out, column, &columns[column]);
        buffer_release(&columns[column]);
    }
    return has_rows;
}

static void cut_compact(struct cut *cut, struct compact *compact)
{
    struct buffer tables = {0};
    bool has_rows = cut_table(cut, compact, SWITCH_TIME, SWITCH_NAME, &tables);
    has_rows |= cut_table(cut, compact, WAKING_TIME, WAKING_FLAGS, &tables);
    for (size_t i = 0; i < compact->names.count && has_rows; i++)
        wire_add_bytes(&tables, NAMES, compact->names.items[i]);
    if (has_rows)
        wire_move_message(cut->kept, BUNDLE_COMPACT, &tables);
    buffer_release(&tables);
}

/* Widens the bundle's span to a column of times, and gives the last. */
static int64_t span_column(struct bundle *bundle, struct wire times)
{
    int64_t last_ns = 0;
    for (uint64_t time = 0, step; wire_take_varint(&times, &step);)
        last_ns = bundle_time(bundle, time += step);
    return last_ns;
}

static bool last_in_column(struct wire column, uint64_t *value)
{
    const uint8_t *start = column.at;
    column.at = column.end == start ? start : column.end - 1;
    while (column.at != start && column.at[-1] >= 0x80)
        column.at--;
    return wire_take_varint(&column, value);
}

static void take_compact(struct cut *cut)
{
    struct bundle *bundle = &cut->bundle;
    struct compact compact;
    if (compact_init(&compact, bundle->compact)) {
        int64_t last_switch_ns = span_column(bundle, compact.columns[SWITCH_TIME]);
        span_column(bundle, compact.columns[WAKING_TIME]);
        const struct region *region = cutter_region(cut->cutter, bundle->first_ns);
        uint64_t next, name;
        if (region->kind != REGION_FAR || bundle->last_ns > region->to_ns) {
            if (bundle_read_compact(bundle))
                cut_compact(cut, &compact);
        } else if (last_in_column(compact.columns[SWITCH_NEXT], &next) &&
                   last_in_column(compact.columns[SWITCH_NAME], &name) &&
                   name < compact.names.count) {
            kernel_note_thread(bundle->kernel, (uint32_t)next, 0, compact.names.items[name]);
            kernel_switch(bundle->kernel, last_switch_ns, bundle->cpu, SUBJECT_IMPLIED,
                          LEAVES_ASLEEP, (uint32_t)next);
        }
    }
    free(compact.names.items);
    cutter_pass_on(cut->cutter);
}

static bool is_of_a_cut_call(struct cut *cut, const struct event_head *head, int64_t time_ns)
{
    enum { TRANSACTION = 50, TRANSACTION_RECEIVED = 51 };
    enum { ID = 1, TO_THREAD = 4, IS_REPLY = 5, FLAGS = 7 };
    if (head->kind != TRANSACTION && head->kind != TRANSACTION_RECEIVED)
        return false;
    uint32_t fields[FLAGS + 1] = {0};
    struct wire wire = wire_over(head->payload);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number <= FLAGS)
            fields[field.number] = (uint32_t)field.value;
    }
    enum binder_step step = head->kind == TRANSACTION_RECEIVED ? BINDER_RECEIPT
                            : fields[IS_REPLY]                 ? BINDER_REPLY
                                                               : BINDER_REQUEST;
    if (step == BINDER_REQUEST && (fields[FLAGS] & BINDER_ONE_WAY))
        return false;
    return cutter_drops_binder_step(cut->cutter, (struct event){.time_ns = time_ns,
                                                                .value = fields[ID],
                                                                .subject = head->tid,
                                                                .other = fields[TO_THREAD],
                                                                .detail = step});
}

static void take_events(struct cut *cut, struct span bytes)
{
    struct span far_switch = {0};
    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);) {
        struct event_head head;
        if (field.number == BUNDLE_DESCRIPTORS)
            wire_add_field(cut->kept, &field);
        if (field.number != BUNDLE_EVENT || !event_head_read(&head, field.bytes))
            continue;
        int64_t time_ns = bundle_time(&cut->bundle, head.time);
        bool schedules =
            head.kind == SCHED_SWITCH || head.kind == SCHED_WAKING || head.kind == SCHED_WAKEUP;
        if (schedules && cutter_region(cut->cutter, time_ns)->kind == REGION_FAR)
            far_switch = head.kind == SCHED_SWITCH ? field.bytes : far_switch;
        else if (!is_of_a_cut_call(cut, &head, time_ns) &&
                 bundle_read_event(&cut->bundle, field.bytes) &&
                 cutter_keeps(cut->cutter, &cut->cutter->spool, time_ns))
            wire_add_field(cut->kept, &field);
    }
    if (far_switch.data)
        bundle_read_event(&cut->bundle, far_switch);
}

/* A loss lies before the bundle's first event. With no event, its time is unknown. */
static bool loss_stays(struct cut *cut)
{
    return cut->bundle.follows_loss &&
           (cut->bundle.first_ns == INT64_MAX ||
            cutter_region(cut->cutter, cut->bundle.first_ns)->kind == REGION_INSIDE);
}

/* A viewer would hide all before the latest time from which any CPU's first bundle is valid. */
static void copy_header(struct cut *cut, struct span bytes)
{
    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);) {
        bool is_loss = field.number == BUNDLE_LOST || field.number == BUNDLE_ERROR;
        if (field.number != BUNDLE_EVENT && field.number != BUNDLE_COMPACT &&
            field.number != BUNDLE_OLD_VALID_FROM && field.number != BUNDLE_VALID_FROM &&
            field.number != BUNDLE_DESCRIPTORS && (!is_loss || loss_stays(cut)))
            wire_add_field(cut->kept, &field);
    }
}

void packets_take_bundle(struct reader_hooks *hooks, struct perfetto *perfetto, struct span packet,
                         struct span bytes)
{
    struct packets *packets = (struct packets *)hooks;
    struct packet_traits traits = traits_of_packet(packet);
    struct cut cut = {.cutter = packets->cutter, .kept = &packets->message};
    bool is_whole = bundle_open(&cut.bundle, perfetto, bytes);
    if (is_whole) {
        if (cut.bundle.compact.length > 0)
            take_compact(&cut);
        take_events(&cut, bytes);
        bundle_close(&cut.bundle);
    }
    cutter_pass_on(cut.cutter);
    if (!is_whole || (cut.kept->length == 0 && !loss_stays(&cut))) {
        sequence_drop(packets, &traits, packet);
        return;
    }
    copy_header(&cut, bytes);
    struct wire wire = wire_over(packet);
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number != PACKET_FTRACE && class_of_field(field.number) != FIELD_UNWANTED)
            wire_add_field(&packets->packet, &field);
    }
    wire_move_message(&packets->packet, PACKET_FTRACE, cut.kept);
    sequence_keep(packets, &traits);
}
