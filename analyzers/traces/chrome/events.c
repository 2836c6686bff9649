#include "analyzers/traces/chrome/events.h"

#include "base/memory.h"

#include <stdlib.h>

/* Made-up ids lie above every real one, and below the tracks that are not threads. */
enum { FIRST_MADE_UP_ID = 1 << 30, FIRST_NAMED_ID = 1 << 29, MOST_THREADS = 1 << 17 };
/* Threads below this are numbered by the writer, afresh in each process. */
enum { LOWEST_SYSTEM_TID = 256 };

enum field { NAME, PHASE, TIME, DURATION, PROCESS, THREAD, ARGUMENTS, KEY, IGNORED };

struct record {
    struct token fields[IGNORED + 1];
    unsigned present;
};

void chrome_events_release(struct chrome_events *events)
{
    buffer_release(&events->scratch);
    map_release(&events->threads);
    map_release(&events->claimed_ids);
}

static inline enum field field_named(struct span key)
{
    if (key.length == 2)
        return span_is(key, "ph")   ? PHASE
               : span_is(key, "ts") ? TIME
               : span_is(key, "id") ? KEY
                                    : IGNORED;
    if (key.length == 3)
        return span_is(key, "pid")   ? PROCESS
               : span_is(key, "tid") ? THREAD
               : span_is(key, "dur") ? DURATION
               : span_is(key, "id2") ? KEY
                                     : IGNORED;
    return span_is(key, "name") ? NAME : span_is(key, "args") ? ARGUMENTS : IGNORED;
}

static inline struct token token_of(const struct record *record, enum field field)
{
    return record->present >> field & 1 ? record->fields[field] : (struct token){0};
}

/* A number, or a word such as "Spans". 0 means unknown to everyone else, so it counts as a word. */
static inline uint32_t id_of(struct token token)
{
    uint64_t number = 0;
    size_t length = 0;
    for (; length < token.text.length && is_digit(token.text.data[length]); length++)
        number = number * 10 + (uint64_t)(token.text.data[length] - '0');
    bool is_whole =
        length == token.text.length || (token.text.data[length] == '.' && !token.is_string);
    if (is_whole && number > 0 && number < FIRST_NAMED_ID)
        return (uint32_t)number;
    return FIRST_NAMED_ID + (uint32_t)(hash_bytes(token.text) % FIRST_NAMED_ID);
}

static uint32_t add_thread(struct chrome_events *events, uint32_t pid, uint32_t tid)
{
    if (events->threads.count == MOST_THREADS)
        return 0;
    map_put(&events->claimed_ids, pid, 0);
    bool keeps_number = tid == pid || (tid >= LOWEST_SYSTEM_TID && tid < FIRST_NAMED_ID &&
                                       map_get(&events->claimed_ids, tid) == MAP_MISSING);
    uint32_t id = keeps_number ? tid : FIRST_MADE_UP_ID + events->made_up_ids++;
    map_put(&events->claimed_ids, id, 0);
    map_put(&events->threads, map_pair_key(pid, tid), id);
    emit(events->reading->sink, (struct event){.kind = EVENT_THREAD, .subject = id, .other = pid});
    return id;
}

/* Sets `subject` and `other`. */
static inline bool place_on_thread(struct chrome_events *events, const struct record *record,
                                   struct event *event)
{
    uint32_t pid = id_of(token_of(record, PROCESS));
    uint32_t tid = record->present >> THREAD & 1 ? id_of(record->fields[THREAD]) : pid;
    uint32_t id = map_get(&events->threads, map_pair_key(pid, tid));
    event->subject = id != MAP_MISSING ? id : add_thread(events, pid, tid);
    event->other = pid;
    if (event->subject == 0)
        reading_note_unreadable(events->reading);
    return event->subject != 0;
}

static inline uint32_t name_of(struct chrome_events *events, struct token token)
{
    return names_add(events->reading->names, token_text(token, &events->scratch));
}

static void read_metadata(struct chrome_events *events, const struct record *record)
{
    struct span kind = token_of(record, NAME).text;
    struct token name;
    if (!token_find(token_of(record, ARGUMENTS), "name", &name))
        return;
    struct event event = {.kind = EVENT_THREAD, .name = name_of(events, name)};
    if (span_is(kind, "process_name"))
        event = (struct event){
            .kind = EVENT_PROCESS, .subject = id_of(token_of(record, PROCESS)), .name = event.name};
    else if (!span_is(kind, "thread_name") || !place_on_thread(events, record, &event))
        return;
    emit(events->reading->sink, event);
}

static bool mentions(struct span text, const char *word)
{
    char *copy = xstrndup(text.data ? text.data : "", text.length);
    bool found = strcasestr(copy, word) != NULL;
    free(copy);
    return found;
}

/* A counter has no unit, so it is memory only if its name or its series says that it is in bytes.
 */
static void read_counter(struct chrome_events *events, const struct record *record, int64_t time_ns)
{
    struct span name = token_of(record, NAME).text, arguments = token_of(record, ARGUMENTS).text;
    if (!span_take(&arguments, "{") ||
        !(span_contains(name, "ytes") || span_contains(arguments, "ytes")) ||
        !(mentions(name, "mem") || mentions(name, "rss") || mentions(name, "heap")))
        return;
    struct scanner scanner = {arguments.data, arguments.data + arguments.length};
    struct span series;
    struct token value;
    int64_t thousandths;
    if (scanner_take_key(&scanner, &series) && scanner_take_value(&scanner, &value) &&
        token_thousandfold(value, &thousandths))
        emit(events->reading->sink, (struct event){.kind = EVENT_MEMORY,
                                                   .detail = MEMORY_HEAP,
                                                   .time_ns = time_ns,
                                                   .subject = id_of(token_of(record, PROCESS)),
                                                   .value = thousandths / 1000});
}

static void read_async(struct chrome_events *events, const struct record *record,
                       struct event event)
{
    event.other = id_of(token_of(record, PROCESS));
    event.name = name_of(events, token_of(record, NAME));
    event.value =
        (int64_t)(hash_bytes(token_of(record, KEY).text) ^ map_pair_key(event.name, event.other));
    emit(events->reading->sink, event);
}

static inline void read_slice(struct chrome_events *events, const struct record *record,
                              struct event event)
{
    /* Chrome writes a slice that was still open with no duration. */
    if (event.kind == EVENT_SLICE &&
        (!token_thousandfold(token_of(record, DURATION), &event.value) || event.value < 0 ||
         event.value > LATEST_TIME_NS))
        return;
    event.name = name_of(events, token_of(record, NAME));
    if (place_on_thread(events, record, &event))
        emit(events->reading->sink, event);
}

static inline void act_on(struct chrome_events *events, const struct record *record)
{
    struct span phase_text = token_of(record, PHASE).text;
    int phase = phase_text.length ? *phase_text.data : 0;
    struct event event = {0};
    if (phase == 'M')
        read_metadata(events, record);
    if (!token_thousandfold(token_of(record, TIME), &event.time_ns))
        return;
    if (phase == 'X' || phase == 'B' || phase == 'E') {
        event.kind = phase == 'X' ? EVENT_SLICE : phase == 'B' ? EVENT_BEGIN : EVENT_END;
        read_slice(events, record, event);
    } else if (phase == 'b' || phase == 'S' || phase == 'e' || phase == 'F') {
        event.kind = phase == 'b' || phase == 'S' ? EVENT_ASYNC_BEGIN : EVENT_ASYNC_END;
        read_async(events, record, event);
    } else if (phase == 'C') {
        read_counter(events, record, event.time_ns);
    }
}

bool chrome_read_event(struct chrome_events *events, struct scanner *outer)
{
    struct scanner scanner = {outer->at + 1, outer->end};
    struct record record;
    record.present = 0;
    for (struct span key; scanner_take_key(&scanner, &key);) {
        enum field field = field_named(key);
        if (!scanner_take_value(&scanner, &record.fields[field]))
            break;
        record.present |= 1U << field;
    }
    bool whole = scanner.at < scanner.end && *scanner.at == '}';
    outer->at = scanner.at + whole;
    if (whole)
        act_on(events, &record);
    return whole;
}
