#include "analyzers/traces/chrome/events.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/table.h"

/* Made-up ids lie above every real one, and below the tracks that are not threads. */
enum { FIRST_MADE_UP_ID = 1 << 30, FIRST_NAMED_ID = 1 << 29 };
/* Threads below this are numbered by the writer, afresh in each process. */
enum { LOWEST_SYSTEM_TID = 256 };
enum { MISFITS_BETWEEN_LAYOUTS = 16 };

void chrome_events_release(struct chrome_events *events)
{
    buffer_release(&events->scratch);
    map_release(&events->threads);
    map_release(&events->claimed_ids);
}

const char *const chrome_field_names[IGNORED] = {
    [NAME] = "name",  [PHASE] = "ph",       [TIME] = "ts", [DURATION] = "dur", [PROCESS] = "pid",
    [THREAD] = "tid", [ARGUMENTS] = "args", [KEY] = "id",  [CATEGORY] = "cat"};

static enum field field_named(struct span key)
{
    enum field field = NAME;
    while (field < IGNORED && !span_is(key, chrome_field_names[field]))
        field++;
    return span_is(key, "id2") ? KEY : field;
}

/*
 * Writers keep their keys in one order, so these branches are predicted well. That beats searching
 * for the closing quote.
 */
static inline bool take_field(struct scanner *scanner, enum field *field)
{
    if (scanner->at < scanner->end && *scanner->at == ',')
        scanner->at++;
    scanner_peek(scanner);
    struct span ahead = {scanner->at, (size_t)(scanner->end - scanner->at)}, key;
    *field = span_take(&ahead, "\"name\":")   ? NAME
             : span_take(&ahead, "\"ph\":")   ? PHASE
             : span_take(&ahead, "\"ts\":")   ? TIME
             : span_take(&ahead, "\"dur\":")  ? DURATION
             : span_take(&ahead, "\"pid\":")  ? PROCESS
             : span_take(&ahead, "\"tid\":")  ? THREAD
             : span_take(&ahead, "\"args\":") ? ARGUMENTS
             : span_take(&ahead, "\"cat\":")  ? CATEGORY
                                              : IGNORED;
    if (*field != IGNORED) {
        scanner->at = ahead.data;
        return true;
    }
    if (!scanner_take_key(scanner, &key))
        return false;
    *field = field_named(key);
    return true;
}

/* A number, or a word such as "Spans". 0 means unknown to everyone else, so it counts as a word. */
static uint32_t any_id(const struct token *token)
{
    uint64_t number = 0;
    size_t length = 0;
    for (; length < token->text.length && is_digit(token->text.data[length]); length++)
        number = number * 10 + (uint64_t)(token->text.data[length] - '0');
    bool is_whole =
        length == token->text.length || (token->text.data[length] == '.' && !token->is_string);
    if (is_whole && number > 0 && number < FIRST_NAMED_ID)
        return (uint32_t)number;
    return FIRST_NAMED_ID + (uint32_t)(hash_bytes(token->text) % FIRST_NAMED_ID);
}

static inline uint32_t id_of(const struct chrome_record *record, enum field field)
{
    const struct token *token = token_of(record, field);
    uint64_t number;
    bool is_usual = record->has_slack && token->text.length >= 1 && token->text.length <= 8 &&
                    read_digits(token->text.data, token->text.length, &number) && number > 0;
    return is_usual ? (uint32_t)number : any_id(token);
}

static uint32_t add_thread(struct chrome_events *events, uint32_t pid, uint32_t tid)
{
    if (events->threads.count == MOST_TRACKS) {
        events->reading->passed_limits |= LIMIT_TRACKS;
        return 0;
    }
    map_put(&events->claimed_ids, pid, 0);
    bool keeps_number = tid == pid || (tid >= LOWEST_SYSTEM_TID && tid < FIRST_NAMED_ID &&
                                       map_get(&events->claimed_ids, tid) == MAP_MISSING);
    uint32_t id = keeps_number ? tid : FIRST_MADE_UP_ID + events->made_up_ids++;
    map_put(&events->claimed_ids, id, 0);
    map_put(&events->threads, map_pair_key(pid, tid), id);
    emit(events->reading->sink, (struct event){.kind = EVENT_THREAD, .subject = id, .other = pid});
    return id;
}

/* 0 past the limit on threads. */
static inline uint32_t thread_of(struct chrome_events *events, const struct chrome_record *record,
                                 uint32_t pid)
{
    uint32_t tid = record->present >> THREAD & 1 ? id_of(record, THREAD) : pid;
    uint32_t id = map_get(&events->threads, map_pair_key(pid, tid));
    return id != MAP_MISSING ? id : add_thread(events, pid, tid);
}

static inline uint32_t name_of(struct chrome_events *events, const struct token *token)
{
    return names_add(events->reading->names,
                     token->has_escapes ? unescaped(token->text, &events->scratch) : token->text);
}

static void read_metadata(struct chrome_events *events, const struct chrome_record *record)
{
    struct span kind = token_of(record, NAME)->text;
    struct token name;
    if (!token_find(*token_of(record, ARGUMENTS), "name", &name))
        return;
    uint32_t pid = id_of(record, PROCESS), text = name_of(events, &name);
    if (span_is(kind, "process_name"))
        emit(events->reading->sink,
             (struct event){.kind = EVENT_PROCESS, .subject = pid, .name = text});
    else if (span_is(kind, "thread_name"))
        emit(events->reading->sink, (struct event){.kind = EVENT_THREAD,
                                                   .subject = thread_of(events, record, pid),
                                                   .other = pid,
                                                   .name = text});
}

/*
 * A counter has no unit, so it is memory only if its name or its series says that it is in bytes.
 */
static void read_counter(struct chrome_events *events, const struct chrome_record *record,
                         int64_t time_ns)
{
    struct span name = token_of(record, NAME)->text, arguments = token_of(record, ARGUMENTS)->text;
    if (!span_take(&arguments, "{") ||
        !(span_contains(name, "ytes") || span_contains(arguments, "ytes")) ||
        !(table_mentions(name, "mem") || table_mentions(name, "rss") ||
          table_mentions(name, "heap")))
        return;
    struct scanner scanner = {arguments.data, arguments.data + arguments.length};
    struct span series;
    struct token value;
    int64_t thousandths;
    if (scanner_take_key(&scanner, &series) && scanner_take_value(&scanner, &value) &&
        number_thousandfold(value.text, &thousandths))
        emit(events->reading->sink, (struct event){.kind = EVENT_MEMORY,
                                                   .detail = MEMORY_HEAP,
                                                   .time_ns = time_ns,
                                                   .subject = id_of(record, PROCESS),
                                                   .value = thousandths / 1000});
}

static void read_async(struct chrome_events *events, const struct chrome_record *record,
                       struct event event)
{
    event.other = id_of(record, PROCESS);
    event.name = name_of(events, token_of(record, NAME));
    event.value =
        (int64_t)(hash_bytes(token_of(record, KEY)->text) ^ map_pair_key(event.name, event.other));
    emit(events->reading->sink, event);
}

/* Whole microseconds, or with three decimals, with no loop whose end would be mispredicted. */
__attribute__((always_inline)) static inline bool read_usual_time(struct span text, int64_t *ns)
{
    const uint64_t most_us = (UINT64_C(1) << 62) / 2500 - 10;
    uint64_t high = 0, low, fraction = 0;
    if (text.length > 4 && text.data[text.length - 4] == '.') {
        if (!read_digits(text.data + text.length - 3, 3, &fraction))
            return false;
        text.length -= 4;
    }
    if (text.length > 8 && text.length <= 16) {
        if (!read_digits(text.data, text.length - 8, &high))
            return false;
        span_skip(&text, text.length - 8);
    }
    if (text.length == 0 || text.length > 8 || !read_digits(text.data, text.length, &low))
        return false;
    uint64_t us = high * 100000000 + low;
    *ns = (int64_t)(us * 1000 + fraction);
    return us < most_us;
}

__attribute__((always_inline)) static inline bool read_time(struct chrome_events *events,
                                                            const struct chrome_record *record,
                                                            enum field field, int64_t *ns)
{
    struct span text = token_of(record, field)->text;
    if ((record->has_slack && read_usual_time(text, ns)) || number_thousandfold(text, ns))
        return true;
    number_check_all(text, events->error);
    return false;
}

static inline void read_slice(struct chrome_events *events, const struct chrome_record *record,
                              enum event_kind kind, int64_t time_ns)
{
    /* Chrome writes a slice that was still open with no duration. */
    int64_t length_ns = 0;
    if (kind == EVENT_SLICE && (!read_time(events, record, DURATION, &length_ns) || length_ns < 0 ||
                                length_ns > LATEST_TIME_NS))
        return;
    uint32_t name = name_of(events, token_of(record, NAME)), pid = id_of(record, PROCESS);
    uint32_t thread = thread_of(events, record, pid);
    if (thread != 0)
        emit(events->reading->sink, (struct event){.kind = (uint8_t)kind,
                                                   .time_ns = time_ns,
                                                   .value = length_ns,
                                                   .name = name,
                                                   .subject = thread,
                                                   .other = pid});
}

static inline void act_on(struct chrome_events *events, const struct chrome_record *record)
{
    struct span phase_text = token_of(record, PHASE)->text;
    int phase = phase_text.length ? *phase_text.data : 0;
    int64_t time_ns;
    if (phase == 'M')
        read_metadata(events, record);
    if (!read_time(events, record, TIME, &time_ns))
        return;
    if (phase == 'X' || phase == 'B' || phase == 'E')
        read_slice(events, record,
                   phase == 'X'   ? EVENT_SLICE
                   : phase == 'B' ? EVENT_BEGIN
                                  : EVENT_END,
                   time_ns);
    else if (phase == 'b' || phase == 'S')
        read_async(events, record, (struct event){.kind = EVENT_ASYNC_BEGIN, .time_ns = time_ns});
    else if (phase == 'e' || phase == 'F')
        read_async(events, record, (struct event){.kind = EVENT_ASYNC_END, .time_ns = time_ns});
    else if (phase == 'C')
        read_counter(events, record, time_ns);
}

/* Any object. Its layout is learnt now and then, which costs little where every one differs. */
__attribute__((noinline)) static bool
take_object(struct chrome_events *events, struct scanner *outer, struct chrome_record *record)
{
    struct scanner scanner = {outer->at + 1, outer->end};
    struct layout *layout = &events->layout;
    const char *text_start = outer->at;
    bool learns = events->misfits++ % MISFITS_BETWEEN_LAYOUTS == 0;
    if (learns)
        *layout = (struct layout){0};
    record->present = 0;
    for (enum field field; take_field(&scanner, &field);) {
        struct token *token = &record->fields[field];
        if (!scanner_take_value(&scanner, token))
            break;
        record->present |= 1U << field;
        learns = learns && token->text.length + token->is_string > 0 &&
                 layout_add(layout, text_start, token->text.data,
                            layout_value_at(token->text.data[-token->is_string]),
                            token->text.length, field);
        text_start = token->text.data + token->text.length;
    }
    bool whole = scanner.at < scanner.end && *scanner.at == '}';
    outer->at = scanner.at + whole;
    if (!whole)
        scanner_check_number(&scanner, events->error);
    if (whole && learns) {
        layout->is_whole = layout_add(layout, text_start, outer->at, LAYOUT_END, 0, IGNORED);
        events->layout_fields = record->present;
    }
    return whole;
}

bool chrome_read_event(struct chrome_events *events, struct scanner *scanner)
{
    const char *start = scanner->at;
    struct chrome_record *record = &events->record;
    record->present = events->layout_fields;
    if (!layout_take(&events->layout, scanner, record->fields) &&
        !take_object(events, scanner, record))
        return false;
    record->has_slack = scanner->end - scanner->at >= (ptrdiff_t)sizeof(uint64_t);
    act_on(events, record);
    struct reader_hooks *hooks = events->reading->hooks;
    if (hooks)
        hooks->object(hooks, record, (struct span){start, (size_t)(scanner->at - start)});
    return true;
}
