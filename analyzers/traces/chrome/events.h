/* One object of a Chrome trace's array, as events. */
#ifndef PERFGATE_ANALYZERS_TRACES_CHROME_EVENTS_H
#define PERFGATE_ANALYZERS_TRACES_CHROME_EVENTS_H

#include "analyzers/traces/chrome/layout.h"
#include "analyzers/traces/reader.h"

enum field { NAME, PHASE, TIME, DURATION, PROCESS, THREAD, ARGUMENTS, KEY, CATEGORY, IGNORED };

extern const char *const chrome_field_names[IGNORED];

struct chrome_record {
    struct token fields[IGNORED + 1];
    unsigned present;
    bool has_slack; /* a word may be read from anywhere in a token */
};

static inline const struct token *token_of(const struct chrome_record *record, enum field field)
{
    static const struct token absent;
    return record->present >> field & 1 ? &record->fields[field] : &absent;
}

/* {.reading = ..., .error = ...} is ready for use. */
struct chrome_events {
    struct reading *reading;
    struct buffer scratch;
    struct map threads;     /* from a process and its own number for a thread, to an id */
    struct map claimed_ids; /* as a set */
    uint32_t made_up_ids;
    struct chrome_record record; /* the latest */
    struct layout layout;
    unsigned layout_fields, misfits;
    struct error *error; /* a number that could be read only in part ends the reading */
};

void chrome_events_release(struct chrome_events *events);

/* Call at the opening brace. False, with nothing emitted, unless it reaches the closing one. */
bool chrome_read_event(struct chrome_events *events, struct scanner *scanner);

#endif
