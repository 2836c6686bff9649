/* The `set` orders that the probe has received, in order. */
#ifndef PERFGATE_RUNNER_PROBE_SETTINGS_H
#define PERFGATE_RUNNER_PROBE_SETTINGS_H

#include "base/memory.h"
#include "runner/probe/protocol.h"

struct setting {
    char *key;
    char *values[PROTOCOL_MOST_WORDS - 2]; /* "" where none was sent */
};

typedef VECTOR(struct setting) setting_list;

void settings_add(setting_list *settings, const struct message *order);
void settings_release(setting_list *settings);

/* The first value under the key, or "". */
const char *settings_text(const setting_list *settings, const char *key);

/* The next setting with this key, searching from *position, which starts at 0. NULL at the end. */
const struct setting *settings_next(const setting_list *settings, const char *key,
                                    size_t *position);

#endif
