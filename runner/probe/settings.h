/*
 * The `set` orders that the probe has received, in order. They all come before `load`, and hold
 * for the whole process, as its environment does.
 */
#ifndef PERFGATE_RUNNER_PROBE_SETTINGS_H
#define PERFGATE_RUNNER_PROBE_SETTINGS_H

#include "base/memory.h"
#include "runner/probe/protocol.h"

struct setting {
    char *key;
    char *values[PROTOCOL_MOST_WORDS - 2]; /* "" where none was sent */
};

void settings_add(const struct message *order);
void settings_clear(void);

/* The first value under the key: as text, or ""; and as a whole number, or 0. */
const char *setting_text(const char *key);
int64_t setting_number(const char *key);

bool setting_is_on(const char *key); /* whether it has any value */
bool setting_is(const char *key, const char *value);

/* Put another first value in the place of one that was sent. Takes over the text. */
void setting_replace(const char *key, char *value);

/* The next setting with this key, searching from *position, which starts at 0. NULL at the end. */
const struct setting *settings_next(const char *key, size_t *position);

#endif
