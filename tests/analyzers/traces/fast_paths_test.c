/* Each fast path against the general one that it stands in for, on damaged input too. */
#include "analyzers/traces/chrome/events.h"
#include "analyzers/traces/perfetto/event_packet.h"

#include "base/random.h"
#include "base/wire_out.h"
#include "tests/support/unit.h"

#include <stdio.h>

enum { ROUNDS = 20000 };

static int64_t any_number(struct random *random)
{
    return (int64_t)(random_next(random) >> random_next(random) % 64);
}

static void add_some(struct buffer *out, const uint32_t *fields, size_t count,
                     struct random *random)
{
    for (size_t i = 0; i < count; i++) {
        if (random_next(random) % 2)
            wire_add_number(out, fields[random_next(random) % count], any_number(random));
    }
}

static void add_event_packet(struct buffer *packet, struct random *random)
{
    static const uint32_t of_event[] = {3, 9, 10, 11, 30}, of_packet[] = {3, 8, 10, 13, 58, 79};
    struct buffer event = {0};
    add_some(&event, of_event, COUNT_OF(of_event), random);
    wire_add_text(&event, random_next(random) % 2 ? 23 : 22, "conv");
    add_some(packet, of_packet, COUNT_OF(of_packet), random);
    wire_move_message(packet, 11, &event);
    buffer_release(&event);
}

/* By their encodings, which hold every field that either has set. */
static bool same_packet(const struct event_packet *ours, Pf__Packet *theirs)
{
    Pf__TrackEvent *event = theirs->track_event;
    if (!event || !event->name != !ours->name.data ||
        (event->name && memcmp(event->name, ours->name.data, ours->name.length) != 0))
        return false;
    Pf__Packet read = *theirs;
    Pf__TrackEvent nameless = *event;
    nameless.name = NULL;
    nameless.base.n_unknown_fields = read.base.n_unknown_fields = 0;
    read.has_trusted_pid = false;
    read.track_event = &nameless;
    uint8_t our_bytes[256], their_bytes[256];
    size_t size = pf__packet__pack(&ours->packet, our_bytes);
    return size == pf__packet__pack(&read, their_bytes) && !memcmp(our_bytes, their_bytes, size);
}

TEST(a_track_event_is_decoded_as_protobuf_c_decodes_it)
{
    struct random random = {3};
    struct event_packet ours;
    event_packet_init(&ours);
    for (int round = 0; round < ROUNDS; round++) {
        struct buffer packet = {0};
        add_event_packet(&packet, &random);
        bool is_damaged = round % 4 != 0;
        if (is_damaged)
            packet.data[random_next(&random) % packet.length] = (char)random_next(&random);
        bool taken = event_packet_decode(&ours, (struct span){packet.data, packet.length});
        Pf__Packet *theirs = pf__packet__unpack(NULL, packet.length, (uint8_t *)packet.data);
        if (taken ? !theirs || !same_packet(&ours, theirs) : !is_damaged)
            ck_abort_msg("round %d differs", round);
        if (theirs)
            pf__packet__free_unpacked(theirs, NULL);
        buffer_release(&packet);
    }
}

struct outcome {
    struct event last;
    size_t events, taken;
    bool whole, failed;
};

/* Read `text`, which follows `before`, with `slack` bytes after it. */
static struct outcome read_object(struct names *names, const char *before, const char *text,
                                  size_t slack)
{
    struct event events[8] = {0};
    struct event_sink sink = {.events = events, .capacity = COUNT_OF(events)};
    struct reading reading = {.sink = &sink, .names = names};
    struct error error = {0};
    struct chrome_events chrome = {.reading = &reading, .error = &error};
    chrome_read_event(&chrome, &(struct scanner){before, before + strlen(before)});
    struct scanner scanner = {text, text + strlen(text) - 32 + slack};
    chrome.layout.is_whole &= slack > 1;
    bool whole = chrome_read_event(&chrome, &scanner);
    chrome_events_release(&chrome);
    return (struct outcome){events[sink.count - 1], sink.count,
                            whole ? (size_t)(scanner.at - text) : 0, whole, error.kind != 0};
}

static const char *const objects[] = {
    "{\"name\":\"CONV_2D@1/"
    "0\",\"ph\":\"X\",\"ts\":50000000012.125,\"dur\":7.250,\"pid\":10,\"tid\":300}",
    "{ \"ph\": \"B\", \"args\": {\"a\": [1]}, \"ts\": 1700000000000000, \"pid\": \"7\", \"name\": "
    "\"\" }",
};

TEST_EACH(a_json_event_reads_the_same_with_a_layout_and_without, objects)
{
    static const char changes[] = "\"\\,.:{}[] 09-e";
    struct random random = {5};
    struct names names;
    names_init(&names);
    for (int round = 0; round < ROUNDS; round++) {
        char text[160];
        snprintf(text, sizeof text, "%s%32s", objects[row], "");
        text[1 + random_next(&random) % (strlen(objects[row]) - 1)] =
            changes[random_next(&random) % strlen(changes)];
        struct outcome fast = read_object(&names, objects[row], text, 32),
                       general = read_object(&names, objects[row], text, 1);
        if (fast.whole != general.whole || fast.failed != general.failed ||
            fast.taken != general.taken || fast.events != general.events ||
            memcmp(&fast.last, &general.last, sizeof fast.last) != 0)
            ck_abort_msg("%s differs", text);
    }
    names_release(&names);
}

TEST(names_that_differ_in_any_one_byte_stay_apart)
{
    struct names names;
    names_init(&names);
    for (size_t length = 1; length < 64; length++) {
        for (size_t changed = 0; changed <= length; changed++) {
            char text[65] = {0};
            memset(text, 'a', length);
            text[changed] += changed < length;
            uint32_t name = names_add(&names, span_of(text));
            ck_assert_str_eq(names_text(&names, name), text);
            ck_assert_uint_eq(names_add(&names, span_of(text)), name);
        }
    }
    names_release(&names);
}
