/* The Perfetto format's outer layer: a stream of packets, some of which hold more. */
#include "analyzers/inputs/layer.h"
#include "analyzers/inputs/unrecognised.h"
#include "analyzers/traces/perfetto/packet_fields.h"
#include "analyzers/traces/perfetto/state.h"
#include "base/wire.h"

#include <stdlib.h>

enum { PACKET_TAG = 0x0a, LONGEST_FRAME = 11 };
enum { DEEPEST_COMPRESSION = 2 };

/* The size of the tag and the length, or 0 if they are not those of a packet. */
static inline size_t read_frame(struct span bytes, uint64_t *length)
{
    struct wire wire = wire_over(bytes);
    uint64_t tag;
    if (!wire_take_varint(&wire, &tag) || tag != PACKET_TAG || !wire_take_varint(&wire, length))
        return 0;
    return (size_t)((const char *)wire.at - bytes.data);
}

static bool is_message(struct span bytes)
{
    struct wire wire = wire_over(bytes);
    for (struct wire_field field; wire_next(&wire, &field);)
        continue;
    return !wire.damaged;
}

/*
 * For a first packet that is longer than what is shown: each field's kind is one that packets have.
 */
static bool starts_like_a_packet(struct span bytes)
{
    enum { LEAST_BYTES = 64, HIGHEST_FIELD = 1000 };
    struct wire wire = wire_over(bytes);
    for (uint64_t tag, value; wire_take_varint(&wire, &tag) && wire_take_varint(&wire, &value);) {
        if (tag >> 3 == 0 || tag >> 3 > HIGHEST_FIELD ||
            ((tag & 7) != WIRE_VARINT && (tag & 7) != WIRE_BYTES))
            return false;
        if ((tag & 7) == WIRE_BYTES && value > (uint64_t)(wire.end - wire.at))
            return value <= MOST_PACKET_BYTES && bytes.length >= LEAST_BYTES;
        wire.at += (tag & 7) == WIRE_BYTES ? value : 0;
    }
    return bytes.length >= LEAST_BYTES;
}

/* There is no magic number, and the first byte is also a newline. */
static enum certainty recognise(struct span start)
{
    if (looks_like_text(start))
        return CERTAINLY_NOT;
    int packets = 0;
    for (uint64_t length; packets < 3 && start.length > 0; packets++) {
        size_t frame = read_frame(start, &length);
        if (frame == 0 || length > MOST_PACKET_BYTES)
            return packets > 1 ? POSSIBLY : CERTAINLY_NOT;
        span_skip(&start, frame);
        if (length > start.length)
            return packets > 0 ? PROBABLY : starts_like_a_packet(start) ? POSSIBLY : CERTAINLY_NOT;
        if (!is_message((struct span){start.data, length}))
            return CERTAINLY_NOT;
        span_skip(&start, length);
    }
    return PROBABLY;
}

/*
 * False at the end, or where the stream stops being packets. Gives a packet, and its frame's size.
 */
static inline bool peek_packet(struct input *input, struct span *packet, size_t *frame)
{
    struct span ahead = input_peek(input, LONGEST_FRAME);
    uint64_t length = 0;
    *frame = read_frame(ahead, &length);
    if (*frame > 0 && length <= MOST_PACKET_BYTES)
        ahead = input_peek(input, *frame + length);
    if (*frame == 0 || length > ahead.length - *frame)
        return false;
    *packet = (struct span){ahead.data + *frame, length};
    return true;
}

static void start_unpacking(struct input *unpacked, const struct wire_field *field)
{
    struct input packed;
    input_init(&packed, source_of_memory(field->bytes));
    input_init(unpacked,
               field->number == PACKET_ZLIB ? source_of_deflate(&packed) : source_of_zstd(&packed));
}

static uint64_t unpacked_size(struct input *input, uint64_t most)
{
    uint64_t size = 0;
    struct span packet;
    for (size_t frame; size <= most && peek_packet(input, &packet, &frame);) {
        struct wire wire = wire_over(packet);
        for (struct wire_field field; wire_next(&wire, &field);) {
            if (field.number != PACKET_ZLIB && field.number != PACKET_ZSTD)
                continue;
            struct input unpacked;
            start_unpacking(&unpacked, &field);
            size += input_drain(&unpacked, most - MIN(size, most));
            input_release(&unpacked);
        }
        size += frame + packet.length;
        input_skip(input, frame + packet.length);
    }
    return size;
}

static bool read_packets(struct perfetto *perfetto, struct input *input);

/* Sequences carry on across these, as if the packets stood in the file itself. */
static void read_compressed(struct perfetto *perfetto, const struct wire_field *field)
{
    if (perfetto->compression_depth == DEEPEST_COMPRESSION) {
        fail_input(perfetto->error,
                   "the trace's compressed packets nest more than %d deep, which Perfetto never "
                   "writes; record the trace again",
                   DEEPEST_COMPRESSION);
        return;
    }
    struct input unpacked;
    start_unpacking(&unpacked, field);
    perfetto->compression_depth++;
    if (!read_packets(perfetto, &unpacked) || unpacked.source->cut_off)
        reading_note_unreadable(perfetto->reading);
    perfetto->compression_depth--;
    if (unpacked.error.kind)
        fail_input(perfetto->error, "a compressed packet: %s", unpacked.error.message);
    input_release(&unpacked);
}

/* Each machine numbers its threads and CPUs from the start, and has a clock of its own. */
static void check_machine(struct perfetto *perfetto, uint64_t machine)
{
    if (perfetto->has_machine && perfetto->machine != machine)
        fail_input(perfetto->error,
                   "the trace holds events of several machines, whose threads would be mixed up; "
                   "record only the machine that runs the model");
    perfetto->has_machine = true;
    perfetto->machine = machine;
}

static void dispatch_packet(struct perfetto *perfetto, struct span packet)
{
    if (event_packet_decode(&perfetto->event_packet, packet)) {
        check_machine(perfetto, 0);
        perfetto_read_event_packet(perfetto, packet);
        return;
    }
    struct wire wire = wire_over(packet);
    struct span bundle = {0};
    uint32_t sequence_id = 0;
    uint64_t machine = 0;
    bool follows_loss = false, names_threads = false;
    for (struct wire_field field; wire_next(&wire, &field);) {
        if (field.number == PACKET_FTRACE)
            bundle = field.bytes;
        else if (field.number == PACKET_SEQUENCE)
            sequence_id = (uint32_t)field.value;
        else if (field.number == PACKET_FOLLOWS_LOSS)
            follows_loss = field.value != 0;
        else if (field.number == PACKET_MACHINE)
            machine = field.value;
        else if (field.number == PACKET_TRACK_EVENT || field.number == PACKET_PROCESS_TREE ||
                 field.number == PACKET_PROCESS_STATS)
            names_threads = true;
        else if (field.number == PACKET_ZLIB || field.number == PACKET_ZSTD)
            read_compressed(perfetto, &field);
    }
    if (wire.damaged) {
        reading_note_unreadable(perfetto->reading);
        return;
    }
    if (names_threads || bundle.data)
        check_machine(perfetto, machine);
    struct sequence *sequence = perfetto_enter_sequence(perfetto, sequence_id, follows_loss);
    struct reader_hooks *hooks = perfetto->reading->hooks;
    if (!sequence)
        return;
    if (bundle.data && hooks)
        hooks->bundle(hooks, perfetto, packet, bundle);
    else if (bundle.data)
        perfetto_read_ftrace(perfetto, bundle);
    else
        perfetto_read_packet(perfetto, sequence, packet);
}

static bool is_at_end(struct perfetto *perfetto, struct input *input)
{
    struct span ahead = input_peek(input, LONGEST_FRAME);
    uint64_t length;
    if (read_frame(ahead, &length) > 0 && length > MOST_PACKET_BYTES)
        perfetto->reading->passed_limits |= LIMIT_PACKET;
    return ahead.length == 0;
}

/* False where the stream stops being packets before its end. */
static bool read_packets(struct perfetto *perfetto, struct input *input)
{
    struct span packet;
    for (size_t frame; !perfetto->error->kind;) {
        if (!peek_packet(input, &packet, &frame))
            return is_at_end(perfetto, input);
        dispatch_packet(perfetto, packet);
        input_skip(input, frame + packet.length);
        perfetto->unpacked_bytes += perfetto->compression_depth ? frame + packet.length : 0;
        if (perfetto->unpacked_bytes > 0)
            check_expansion(perfetto->reading->input->source, perfetto->unpacked_bytes,
                            perfetto->error);
    }
    return true;
}

static void free_state(struct perfetto *perfetto)
{
    for (size_t i = 0; i < perfetto->sequences.count; i++) {
        map_release(&perfetto->sequences.items[i].event_names);
        free(perfetto->sequences.items[i].clocks.items);
    }
    free(perfetto->sequences.items);
    map_release(&perfetto->sequence_positions);
    for (size_t i = 0; i < perfetto->clocks.count; i++)
        free(perfetto->earlier_clocks[i].items);
    free(perfetto->clocks.items);
    perfetto_free_heaps(perfetto->heaps);
    free(perfetto);
}

static bool read_trace(struct reading *reading, struct error *error)
{
    if (!reading->memory)
        reading->memory = xcalloc(1, sizeof(struct definitions));
    struct perfetto *perfetto = xcalloc(1, sizeof *perfetto);
    perfetto->reading = perfetto->kernel.reading = reading;
    perfetto->definitions = reading->memory;
    perfetto->error = error;
    event_packet_init(&perfetto->event_packet);
    perfetto->kernel.preempted_bit = perfetto->definitions->preempted_bit;
    for (size_t i = 0; i < perfetto->definitions->tracks.count; i++)
        perfetto->definitions->tracks.items[i].total = 0;
    if (!read_packets(perfetto, reading->input))
        reading_mark_cut(reading);
    free_state(perfetto);
    return !error->kind;
}

static void forget(void *memory)
{
    struct definitions *definitions = memory;
    free(definitions->tracks.items);
    map_release(&definitions->track_positions);
    map_release(&definitions->outer_ids);
    free(definitions->clocks.items);
    free(definitions);
}

const struct trace_format perfetto_format = {
    .name = "perfetto",
    .recognise = recognise,
    .read = read_trace,
    .forget = forget,
    .unpacked_size = unpacked_size,
};
